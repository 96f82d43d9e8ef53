//! Prepares code to stand in for a call that catches: its exceptions become one more result.
//!
//! ```text
//! v1 = Call(f) v0                      v1, v2 = Call(f) v0
//! Throw TagId(0)                =>     If v2 -> b1, b2
//!                                      b1: Return 0, Caught v2
//!                                      b2: Return 0, TagId(0)
//! ```
//!
//! Whether that result is zero is known on each path, so threading jumps takes each one past the
//! caller's test: a throw that is inlined into its handler becomes a jump.

use sealift_ir::{Graph, Kind, NodeId, Nodes, Op, THROWS, Type, When};

use crate::canonicalize::append_like;

/// Makes a function whose results have the types `results` return its exceptions.
pub(crate) fn return_exceptions(graph: &mut Graph, results: &[Type]) {
    let nothing = graph.constant(Type::I32, 0);
    for exit in graph.nodes_of(Kind::Return).collect::<Vec<_>>() {
        graph.push_input(exit, nothing);
    }
    for throw in graph.nodes_of(Kind::Throw).collect::<Vec<_>>() {
        let values = outcome_of_throw(graph, results, graph.inputs(throw)[0]);
        graph.cut_before(throw);
        graph.append(Op::Return, Type::Void, &values);
    }
    let calls = graph.nodes_of(Kind::Call).chain(graph.nodes_of(Kind::CallIndirect));
    for call in calls.filter(|&call| !graph.catches(call)).collect::<Vec<_>>() {
        // The values that were computed after the old call must come after the new one's test.
        graph.cut_before(call);
        let inputs = Nodes::from_slice(graph.inputs(call));
        let copy = append_like(graph, call, graph.op(call), Type::Void, &inputs);
        When::BOTH
            .into_iter()
            .for_each(|when| graph.set_state(copy, when, graph.state(call, when)));
        for old in Nodes::from_slice(graph.pinned(call)) {
            let new = graph.pin(graph.op(old), graph.ty(old), &[copy]);
            graph.replace(old, new);
        }
        let thrown = graph.pin(Op::Thrown, Type::I32, &[copy]);
        leave_if_thrown(graph, thrown, results, |graph, values| {
            graph.append(Op::Return, Type::Void, values);
        });
        graph.continue_at(call);
        graph.remove(call);
    }
    graph.remove_unreachable();
}

/// Tests a call's `Thrown`, and leaves the cursor where it returned. `leave` ends the other side,
/// given stand-ins for values of the types `results`, and then the tag.
pub(crate) fn leave_if_thrown(
    graph: &mut Graph,
    thrown: NodeId,
    results: &[Type],
    leave: impl FnOnce(&mut Graph, &[NodeId]),
) {
    let [threw, returned] = graph.branch(thrown, THROWS);
    graph.move_after(threw);
    let tag = graph.value(Op::Caught, Type::I32, &[thrown]);
    let values = outcome_of_throw(graph, results, tag);
    leave(graph, &values);
    graph.move_after(returned);
}

fn outcome_of_throw(graph: &mut Graph, results: &[Type], tag: NodeId) -> Nodes {
    results.iter().map(|&ty| graph.constant(ty, 0)).chain([tag]).collect()
}
