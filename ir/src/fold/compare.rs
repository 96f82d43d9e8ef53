//! Rules for integer comparisons and for selects.

use super::Shape::{Binary, Unary, WithConst};
use super::shape;
use crate::Op::{Add, Compare, Extend, Sub, Xor};
use crate::Relation::{Eq, Ge, GeU, GtU, Le, LeU, LtU, Ne};
use crate::Sign::{Signed, Unsigned};
use crate::{Graph, NodeId, Op, Relation, Type};

/// Rules for `x relation c`.
pub(super) fn with_const(g: &mut Graph, relation: Relation, x: NodeId, c: i64) -> Option<NodeId> {
    let is_boolean = g.ty(x) == Type::I32 && g.stamp(x).is_within(0, 1);
    Some(match (relation, shape(g, x), c) {
        (LtU, _, 1) | (LeU, _, 0) => g.compare_const(Eq, x, 0),
        (GeU, _, 1) | (GtU, _, 0) => g.compare_const(Ne, x, 0),
        (Ne, _, 0) | (Eq, _, 1) if is_boolean => x,
        (Ne, _, 1) if is_boolean => g.negate(x),
        (Eq, Binary(Compare(inner), ..) | WithConst(Compare(inner), ..), 0) => {
            let [a, b] = g.operands(x);
            // A NaN fails both a float ordering and its opposite.
            let negatable = g.ty(a).is_integer() || matches!(inner, Eq | Ne);
            negatable.then(|| g.compare(inner.negated(), a, b))?
        }
        (Eq | Ne, Binary(Sub | Xor, a, b), 0) => g.compare(relation, a, b),
        // A loop's counter is left alone: testing its old value would keep that alive beside the new.
        (Eq | Ne, WithConst(Add, y, d), _) if g.op(y) != Op::Phi => {
            g.compare_const(relation, y, c.wrapping_sub(d))
        }
        (_, Unary(Extend(Signed), y), _) if i32::try_from(c).is_ok() => {
            g.compare_const(relation, y, c)
        }
        (_, Unary(Extend(Unsigned), y), _) if u32::try_from(c).is_ok() => {
            g.compare_const(relation.unsigned(), y, c)
        }
        _ => return None,
    })
}

/// Rules for `x relation y`, where neither is a constant.
pub(super) fn of_values(g: &mut Graph, relation: Relation, x: NodeId, y: NodeId) -> Option<NodeId> {
    Some(match (relation, shape(g, x), shape(g, y)) {
        _ if x == y => g.constant(Type::I32, matches!(relation, Eq | Le | Ge | LeU | GeU).into()),
        (Eq | Ne, WithConst(Add, a, _), _) if a == y => {
            g.constant(Type::I32, (relation == Ne).into())
        }
        (_, Unary(Extend(Signed), a), Unary(Extend(Signed), b)) => g.compare(relation, a, b),
        (_, Unary(Extend(Unsigned), a), Unary(Extend(Unsigned), b)) => {
            g.compare(relation.unsigned(), a, b)
        }
        _ => return None,
    })
}

/// Rules for `condition ? x : y`.
pub(super) fn select(
    g: &mut Graph,
    op: Op,
    x: NodeId,
    y: NodeId,
    condition: NodeId,
) -> Option<NodeId> {
    if let Some(holds) = g.stamp(condition).truth() {
        return Some(if holds { x } else { y });
    }
    Some(match (op, g.ty(x), g.as_const(x), g.as_const(y)) {
        _ if x == y => x,
        (Op::Select, Type::I32, Some(1), Some(0)) => g.compare_const(Ne, condition, 0),
        (Op::Select, Type::I32, Some(0), Some(1)) => g.negate(condition),
        _ => return None,
    })
}
