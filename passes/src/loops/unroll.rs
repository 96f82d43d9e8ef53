//! Repeats the bodies of small, hot loops, so that they jump back, test their counters and compute
//! their [addresses](super::pointers) less.
//!
//! ```text
//!                                      if no address wraps before i reaches n {
//!                                          while n - i >= 4 { body; body; body; body }
//!                                      }
//! do { body } while i != n      =>     do { body } while i != n
//! ```
//!
//! A body that is large enough already may be copied just once, for its addresses' sake. A loop
//! without a counted exit is repeated, with all of its tests, only if a hint demands it.

use rustc_hash::FxHashMap;
use sealift_ir::hints::Frequency;
use sealift_ir::{
    BlockId, Budget, Cfg, Frequencies, Graph, Kind, NodeId, Op, Plan, Probability, Schedule,
};

use super::counted::CountedExit;
use super::pointers::Pointer;
use super::simple::SimpleLoop;
use crate::pipeline::Subject;
use crate::{Reason, Verdict, dead_code};

/// Once a body is this large, the loop's own instructions no longer show in its time.
const UNROLLED_SIZE: u32 = 48;
/// The limit for bodies that are copied once.
const MAX_SIZE: u32 = 150;
/// The limit for loops that are hinted to be always optimized.
const FORCED_SIZE: u32 = 1000;
const MAX_FACTOR: u32 = 8;
const FORCED_FACTOR: u32 = 4;
/// The unrolled loop should itself repeat, or most iterations would be left to the remainder.
const MIN_ROUNDS: f64 = 2.5;
/// Iterations per call of the function below which the saving is lost in the rest of the call.
const MIN_FREQUENCY: f64 = 2.5;
/// The instructions that test a counter and jump back.
const TEST_SIZE: u32 = 3;
/// A round must save this part of its instructions, and this many for each pointer's check.
const MIN_SAVING: f64 = 0.12;
const MIN_POINTER_SAVING: u32 = 2;
/// How likely it is that no address wraps.
const IN_RANGE: f64 = 0.99;

/// How one loop is to be unrolled.
struct Choice {
    begin: NodeId,
    factor: u32,
    /// What lets the unrolled loop drop a test. Only then does it have pointers.
    exit: Option<CountedExit>,
    pointers: Vec<Pointer>,
    /// How often the header runs per call, and per entry.
    frequency: f64,
    iterations: f64,
}

/// The branches, empty on all sides, that a counted loop gets on whether a round may run. The plan
/// then sends the sides to different loops.
struct Branches {
    /// The sides of the branch on whether another round fits.
    far: NodeId,
    near: NodeId,
    /// Where the check that follows `far` in the first round has passed.
    safe: NodeId,
}

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    // A loop with several entries has no `LoopBegin`, and needs only a remark.
    if !graph.has(Kind::LoopBegin) && !subject.is_explained() {
        return;
    }
    let cfg = graph.cfg();
    let frequencies = Frequencies::new(graph, &cfg);
    let mut choices = Vec::new();
    for (header, body) in SimpleLoop::all(graph, &cfg, FORCED_SIZE as usize, budget) {
        match body.and_then(|body| Choice::new(graph, &cfg, &frequencies, &body)) {
            Ok(choice) => choices.push(choice),
            Err(reason) => {
                let verdict = Verdict::NotUnrolled(reason);
                subject.remark_hot(graph, cfg.first(header), frequencies[header], verdict);
            }
        }
    }
    if choices.is_empty() {
        return;
    }
    // The branches that a plan needs would only slow the loops down if its copies are refused.
    let mut trial = graph.clone();
    let outcome = unroll(&mut trial, &choices, budget);
    for &Choice { begin, factor, frequency, .. } in &choices {
        let refusal = Verdict::NotUnrolled(Reason::OutOfBudget);
        let verdict = outcome.map_or(refusal, |()| Verdict::Unrolled { factor });
        subject.remark_hot(graph, begin, frequency, verdict);
    }
    if outcome.is_some() {
        *graph = trial;
        // The addresses that were replaced may have phis.
        dead_code::run(graph, subject, budget);
    }
}

/// Gives nothing, and spoils the graph, if the budget cannot pay for the copies.
fn unroll(graph: &mut Graph, choices: &[Choice], budget: &Budget) -> Option<()> {
    let branches: Vec<_> = choices.iter().map(|choice| choice.add_branches(graph)).collect();
    let schedule = Schedule::as_written(graph);
    let mut plan = Plan::new(&schedule.cfg);
    let mut iteration_of = FxHashMap::default();
    for (choice, branches) in choices.iter().zip(&branches) {
        for (iteration, body) in
            (0..).zip(choice.add_to(&mut plan, &schedule.cfg, branches.as_ref()))
        {
            iteration_of.extend(body.into_iter().map(|instance| (instance, iteration)));
        }
    }
    let copies = graph.reshape(&schedule, &plan, budget)?;
    let copies = (copies.iter().filter(|copied| !graph.is_deleted(copied.copy)))
        .filter_map(|it| Some(((it.original, *iteration_of.get(&it.instance)?), it.copy)))
        .collect();
    for Choice { factor, pointers, .. } in choices {
        pointers.iter().for_each(|pointer| pointer.fold(graph, *factor, &copies));
    }
    Some(())
}

