//! The rewrite rules that apply whenever a floating value is made.
//!
//! Each rule is one match arm: a pattern, a condition and the simpler value. Rules look at most two
//! nodes deep and make only smaller expressions, so they end quickly. Values that their stamps
//! show to be constant need no rule. Floats are left alone: almost no identity holds for them.

mod arithmetic;
mod compare;
mod convert;

use crate::{Graph, NodeId, Op, Traits, Type};

/// A value, opened one level for matching.
#[derive(Clone, Copy)]
enum Shape {
    Const(i64),
    Unary(Op, NodeId),
    /// An operation whose right operand is a constant.
    WithConst(Op, NodeId, i64),
    Binary(Op, NodeId, NodeId),
    Other,
}

fn shape(graph: &Graph, node: NodeId) -> Shape {
    match (graph.op(node), graph.inputs(node)) {
        (Op::Const(value), _) => Shape::Const(value),
        (op, _) if !op.class().is_value_numbered() => Shape::Other,
        (op, &[input]) => Shape::Unary(op, input),
        (op, &[left, right]) => match graph.as_const(right) {
            Some(value) => Shape::WithConst(op, left, value),
            None => Shape::Binary(op, left, right),
        },
        _ => Shape::Other,
    }
}

/// A simpler value that equals `op` on `inputs`, if a rule knows one.
pub(crate) fn rewrite(graph: &mut Graph, op: Op, ty: Type, inputs: &[NodeId]) -> Option<NodeId> {
    match (op, inputs) {
        (Op::Select | Op::SafeSelect, &[if_true, if_false, condition]) => {
            compare::select(graph, op, if_true, if_false, condition)
        }
        (_, &[value]) => convert::rewrite(graph, op, ty, value),
        (_, &[left, _]) if !graph.ty(left).is_integer() => None,
        (_, &[left, right]) => match (op, graph.as_const(left), graph.as_const(right)) {
            (_, Some(_), Some(_)) => None,
            (Op::Compare(relation), Some(_), None) => {
                Some(graph.compare(relation.mirrored(), right, left))
            }
            (_, Some(_), None) if op.class().traits.contains(Traits::COMMUTATIVE) => {
                Some(graph.binary(op, right, left))
            }
            (Op::Compare(relation), _, Some(c)) => compare::with_const(graph, relation, left, c),
            (Op::Compare(relation), _, None) => compare::of_values(graph, relation, left, right),
            (_, _, Some(c)) => arithmetic::with_const(graph, op, ty, left, c),
            (_, _, None) => arithmetic::of_values(graph, op, ty, left, right),
        },
        _ => None,
    }
}
