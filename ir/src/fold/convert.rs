//! Rules for conversions.

use super::Shape::{Binary, Const, Unary, WithConst};
use super::shape;
use crate::Op::{Add, And, Extend, Or, Reinterpret, SignExtend, Sub, Wrap, Xor};
use crate::Sign::{Signed, Unsigned};
use crate::{Graph, NodeId, Op, Type};

/// Rules for `op x`.
pub(super) fn rewrite(g: &mut Graph, op: Op, ty: Type, x: NodeId) -> Option<NodeId> {
    let fits_signed = |g: &Graph, value, bits: u8| {
        g.stamp(value).is_within(-1 << (bits - 1), (1 << (bits - 1)) - 1)
    };
    let extended = |g: &Graph, value| match shape(g, value) {
        Unary(Extend(_), narrow) => Some(narrow),
        _ => None,
    };
    Some(match (op, shape(g, x)) {
        (Reinterpret, Const(bits)) => g.constant(ty, bits),
        (Reinterpret, Unary(Reinterpret, y)) | (Wrap, Unary(Extend(_), y)) => y,
        (Wrap, Unary(Op::I31, y)) => g.binary_const(Or, y, i32::MIN.into()),
        (Wrap, Unary(SignExtend(32), y)) => g.value(Wrap, ty, &[y]),
        // Producers whose pointers are 64 bits wide compute addresses this way.
        (Wrap, WithConst(inner @ (Add | And | Or | Xor), y, c)) => {
            g.binary_const(inner, extended(g, y)?, c)
        }
        (Wrap, Binary(inner @ (Add | Sub | And | Or | Xor), a, b)) => {
            g.binary(inner, extended(g, a)?, extended(g, b)?)
        }
        (Extend(Unsigned), Unary(Wrap, y)) if g.stamp(y).is_within(0, u32::MAX.into()) => y,
        (Extend(Signed), Unary(Wrap, y)) if fits_signed(g, y, 32) => y,
        (Extend(Signed), _) if g.stamp(x).min() >= 0 => g.value(Extend(Unsigned), ty, &[x]),
        (SignExtend(bits), _) if fits_signed(g, x, bits) => x,
        _ => return None,
    })
}
