//! Rules for integer arithmetic.

use super::Shape::{Binary, Const, WithConst};
use super::shape;
use crate::Op::{Add, And, Compare, Mul, Or, Rotl, Rotr, Shl, Shr, Sub, Xor};
use crate::{Graph, NodeId, Op, Sign, Type};

/// Rules for `x op c`.
pub(super) fn with_const(g: &mut Graph, op: Op, ty: Type, x: NodeId, c: i64) -> Option<NodeId> {
    let width = i64::from(ty.bits());
    let may_be_set = g.stamp(x).may_be_set();
    Some(match (op, shape(g, x)) {
        (Add | Sub | Or | Xor | Shl | Shr(_) | Rotl | Rotr, _) if c == 0 => x,
        (Shl | Shr(_) | Rotl | Rotr, _) if !(0..width).contains(&c) => {
            g.binary_const(op, x, c & (width - 1))
        }
        (Sub, _) => g.binary_const(Add, x, c.wrapping_neg()),
        (Mul, _) if ty.unsigned(c).is_power_of_two() => {
            g.binary_const(Shl, x, c.trailing_zeros().into())
        }
        (And, _) if may_be_set & !c == 0 => x,
        (Or, _) if c & !g.stamp(x).must_be_set() == 0 => x,
        (Xor, WithConst(Compare(_), ..) | Binary(Compare(_), ..)) if c == 1 => g.negate(x),

        (Add, WithConst(Add, y, d)) => g.binary_const(Add, y, c.wrapping_add(d)),
        (Mul, WithConst(Mul, y, d)) => g.binary_const(Mul, y, c.wrapping_mul(d)),
        (And, WithConst(And, y, d)) => g.binary_const(And, y, c & d),
        (Or, WithConst(Or, y, d)) => g.binary_const(Or, y, c | d),
        (Xor, WithConst(Xor, y, d)) => g.binary_const(Xor, y, c ^ d),
        // Peeling more than one operation could go on for the whole length of a chain.
        (And, WithConst(Or | Xor, y, d)) if c & d == 0 && !matches!(shape(g, y), WithConst(..)) => {
            g.binary_const(And, y, c)
        }
        (Shl | Shr(_), WithConst(inner, y, d)) if inner == op && c + d < width => {
            g.binary_const(op, y, c + d)
        }
        (Shr(Sign::Signed), WithConst(Shl, y, d)) if c == d && matches!(width - c, 8 | 16 | 32) => {
            g.value(Op::SignExtend((width - c) as u8), ty, &[y])
        }
        (Shr(Sign::Signed), _) if may_be_set >= 0 => g.binary_const(Shr(Sign::Unsigned), x, c),
        _ => return None,
    })
}

/// Rules for `x op y`, where `y` is no constant.
pub(super) fn of_values(g: &mut Graph, op: Op, ty: Type, x: NodeId, y: NodeId) -> Option<NodeId> {
    let count_mask = i64::from(ty.bits()) - 1;
    Some(match (op, shape(g, x), shape(g, y)) {
        (Sub | Xor, ..) if x == y => g.constant(ty, 0),
        (And | Or, ..) if x == y => x,
        (Sub, Binary(Add, a, b), _) if b == y => a,
        (Sub, Binary(Add, a, b), _) if a == y => b,
        (Sub, WithConst(Add, a, c), _) if a == y => g.constant(ty, c),
        (Add, Binary(Sub, a, b), _) if b == y => a,
        (Add, _, Binary(Sub, a, b)) if b == x => a,
        (Shl | Shr(_) | Rotl | Rotr, Const(0), _) => x,
        (Shl | Shr(_) | Rotl | Rotr, _, WithConst(And, count, mask))
            if mask & count_mask == count_mask =>
        {
            g.binary(op, x, count)
        }
        _ => return None,
    })
}
