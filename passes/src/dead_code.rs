//! Removes phis and fixed nodes on which nothing observable depends, and branches that make no
//! difference. Unused floating values need no removing, since nothing visits them.
//!
//! ```text
//! b1: LoopBegin(v1, v2)                b1: LoopBegin(v1)
//!   v3 = GlobalGet(0)           =>       v4 = Add v1, 1
//!   v4 = Add v1, 1                       LoopEnd -> b1(v4)
//!   LoopEnd -> b1(v4, v3)
//! ```

use cranelift_entity::EntitySet;
use sealift_ir::{
    BlockId, Budget, Cfg, Effects, Graph, Kind, NodeClass, NodeId, Op, Places, Role, Traits, When,
};

use crate::canonicalize::apply_decisions;
use crate::pipeline::Subject;

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    // Dead nodes may use each other, so they go all at once or not at all.
    if !budget.pay(graph.size()) {
        return;
    }
    drop_call_states(graph);
    let cfg = graph.cfg();
    cfg.order().iter().for_each(|&block| remove_overwritten_globals(graph, cfg.first(block)));
    let fixed: Vec<_> =
        cfg.order().iter().flat_map(|&block| graph.chain(cfg.first(block))).collect();
    let live = live_nodes(graph, &fixed);
    let remove_if_dead = |graph: &mut Graph, node| {
        if !live.contains(node) {
            graph.remove(node);
        }
    };
    for node in fixed {
        match graph.op(node) {
            Op::Merge | Op::LoopBegin => graph.edit_phis(node, remove_if_dead),
            _ if graph.role(node) == Role::Fixed => remove_if_dead(graph, node),
            _ => {}
        }
    }
    let decisions: Vec<_> = (cfg.order().iter())
        .filter(|&&block| is_pointless_branch(graph, &cfg, block))
        .map(|&block| (cfg.last(block), cfg.first(cfg.successors(block)[0])))
        .collect();
    apply_decisions(graph, subject, &decisions);
}

/// Calls have states only for inlining and devirtualizing, which are over.
fn drop_call_states(graph: &mut Graph) {
    let calls = graph.nodes_of(Kind::Call).chain(graph.nodes_of(Kind::CallIndirect));
    for call in calls.collect::<Vec<_>>() {
        When::BOTH.into_iter().for_each(|when| graph.set_state(call, when, None));
    }
}

/// Removes a write to a global that the next write repeats before anything can see it, as a trap
/// or a failing guard would. Inlining leaves many such writes of the shadow stack's pointer.
fn remove_overwritten_globals(graph: &mut Graph, first: NodeId) {
    let (mut unseen, mut overwritten) = (None, Vec::new());
    for node in graph.chain(first) {
        let NodeClass { effects: Effects { reads, may_exit, .. }, traits, .. } = *graph.class(node);
        // A snippet may bring guards and traps that its node's effects do not call for.
        let may_exit = may_exit || traits.contains(Traits::HIGH_LEVEL);
        if let Op::GlobalSet(_) = graph.op(node) {
            overwritten.extend(unseen.replace(node).filter(|&it| graph.op(it) == graph.op(node)));
        } else if may_exit || reads.contains(Places::GLOBALS) {
            unseen = None;
        }
    }
    overwritten.into_iter().for_each(|node| graph.remove(node));
}

fn live_nodes(graph: &Graph, fixed: &[NodeId]) -> EntitySet<NodeId> {
    let is_root = |&node: &NodeId| {
        graph.role(node) == Role::Splits || graph.class(node).effects.is_observable()
    };
    let mut pending: Vec<_> = fixed.iter().copied().filter(is_root).collect();
    let mut live = EntitySet::with_capacity(graph.node_count());
    while let Some(node) = pending.pop() {
        if live.insert(node) {
            pending.extend(graph.inputs(node));
            pending.extend(graph.state_values(node));
        }
    }
    live
}

/// Whether the block ends in an `If` whose sides are empty and make the same jump.
fn is_pointless_branch(graph: &Graph, cfg: &Cfg, block: BlockId) -> bool {
    let &[a, b] = cfg.successors(block) else { return false };
    let only_jumps = |side| {
        graph.next(cfg.first(side)) == Some(cfg.last(side))
            && matches!(graph.op(cfg.last(side)), Op::End | Op::LoopEnd)
    };
    only_jumps(a)
        && only_jumps(b)
        && cfg.successors(a) == cfg.successors(b)
        && cfg.phi_moves(graph, a).eq(cfg.phi_moves(graph, b))
}
