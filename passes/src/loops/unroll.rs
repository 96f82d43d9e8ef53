//! Repeats the bodies of small, hot loops, so that they jump back and test their counters less.
//!
//! ```text
//!                                      while n - i > 3 { body; body; body; body }
//! do { body } while i != n      =>     do { body } while i != n
//! ```
//!
//! A loop without a counted exit is repeated with all of its tests.

use sealift_ir::hints::Frequency;
use sealift_ir::{BlockId, Cfg, Frequencies, Graph, Kind, NodeId, Op, Plan, Probability, Schedule};

use super::counted::CountedExit;
use super::simple::SimpleLoop;
use crate::pipeline::Subject;

/// Once a body is this large, the loop's own instructions no longer show in its time.
const UNROLLED_SIZE: u32 = 48;
/// The limit for loops that are hinted to be always optimized.
const FORCED_SIZE: u32 = 1000;
const MAX_FACTOR: u32 = 8;
const FORCED_FACTOR: u32 = 4;
/// The unrolled loop should itself repeat, or most iterations would be left to the remainder.
const MIN_ROUNDS: f64 = 2.5;
/// Iterations per call of the function below which the saving is lost in the rest of the call.
const MIN_FREQUENCY: f64 = 8.0;

struct Unrolling {
    begin: NodeId,
    factor: u32,
    /// The test that is dropped, and the sides of the branch that checks whether it may be.
    counted: Option<(CountedExit, [NodeId; 2])>,
}

pub(crate) fn run(graph: &mut Graph, _: Subject<'_>) {
    if !graph.has(Kind::LoopBegin) {
        return;
    }
    let cfg = graph.cfg();
    let frequencies = Frequencies::new(graph, &cfg);
    let mut chosen = Vec::new();
    for body in SimpleLoop::all(graph, &cfg, FORCED_SIZE as usize) {
        let factor = factor(graph, &frequencies, &body);
        if factor > 1 {
            let exit = CountedExit::find(graph, &cfg, &body);
            let is_forced = graph.hint(body.begin) == Some(Frequency::AlwaysOptimize);
            let runs_long = |exit: &CountedExit| exit.most_passes >= 2 * i64::from(factor);
            if exit.as_ref().is_some_and(runs_long) || is_forced {
                chosen.push((body.begin, factor, exit, frequencies.iterations(body.header)));
            }
        }
    }
    if chosen.is_empty() {
        return;
    }
    let prepare = |(begin, factor, exit, iterations): (_, _, Option<CountedExit>, _)| {
        let counted = exit.map(|exit| {
            let sides = insert_check(graph, begin, &exit, factor, iterations);
            (exit, sides)
        });
        Unrolling { begin, factor, counted }
    };
    let unrollings: Vec<_> = chosen.into_iter().map(prepare).collect();
    let schedule = Schedule::as_written(graph);
    let mut plan = Plan::new(&schedule.cfg);
    for unrolling in &unrollings {
        unrolling.add_to(&mut plan, &schedule.cfg);
    }
    graph.reshape(&schedule, &plan);
}

fn factor(graph: &Graph, frequencies: &Frequencies, body: &SimpleLoop) -> u32 {
    let fitting = |size: u32| size / body.size(graph).max(1);
    let most = match graph.hint(body.begin) {
        Some(Frequency::NeverOptimize) => 1,
        Some(Frequency::AlwaysOptimize) => fitting(FORCED_SIZE).min(FORCED_FACTOR),
        _ if frequencies[body.header] < MIN_FREQUENCY => 1,
        _ => fitting(UNROLLED_SIZE).min((frequencies.iterations(body.header) / MIN_ROUNDS) as u32),
    };
    1 << most.clamp(1, MAX_FACTOR).ilog2()
}

/// Starts the loop with a branch, empty on both sides, on whether `factor` more iterations will
/// pass the counted test. The plan then sends each side to a loop of its own.
fn insert_check(
    graph: &mut Graph,
    begin: NodeId,
    exit: &CountedExit,
    factor: u32,
    iterations: f64,
) -> [NodeId; 2] {
    let rest = graph.next(begin).expect("a block goes on after its first node");
    graph.cut_before(rest);
    let condition = exit.stays_for(graph, factor);
    let repeats = Probability::from_f64((1.0 - f64::from(factor) / iterations).max(0.5));
    let sides = graph.branch(condition, repeats);
    let merge = graph.add_merge(Op::Merge);
    for side in sides {
        graph.move_after(side);
        graph.jump(merge, &[]);
    }
    graph.move_after(merge);
    graph.continue_at(rest);

    // Only the remainder keeps the test, and it runs half the factor on average.
    exit.expect_passes(graph, f64::from(factor - 1) / 2.0);
    sides
}

impl Unrolling {
    fn add_to(&self, plan: &mut Plan, cfg: &Cfg) {
        let header = cfg.block_of(self.begin);
        let id = cfg.loops().headed_by(header).expect("a `LoopBegin` heads a loop");
        let blocks = cfg.loops().blocks(id);
        let index = |block: BlockId| blocks.partition_point(|&it| cfg.rank(it) < cfg.rank(block));
        let copy_count = self.factor - u32::from(self.counted.is_none());
        let mut bodies: Vec<_> = (0..copy_count).map(|_| plan.duplicate_region(blocks)).collect();

        if let Some((exit, sides)) = &self.counted {
            let [fast, slow] = sides.map(|side| cfg.block_of(side));
            let [test, stay] = [exit.test, exit.stay].map(|node| index(cfg.block_of(node)));
            for (number, body) in bodies.iter().enumerate() {
                plan.decide(body[test], body[stay]);
                match number {
                    0 => plan.redirect(body[0], body[index(slow)], slow),
                    _ => plan.decide(body[0], body[index(fast)]),
                }
            }
            let remainder = plan.duplicate_decided(header, slow);
            cfg.latches(header).iter().for_each(|&latch| plan.redirect(latch, header, remainder));
            plan.redirect(header, fast, bodies[0][index(fast)]);
        } else {
            bodies.push(blocks.to_vec());
        }
        for (body, next) in bodies.iter().zip(bodies.iter().cycle().skip(1)) {
            for &latch in cfg.latches(header) {
                plan.redirect(body[index(latch)], body[0], next[0]);
            }
        }
    }
}
