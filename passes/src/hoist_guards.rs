//! Checks a guard whose condition does not change in a loop once, before the loop.
//!
//! ```text
//!                                      Guard v0 before f1@2[0]
//! b1: LoopBegin(v1)             =>     b1: LoopBegin(v1)
//!   Guard v0 before f1@5[v1]
//! ```
//!
//! The hoisted guard resumes at the loop's header, with the values that enter the loop.

use sealift_ir::{
    BlockId, BlockMap, Budget, Cfg, Graph, Kind, NodeId, NodeMap, Nodes, Op, Role, When,
};

use crate::Verdict;
use crate::pipeline::Subject;
use crate::prune::checkpoint_state;

/// How many floating nodes are searched for one that changes in the loop.
const MAX_SEARCH: usize = 64;

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    if !graph.has(Kind::Guard) || !graph.has(Kind::LoopBegin) {
        return;
    }
    let cfg = graph.cfg();
    let (mut homes, mut guards) = (NodeMap::new(), BlockMap::<Vec<NodeId>>::new());
    for &block in cfg.order() {
        for node in graph.chain(cfg.first(block)) {
            graph.pinned(node).iter().chain([&node]).for_each(|&value| homes[value] = block);
            guards[block].extend((graph.op(node) == Op::Guard).then_some(node));
        }
    }
    for &block in cfg.order() {
        for &guard in &guards[block] {
            let mut home = block;
            while let Some(outer) = hoist(graph, &cfg, &homes, guard, home, budget) {
                home = outer;
            }
            if home != block {
                subject.remark(graph, guard, Verdict::GuardHoisted);
            }
        }
    }
}

/// Moves a guard out of the innermost loop around `block`, and gives its new block.
fn hoist(
    graph: &mut Graph,
    cfg: &Cfg,
    homes: &NodeMap<BlockId>,
    guard: NodeId,
    block: BlockId,
    budget: &Budget,
) -> Option<BlockId> {
    let id = cfg.loops().innermost(block)?;
    let header = cfg.loops()[id].header;
    let begin = Some(cfg.first(header)).filter(|&first| graph.op(first) == Op::LoopBegin)?;
    let state = checkpoint_state(graph, graph.next(begin))?;
    let is_invariant =
        |value| depends_only_on(graph, value, budget, |it| !cfg.loops().contains(id, homes[it]));
    // A guard that some iterations skip might fail before the loop where it never would in it.
    let always_runs =
        cfg.latches(header).iter().all(|&latch| budget.pay(1) && cfg.dominates(block, latch));
    if !always_runs || !is_invariant(graph.inputs(guard)[0]) {
        return None;
    }
    let on_entry = |&value: &NodeId| match graph.is_phi_of(value, begin) {
        true => Some(graph.phi_values(value)[0]),
        false => is_invariant(value).then_some(value),
    };
    let values: Nodes = graph.inputs(state).iter().map(on_entry).collect::<Option<_>>()?;
    if !graph
        .frames(state)
        .skip(1)
        .flat_map(|frame| graph.inputs(frame))
        .all(|&value| is_invariant(value))
        || !budget.pay_for_growth(1 + values.len())
    {
        return None;
    }
    let state = graph.add_state(graph.op(state), &values, graph.state(state, When::Before));
    let entry = graph.inputs(begin)[0];
    graph.move_before(entry);
    graph.move_to_cursor(guard);
    graph.set_state(guard, When::Before, Some(state));
    Some(cfg.block_of(entry))
}

/// Whether `value` is known to be computed only from fixed nodes and pinned values that are `allowed`.
fn depends_only_on(
    graph: &Graph,
    value: NodeId,
    budget: &Budget,
    allowed: impl Fn(NodeId) -> bool,
) -> bool {
    let mut pending = Nodes::from_elem(value, 1);
    for _ in budget.ration(0..MAX_SEARCH) {
        match pending.pop() {
            None => return true,
            Some(node) if graph.role(node) == Role::Floating => {
                pending.extend_from_slice(graph.inputs(node))
            }
            Some(node) if !allowed(node) => return false,
            Some(_) => {}
        }
    }
    false
}
