//! Rewrites terms into the shapes for which vectors have operations or narrower lanes.

use sealift_ir::Op::{
    Abs, Add, And, Compare, Max, Min, Or, Rotl, Rotr, Select, Shl, Shr, Sub, Xor,
};
use sealift_ir::Relation::{Eq, Ge, GeU, Gt, GtU, Le, LeU, Lt, LtU, Ne};
use sealift_ir::Sign::{Signed, Unsigned};
use sealift_ir::{Op, Relation, Sign, Stamp, Type};

use super::terms::{TermId, Terms, range};

/// A better term that equals `op` on `inputs`, if a rule knows one.
pub(super) fn rewrite(t: &mut Terms, op: Op, ty: Type, inputs: &[TermId]) -> Option<TermId> {
    if inputs.iter().all(|&input| t[input].is_steady) {
        return None;
    }
    match (op, inputs) {
        (Select, &[x, y, condition]) => select(t, ty, x, y, condition),
        (Compare(relation), &[x, y]) if t[x].is_steady => {
            Some(t.op(Compare(relation.mirrored()), ty, &[y, x]))
        }
        (Compare(relation), &[x, y]) if t[y].is_steady => narrow_comparison(t, relation, x, y),
        // A limit above all values may as well be the greatest, which fits their lanes.
        (Min(Unsigned), &[x, y]) if t[x].is_steady => Some(t.binary(op, y, x)),
        (Min(Unsigned), &[x, limit]) if t[limit].is_steady => {
            let bits = [8, 16].into_iter().find(|&bits| t.fits(x, bits, Unsigned))?;
            let greatest = t.constant(ty, range(bits, Unsigned).1);
            let near = (!t.fits(limit, bits, Unsigned)).then(|| t.binary(op, limit, greatest))?;
            Some(t.binary(op, x, near))
        }
        (Rotl | Rotr, &[x, count]) => {
            let bits = t.constant(ty, ty.bits().into());
            let rest = match t.as_const(count) {
                Some(count) => t.constant(ty, i64::from(ty.bits()).wrapping_sub(count)),
                None => t.binary(Sub, bits, count),
            };
            let (left, right) = if op == Rotl { (count, rest) } else { (rest, count) };
            let (high, low) = (t.binary(Shl, x, left), t.binary(Shr(Unsigned), x, right));
            Some(t.binary(Or, high, low))
        }
        // `(x ^ sign) - sign` and `(x + sign) ^ sign`
        (Sub, &[x, sign]) => absolute(t, Xor, x, sign),
        (Xor, &[x, y]) => absolute(t, Add, x, y).or_else(|| absolute(t, Add, y, x)),
        (Abs, &[x]) if ty.is_integer() => {
            let [a, b] =
                t.operands(x, Sub).filter(|pair| pair.iter().all(|&it| is_small(t, it)))?;
            let (high, low) = (t.binary(Max(Signed), a, b), t.binary(Min(Signed), a, b));
            Some(t.binary(Sub, high, low))
        }
        _ => None,
    }
}

/// Whether sums and differences of such values cannot overflow.
fn is_small(t: &Terms, x: TermId) -> bool {
    t.fits(x, 30, Signed)
}

fn absolute(t: &mut Terms, inner: Op, mixed: TermId, sign: TermId) -> Option<TermId> {
    let ([x, count], pair) = (t.operands(sign, Shr(Signed))?, t.operands(mixed, inner)?);
    let is_sign = t.as_const(count) == Some(i64::from(t[x].ty.bits()) - 1);
    (is_sign && (pair == [x, sign] || pair == [sign, x])).then(|| t.op(Abs, t[x].ty, &[x]))
}

