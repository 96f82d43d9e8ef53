//! Finds the values that [sprawl](RangeBudget) over more code than the register allocator and the
//! stack maps can afford. The lifter bounds the ranges of variables, but passes stretch those of values.

use cranelift_entity::{EntityRef, EntitySet};
use sealift_ir::{
    BlockId, Flow, Graph, Kind, NodeId, NodeMap, Op, RangeBudget, Role, Schedule, Type, Variables,
    values_needed,
};

/// Up to this multiple of the budget, the worst case is not worth the time that looking takes.
const TOLERATED_EXCESS: usize = 16;

/// Finding where a reference is live, for the stack maps, takes this much longer again.
const COST_OF_REFERENCES: usize = 8;

/// The values that are to live in the stack frame. Some may be listed twice.
pub(crate) fn values(graph: &Graph, schedule: &Schedule, budget: RangeBudget) -> Vec<NodeId> {
    let is_reference = |value| graph.ty(value) == Type::Ref;
    let mut values = among(|value| !is_reference(value), graph, schedule, budget);
    values.extend(among(is_reference, graph, schedule, budget.divided_by(COST_OF_REFERENCES)));
    values.extend(ends_of_phi_chains(graph, schedule, budget));
    values
}

/// The phis at which chains of them become too long. Each starts a new one.
fn ends_of_phi_chains(graph: &Graph, schedule: &Schedule, budget: RangeBudget) -> Vec<NodeId> {
    let width = |phi| graph.phi_values(phi).len();
    if budget.allows_phis_of(graph.nodes_of(Kind::Phi).map(width).sum()) {
        return Vec::new();
    }
    let (mut lengths, mut ends) = (NodeMap::<usize>::new(), Vec::new());
    let longest = |lengths: &NodeMap<usize>, node| {
        graph.inputs(node).iter().map(|&input| lengths[input]).max().unwrap_or(0)
    };
    for node in schedule.all() {
        if graph.role(node) == Role::Floating {
            lengths[node] = longest(&lengths, node);
        }
        for &phi in graph.pinned(node).iter().filter(|&&value| graph.op(value) == Op::Phi) {
            match longest(&lengths, phi) + width(phi) {
                length if budget.allows_phis_of(length) => lengths[phi] = length,
                _ => ends.push(phi),
            }
        }
    }
    ends
}

/// The candidates whose live ranges the budget does not cover.
fn among(
    is_candidate: impl Fn(NodeId) -> bool,
    graph: &Graph,
    schedule: &Schedule,
    budget: RangeBudget,
) -> Vec<NodeId> {
    let is_affordable =
        |stretches, values: usize| stretches * values / TOLERATED_EXCESS < budget.steps();
    if is_affordable(graph.node_count(), graph.node_count()) {
        return Vec::new();
    }
    let calls = schedule.all().filter(|&node| graph.class(node).is_call()).count();
    let candidates =
        schedule.all().flat_map(|node| defined(graph, node)).filter(|&it| is_candidate(it));
    if is_affordable(schedule.cfg.block_count() + calls, candidates.count()) {
        return Vec::new();
    }
    let (variables, flow) = accesses(is_candidate, graph, schedule);
    variables.sprawling(&flow, budget).into_iter().map(NodeId::from_u32).collect()
}

/// The candidates as variables, in a flow of *stretches*. A value costs as much at each call that
/// it outlives as at each block, so both start one.
fn accesses(
    is_candidate: impl Fn(NodeId) -> bool,
    graph: &Graph,
    schedule: &Schedule,
) -> (Variables, Flow) {
    let cfg = &schedule.cfg;
    let (mut variables, mut is_defined) = (Variables::new(graph.node_count()), EntitySet::new());
    let (mut edges, mut stretches) = (Vec::new(), cfg.block_count());
    for &block in cfg.dominator_order() {
        let mut stretch = block;
        for &node in schedule.nodes(block) {
            values_needed(graph, cfg, block, node, |value| {
                with_compared(graph, value, &mut |value| {
                    if is_defined.contains(value) {
                        variables.read(stretch, value.as_u32());
                    }
                });
            });
            if graph.class(node).is_call() {
                let next = BlockId::new(stretches);
                edges.push((stretch.as_u32(), next));
                (stretch, stretches) = (next, stretches + 1);
            }
            for value in defined(graph, node).filter(|&value| is_candidate(value)) {
                is_defined.insert(value);
                variables.write(stretch, value.as_u32());
            }
        }
        edges.extend(cfg.successors(block).iter().map(|&next| (stretch.as_u32(), next)));
    }
    (variables, Flow::new(stretches, &edges))
}

/// The values that a scheduled node gives.
fn defined(graph: &Graph, node: NodeId) -> impl Iterator<Item = NodeId> {
    graph.pinned(node).iter().copied().chain([node]).filter(|&it| graph.ty(it) != Type::Void)
}

/// Visits a value and, since each user of a comparison makes it anew, what that compares.
fn with_compared(graph: &Graph, value: NodeId, visit: &mut impl FnMut(NodeId)) {
    visit(value);
    if let Op::Compare(_) = graph.op(value) {
        graph.inputs(value).iter().copied().for_each(visit);
    }
}
