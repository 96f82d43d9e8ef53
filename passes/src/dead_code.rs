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
use sealift_ir::{BlockId, Cfg, Effects, Graph, Kind, NodeId, Op, Places, Role, When};

use crate::canonicalize::apply_decisions;
use crate::pipeline::Subject;

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>) {
    drop_call_states(graph);
    let cfg = graph.cfg();
    cfg.order().iter().for_each(|&block| remove_overwritten_globals(graph, cfg.first(block)));
    let fixed: Vec<_> =
        cfg.order().iter().flat_map(|&block| graph.chain(cfg.first(block))).collect();
    let live = live_nodes(graph, &fixed);
    let phis = graph.nodes_of(Kind::Phi);
    let inside_blocks = fixed.into_iter().filter(|&node| graph.role(node) == Role::Fixed);
    for node in phis.chain(inside_blocks).filter(|&node| !live.contains(node)).collect::<Vec<_>>() {
        graph.remove(node);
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
/// would. Inlining leaves many such writes of the shadow stack's pointer.
fn remove_overwritten_globals(graph: &mut Graph, first: NodeId) {
    let (mut unseen, mut overwritten) = (None, Vec::new());
    for node in graph.chain(first) {
        let Effects { reads, may_exit, .. } = graph.class(node).effects;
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