fn select(t: &mut Terms, ty: Type, x: TermId, y: TermId, condition: TermId) -> Option<TermId> {
    let (Compare(relation), &[a, b]) = t.parts(condition)? else { return None };
    if relation == Eq && t[a].ty == Type::I32 && t.as_const(b) == Some(0) && t.fits(a, 1, Unsigned)
    {
        return Some(t.op(Select, ty, &[y, x, a]));
    }
    let is_negation = |negated, of| {
        t.operands(negated, Sub).is_some_and(|[zero, it]| it == of && t.as_const(zero) == Some(0))
    };
    match (relation, t.as_const(b)) {
        (Lt, Some(0 | 1)) if y == a && is_negation(x, a) => return Some(t.op(Abs, ty, &[a])),
        (Gt, Some(-1 | 0)) if x == a && is_negation(y, a) => return Some(t.op(Abs, ty, &[a])),
        _ => {}
    }
    // `b - c > b ? 0 : b - c`
    if let (GtU, Some(0), Some([minuend, c])) = (relation, t.as_const(x), t.operands(y, Sub))
        && (a, b) == (y, minuend)
    {
        let taken = t.binary(Min(Unsigned), b, c);
        return Some(t.binary(Sub, b, taken));
    }
    let relation = match (a, b) {
        pair if pair == (x, y) => relation,
        pair if pair == (y, x) => relation.mirrored(),
        _ => return None,
    };
    let op = match (relation, ty.is_float()) {
        (Lt, true) => Op::PseudoMin,
        (Gt, true) => Op::PseudoMax,
        (Lt | Le, false) => Min(Signed),
        (Gt | Ge, false) => Max(Signed),
        (LtU | LeU, _) => Min(Unsigned),
        (GtU | GeU, _) => Max(Unsigned),
        _ => return None,
    };
    Some(t.binary(op, y, x))
}

/// Compares a narrow value in its own lanes. A limit beyond them gives one answer for all.
fn narrow_comparison(
    t: &mut Terms,
    relation: Relation,
    x: TermId,
    limit: TermId,
) -> Option<TermId> {
    let ty = Some(t[x].ty).filter(|ty| ty.is_integer())?;
    let keeps_order = |sign| sign == Unsigned || matches!(relation, Eq | Ne | Lt | Le | Gt | Ge);
    let mut shapes = [(8, Unsigned), (8, Signed), (16, Unsigned), (16, Signed)].into_iter();
    let (bits, sign) = shapes.find(|&(bits, sign)| t.fits(x, bits, sign) && keeps_order(sign))?;
    if t.fits(limit, bits, sign) {
        return None;
    }
    let (mask, zero) = (t.constant(ty, range(bits, Unsigned).1), t.constant(ty, 0));
    if matches!(relation, GtU | LeU) {
        let near = t.binary(Min(Unsigned), limit, mask);
        return Some(t.op(Compare(relation), Type::I32, &[x, near]));
    }
    let near = match sign {
        Signed => t.op(Op::SignExtend(bits as u8), ty, &[limit]),
        Unsigned => t.binary(And, limit, mask),
    };
    let [inside, is_near, outside, is_far] =
        [(relation, x, near), (Eq, near, limit), (relation, zero, limit), (Ne, near, limit)]
            .map(|(relation, x, y)| t.op(Compare(relation), Type::I32, &[x, y]));
    let (inside, outside) = (t.binary(And, inside, is_near), t.binary(And, outside, is_far));
    Some(t.binary(Or, inside, outside))
}

/// The stamps that only idioms have.
pub(super) fn stamp(t: &Terms, op: Op, ty: Type, inputs: &[TermId]) -> Option<Stamp> {
    let bounds = |id: TermId| (t[id].stamp.min(), t[id].stamp.max());
    let is_ordered = |sign: Sign| sign == Signed || inputs.iter().all(|&it| bounds(it).0 >= 0);
    let (min, max) = match (op, inputs) {
        _ if !ty.is_integer() => return None,
        (Min(sign) | Max(sign), &[x, y]) if is_ordered(sign) => {
            let pick = if op == Min(sign) { i64::min } else { i64::max };
            (pick(bounds(x).0, bounds(y).0), pick(bounds(x).1, bounds(y).1))
        }
        (Min(_), &[x, y]) => (0, [x, y].map(bounds).into_iter().find(|bounds| bounds.0 >= 0)?.1),
        (Abs, &[x]) if is_small(t, x) => (0, bounds(x).1.max(-bounds(x).0)),
        (Sub, &[x, y]) if is_small(t, x) && is_small(t, y) => {
            let (pair, is_max) = (t.operands(y, Min(Signed))?, t.operands(x, Max(Signed))?);
            (pair == is_max).then(|| (0, bounds(x).1 - bounds(y).0))?
        }
        _ => return None,
    };
    Some(Stamp::range(min, max))
}
