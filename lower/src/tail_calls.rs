//! Turns the calls that are still marked as tail calls into jumps.
//!
//! ```text
//! v1 = Call(f) v0 tail          =>     TailCall(Main, f) v0
//! Return v1
//! ```

use sealift_ir::{Body, Graph, Kind, Nodes, Op, Type};

pub(crate) fn expand(graph: &mut Graph) {
    let calls = graph.nodes_of(Kind::Call).chain(graph.nodes_of(Kind::CallAddress));
    let calls: Vec<_> = calls.filter(|&call| graph.is_tail_call(call)).collect();
    for &call in &calls {
        let op = match graph.op(call) {
            Op::Call(function) => Op::TailCall(Body::Main, function),
            Op::CallAddress(type_index) => Op::TailCallAddress(type_index),
            other => unreachable!("{other:?} is no call"),
        };
        graph.cut_before(call);
        graph.append(op, Type::Void, &Nodes::from_slice(graph.inputs(call)));
    }
    if !calls.is_empty() {
        graph.remove_unreachable();
    }
}