/// How many copies of the body a round should have, if the loop is worth any.
fn factor(graph: &Graph, frequencies: &Frequencies, body: &SimpleLoop) -> Result<u32, Reason> {
    let fitting = |size: u32| size / body.size(graph).max(1);
    let rounds = (frequencies.iterations(body.header) / MIN_ROUNDS) as u32;
    let most = match graph.hint(body.begin) {
        Some(Frequency::NeverOptimize) => return Err(Reason::NeverOptimize),
        Some(Frequency::AlwaysOptimize) => fitting(FORCED_SIZE).min(FORCED_FACTOR),
        _ if fitting(MAX_SIZE) == 0 => 0,
        _ if rounds == 0 => return Err(Reason::FewIterations),
        _ if frequencies[body.header] < MIN_FREQUENCY => return Err(Reason::Cold),
        _ => fitting(UNROLLED_SIZE).max(1).min(rounds),
    };
    Ok(1 << most.min(MAX_FACTOR).checked_ilog2().ok_or(Reason::LargeBody)?)
}

impl Choice {
    fn new(
        graph: &mut Graph,
        cfg: &Cfg,
        frequencies: &Frequencies,
        body: &SimpleLoop,
    ) -> Result<Self, Reason> {
        let (begin, factor) = (body.begin, factor(graph, frequencies, body)?);
        let is_forced = graph.hint(begin) == Some(Frequency::AlwaysOptimize) && factor > 1;
        let (frequency, iterations) =
            (frequencies[body.header], frequencies.iterations(body.header));
        let plain = Self { begin, factor, exit: None, pointers: Vec::new(), frequency, iterations };
        let Some(exit) = CountedExit::find(graph, cfg, body) else {
            return is_forced.then_some(plain).ok_or(Reason::NotCounted);
        };
        let mut pointers = Pointer::all(graph, body);
        pointers.retain(|pointer| pointer.saving(factor) >= MIN_POINTER_SAVING);
        let saving = pointers.iter().map(|pointer| pointer.saving(factor)).sum::<u32>()
            + TEST_SIZE * (factor - 1);
        if !is_forced && f64::from(saving) < MIN_SAVING * f64::from(factor * body.size(graph)) {
            return Err(Reason::NoGain);
        } else if !is_forced && (exit.most_passes as f64) < MIN_ROUNDS * f64::from(factor) {
            return Err(Reason::FewIterations);
        }
        Ok(Self { exit: Some(exit), pointers, ..plain })
    }

    /// Gives the instances of the body's blocks in each iteration of a round.
    fn add_to(&self, plan: &mut Plan, cfg: &Cfg, branches: Option<&Branches>) -> Vec<Vec<BlockId>> {
        let header = cfg.block_of(self.begin);
        let id = cfg.loops().headed_by(header).expect("a `LoopBegin` heads a loop");
        let blocks = cfg.loops().blocks(id);
        let index = |block: BlockId| blocks.partition_point(|&it| cfg.rank(it) < cfg.rank(block));
        let copy_count = self.factor - u32::from(self.exit.is_none());
        let mut bodies: Vec<_> = (0..copy_count).map(|_| plan.duplicate_region(blocks)).collect();

        if let Some((exit, Branches { far, near, safe })) = self.exit.as_ref().zip(branches) {
            let [far, near, safe, test, stay] =
                [far, near, safe, &exit.test, &exit.stay].map(|&node| cfg.block_of(node));
            for (number, body) in bodies.iter().enumerate() {
                let own = |block| body[index(block)];
                plan.decide(own(test), own(stay));
                plan.decide(own(far), own(safe));
                match number {
                    0 => plan.redirect(own(header), own(near), near),
                    _ => plan.decide(own(header), own(far)),
                }
            }
            // With a side of its own, the remainder has one entry: the merge after the branches.
            let own_near = plan.duplicate(near);
            let remainder = plan.duplicate_decided(header, own_near);
            cfg.latches(header).iter().for_each(|&latch| plan.redirect(latch, header, remainder));
            plan.redirect(far, safe, bodies[0][index(safe)]);
        } else {
            bodies.push(blocks.to_vec());
        }
        for (body, next) in bodies.iter().zip(bodies.iter().cycle().skip(1)) {
            for &latch in cfg.latches(header) {
                plan.redirect(body[index(latch)], body[0], next[0]);
            }
        }
        bodies
    }

    /// Starts the loop with its branches, if it is counted.
    fn add_branches(&self, graph: &mut Graph) -> Option<Branches> {
        let (&Self { begin, factor, iterations, .. }, exit) = (self, self.exit.as_ref()?);
        let rest = graph.next(begin).expect("a block goes on after its first node");
        graph.cut_before(rest);
        let is_far = exit.is_far(graph, factor);
        let repeats = Probability::from_f64((1.0 - f64::from(factor) / iterations).max(0.5));
        let [far, near] = graph.branch(is_far, repeats);

        // No round takes the counter past the limit, so what holds now holds for all of them.
        graph.move_after(far);
        let (mut is_safe, count) = (exit.is_before_limit(graph), exit.iterations_bound(graph));
        for pointer in &self.pointers {
            let stays_in_range = pointer.stays_in_range(graph, count);
            is_safe = graph.binary(Op::And, is_safe, stays_in_range);
        }
        let [safe, refused] = graph.branch(is_safe, Probability::from_f64(IN_RANGE));
        let merge = graph.add_merge(Op::Merge);
        for side in [safe, refused, near] {
            graph.move_after(side);
            graph.jump(merge, &[]);
        }
        graph.move_after(merge);
        graph.continue_at(rest);

        // Only the remainder keeps the test, and it runs half the factor on average.
        exit.expect_passes(graph, f64::from(factor) / 2.0);
        graph.credit_like(begin);
        Some(Branches { far, near, safe })
    }
}
