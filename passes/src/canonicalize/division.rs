//! Turns division by a constant into multiplication, as Granlund and Montgomery showed.

use sealift_ir::Sign::{Signed, Unsigned};
use sealift_ir::{Graph, NodeId, Op, Sign, Type};

pub(super) fn simplify(graph: &mut Graph, node: NodeId) {
    let (op, ty, [dividend, divisor]) = (graph.op(node), graph.ty(node), graph.operands(node));
    let (Op::Quotient(sign) | Op::Remainder(sign)) = op else { return };
    let Some(divisor) = graph.as_const(divisor) else { return };
    if divisor == 0 || divisor == -1 && op == Op::Quotient(Signed) {
        return;
    }
    let is_unsigned = sign == Unsigned || divisor > 0 && graph.stamp(dividend).min() >= 0;
    graph.move_before(node);
    let quotient = |graph: &mut Graph| match is_unsigned {
        true => unsigned_quotient(graph, dividend, ty.unsigned(divisor)),
        false => signed_quotient(graph, dividend, divisor),
    };
    let value = match op {
        Op::Quotient(_) => quotient(graph),
        _ if is_unsigned && ty.unsigned(divisor).is_power_of_two() => {
            graph.binary_const(Op::And, dividend, divisor.wrapping_sub(1))
        }
        _ => {
            let quotient = quotient(graph);
            let multiple = graph.binary_const(Op::Mul, quotient, divisor);
            graph.binary(Op::Sub, dividend, multiple)
        }
    };
    graph.replace(node, value);
}

fn shift_right(graph: &mut Graph, sign: Sign, value: NodeId, count: u32) -> NodeId {
    graph.binary_const(Op::Shr(sign), value, count.into())
}

/// The smallest `shift`, with its multiplier below `2^width`, for which `multiplier / 2^(width +
/// shift)` is so close to `1 / divisor` that the error is lost in dividends of `precision` bits.
fn reciprocal(divisor: u64, width: u32, precision: u32) -> Option<(u64, u32)> {
    (0..=divisor.ilog2()).find_map(|shift| {
        let power = 1_u128 << (width + shift);
        let multiplier = power.div_ceil(divisor.into());
        let error = multiplier * u128::from(divisor) - power;
        (error <= power >> precision).then_some((multiplier as u64, shift))
    })
}

/// `value * multiplier >> (width + shift)`, where the multiplier is unsigned.
fn scale(graph: &mut Graph, sign: Sign, value: NodeId, multiplier: u64, shift: u32) -> NodeId {
    if graph.ty(value) == Type::I32 {
        let wide = graph.value(Op::Extend(sign), Type::I64, &[value]);
        let product = graph.binary_const(Op::Mul, wide, multiplier as i64);
        let scaled = shift_right(graph, sign, product, 32 + shift);
        return graph.value(Op::Wrap, Type::I32, &[scaled]);
    }
    let mut high = graph.binary_const(Op::MulHigh(sign), value, multiplier as i64);
    if sign == Signed && (multiplier as i64) < 0 {
        high = graph.binary(Op::Add, high, value);
    }
    shift_right(graph, sign, high, shift)
}

fn unsigned_quotient(graph: &mut Graph, dividend: NodeId, divisor: u64) -> NodeId {
    let (width, log) = (graph.ty(dividend).bits(), divisor.ilog2());
    if divisor.is_power_of_two() {
        return shift_right(graph, Unsigned, dividend, log);
    }
    let precision = width - u32::from(graph.stamp(dividend).min() >= 0);
    if let Some((multiplier, shift)) = reciprocal(divisor, width, precision) {
        return scale(graph, Unsigned, dividend, multiplier, shift);
    }
    // The multiplier needs one more bit, which is added back without overflowing.
    let excess = (2_u128 << log) - u128::from(divisor);
    let multiplier = (excess << width) / u128::from(divisor) + 1;
    let low = scale(graph, Unsigned, dividend, multiplier as u64, 0);
    let gap = graph.binary(Op::Sub, dividend, low);
    let half_gap = shift_right(graph, Unsigned, gap, 1);
    let mean = graph.binary(Op::Add, half_gap, low);
    shift_right(graph, Unsigned, mean, log)
}

fn signed_quotient(graph: &mut Graph, dividend: NodeId, divisor: i64) -> NodeId {
    let (ty, magnitude) = (graph.ty(dividend), divisor.unsigned_abs());
    let all_ones_if_negative = shift_right(graph, Signed, dividend, ty.bits() - 1);
    // Shifts round down, so negative dividends need a correction toward zero.
    let quotient = if magnitude.is_power_of_two() {
        let bias = graph.binary_const(Op::And, all_ones_if_negative, (magnitude - 1) as i64);
        let biased = graph.binary(Op::Add, dividend, bias);
        shift_right(graph, Signed, biased, magnitude.ilog2())
    } else {
        let (multiplier, shift) = reciprocal(magnitude, ty.bits(), ty.bits() - 1)
            .expect("a spare bit of precision always leaves room");
        let floor = scale(graph, Signed, dividend, multiplier, shift);
        graph.binary(Op::Sub, floor, all_ones_if_negative)
    };
    if divisor > 0 {
        return quotient;
    }
    let zero = graph.constant(ty, 0);
    graph.binary(Op::Sub, zero, quotient)
}
