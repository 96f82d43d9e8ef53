//! Lets a jump skip the split that follows its merge, where the jump's values already decide it.
//!
//! ```text
//! b1: LoopBegin(v1)                    b1: Begin
//!   Switch v1 -> b2, b3                  Switch v0 -> b2, b3
//! b2: ...                       =>     b2: ...
//!   LoopEnd -> b1(1)                     End -> b3
//! ```
//!
//! This restores the control flow that a producer had to encode as a dispatch loop around a
//! `br_table`, and joins the returns of an inlined function to the tests of its result.

use sealift_ir::{BlockId, Budget, Cfg, Frequencies, Graph, NodeId, Op, Plan, Schedule, Stamp};

use crate::Verdict;
use crate::pipeline::Subject;

/// The most code that is copied for one skipped split, which costs about as much if mispredicted.
const MAX_COPIED_SIZE: u32 = 16;

/// Skipping a dispatch loop's back edges exposes its entries to a second round.
const MAX_ROUNDS: usize = 2;

/// How often a state machine is entered in any other state, for each time in its first.
const RESUMES: f64 = 0.002;

/// A jump from one block to a merge, and the number of the successor that it ends up taking.
#[derive(Clone, Copy)]
struct Thread {
    from: BlockId,
    merge: BlockId,
    successor: usize,
}

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    for _ in 0..MAX_ROUNDS {
        if subject.attempt(|| round(graph, subject, budget)).is_none() {
            return;
        }
    }
}

/// Gives nothing if no jump was threaded.
fn round(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) -> Option<()> {
    let cfg = graph.cfg();
    let by_merge = cfg.order().iter().map(|&merge| threads(graph, &cfg, merge));
    let mut groups: Vec<_> = by_merge.filter(|group| !group.is_empty()).collect();
    if groups.is_empty() {
        return None;
    }
    let schedule = Schedule::as_written(graph);
    let split_size = |merge| u32::from(graph.class(cfg.last(merge)).size);
    let is_small = |merge| schedule.size(graph, merge) <= MAX_COPIED_SIZE + split_size(merge);
    groups.retain(|group| is_small(group[0].merge));
    if groups.is_empty() {
        return None;
    }
    let frequencies = Frequencies::new(graph, &cfg);
    let mut plan = Plan::new(&cfg);
    for group in &groups {
        for &Thread { from, merge, successor } in group {
            let copy = plan.duplicate_decided(merge, cfg.successors(merge)[successor]);
            plan.redirect(from, merge, copy);
        }
        subject.remark(graph, cfg.last(group[0].merge), Verdict::Threaded);
        reweigh(graph, &cfg, &frequencies, group);
    }
    graph.reshape(&schedule, &plan, budget).map(drop)
}

fn threads(graph: &Graph, cfg: &Cfg, merge: BlockId) -> Vec<Thread> {
    let (first, split) = (cfg.first(merge), cfg.last(merge));
    let candidates = match (graph.op(split), cfg.latches(merge)) {
        _ if graph.pinned(first).is_empty() => return Vec::new(),
        (Op::If | Op::Switch(_), []) => cfg.predecessors(merge),
        // Threading a loop's entry, or its exit test, would only give it a second entry.
        (Op::Switch(_), latches) => latches,
        _ => return Vec::new(),
    };
    let thread = |&from: &BlockId| {
        let stamp = stamp_on_edge(graph, graph.inputs(split)[0], first, cfg.end_index(from));
        let input =
            if graph.op(split) == Op::If { stamp.truth()?.into() } else { stamp.as_const()? };
        Some(Thread { from, merge, successor: graph.successor_for(graph.op(split), input) })
    };
    candidates.iter().filter_map(thread).collect()
}

/// The stamp of a phi of `merge`, or of one operation on such, when end `index` leads there.
fn stamp_on_edge(graph: &Graph, value: NodeId, merge: NodeId, index: usize) -> Stamp {
    let on_edge = |node| match graph.is_phi_of(node, merge) {
        true => graph.stamp(graph.phi_values(node)[index]),
        false => graph.stamp(node),
    };
    if !graph.class(value).is_value_numbered() {
        return on_edge(value);
    }
    Stamp::of(graph.op(value), graph.ty(value), |input| on_edge(graph.inputs(value)[input]))
}

/// Takes the flow of the threads out of the probabilities of the split that they skip.
fn reweigh(graph: &mut Graph, cfg: &Cfg, frequencies: &Frequencies, threads: &[Thread]) {
    let merge = threads[0].merge;
    let split = cfg.last(merge);
    let probabilities = graph.successors(split).iter().map(|&begin| graph.probability(begin));
    if probabilities.clone().any(|probability| probability.is_unknown()) {
        if threads.len() == cfg.latches(merge).len() {
            favour_first_state(graph, split);
        }
        return;
    }
    let mut flows: Vec<_> = probabilities.map(|each| each.to_f64() * frequencies[merge]).collect();
    // Estimated flows need not add up, so no successor loses quite all of its own.
    let floors: Vec<_> = flows.iter().map(|flow| flow / 64.0).collect();
    for &Thread { from, successor, .. } in threads {
        flows[successor] = (flows[successor] - frequencies[from]).max(floors[successor]);
    }
    graph.set_weights(split, &flows);
}

/// Once a dispatch loop has lost all its back edges, its switch only chooses the state in which to
/// start. Any but the first is for resuming a suspended computation, which is rare.
fn favour_first_state(graph: &mut Graph, switch: NodeId) {
    let count = graph.successors(switch).len();
    let mut weights = vec![RESUMES / count as f64; count];
    weights[graph.successor_for(graph.op(switch), 0)] = 1.0;
    graph.set_weights(switch, &weights);
}
