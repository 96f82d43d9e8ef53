//! The stamp of each operation's value, from the stamps of its inputs.
//!
//! Constant inputs give a constant stamp, so this is also where integer constants fold.

use super::Stamp;
use crate::{Element, Field, Op, Sign, Type};

impl Stamp {
    /// The stamp of a node's value, where `input` gives those of its inputs by index.
    #[inline]
    pub fn of(op: Op, ty: Type, input: impl Fn(usize) -> Self) -> Self {
        if !ty.is_integer() {
            return Self::ANY;
        }
        match op {
            Op::Const(value) => Self::constant(value),
            Op::Add | Op::Sub | Op::Mul => arithmetic(op, ty, input(0), input(1)),
            Op::And | Op::Or | Op::Xor => bitwise(op, ty, input(0), input(1)),
            Op::Shl | Op::Shr(_) | Op::Rotl | Op::Rotr => shift(op, ty, input(0), input(1)),
            Op::Clz | Op::Ctz | Op::Popcount => count(op, ty, input(0)),
            // The inputs of a float comparison have `ANY`, which decides nothing.
            Op::Compare(relation) => match input(0).decide(relation, input(1)) {
                Some(holds) => Self::constant(holds.into()),
                None => Self::range(0, 1),
            },
            Op::TagId(_) | Op::Caught | Op::Restore => Self::range(1, i32::MAX.into()),
            Op::AnyTrue | Op::AllTrue(_) => Self::range(0, 1),
            Op::Select | Op::SafeSelect | Op::Min(_) | Op::Max(_) => input(0).union(input(1)),
            Op::Wrap => input(0).sign_extended(ty, 32),
            Op::SignExtend(bits) => input(0).sign_extended(ty, bits.into()),
            Op::Extend(Sign::Signed) => input(0),
            Op::Extend(Sign::Unsigned) => input(0).zero_extended(Type::I32),
            Op::Load(access) => narrow(ty, u32::from(access.bytes) * 8, access.sign),
            Op::FieldGet(Field { bytes, sign, .. })
            | Op::ElementGet(Element { bytes, sign, .. }) => narrow(ty, u32::from(bytes) * 8, sign),
            Op::ArrayLength => Self::range(0, i32::MAX.into()),
            Op::FunctionRef(_)
            | Op::NewStruct(_)
            | Op::NewArray(_)
            | Op::NewFixedArray(..)
            | Op::Claim => Self::ADDRESS,
            Op::I31 => Self::range(i32::MIN.into(), -1),
            Op::IsInstance(_) => Self::range(0, (input(0).max > 0).into()),
            Op::ExtractLane(lanes, _, sign) => narrow(ty, lanes.bits(), sign),
            Op::Bitmask(lanes) => narrow(ty, 128 / lanes.bits(), Sign::Unsigned),
            Op::Remainder(Sign::Unsigned) if input(1).min > 0 => Self::range(0, input(1).max - 1),
            Op::Quotient(Sign::Unsigned) if input(0).min >= 0 => Self::range(0, input(0).max),
            _ => Self::any(ty),
        }
    }

    /// Narrows the range to the given bounds, unless they overflow `ty`.
    fn bounded(self, ty: Type, min: i128, max: i128) -> Self {
        let any = Self::any(ty);
        if min < any.min.into() || max > any.max.into() {
            return self;
        }
        // An empty intersection can only describe code that never runs.
        self.intersection(Self::range(min as i64, max as i64)).unwrap_or(self)
    }

    fn sign_extended(self, ty: Type, bits: u32) -> Self {
        let limit = 1 << (bits - 1);
        if self.is_within(-limit, limit - 1) {
            return self;
        }
        let extend = |mask: i64| mask << (64 - bits) >> (64 - bits);
        let known = Self::bits(ty, extend(self.must_be_set), extend(self.may_be_set));
        known.bounded(ty, (-limit).into(), (limit - 1).into())
    }

    /// The values of `ty`, read as unsigned, as `i64`s.
    fn zero_extended(self, ty: Type) -> Self {
        let extend = |mask| ty.unsigned(mask) as i64;
        let (min, max) = self.unsigned_bounds();
        let known = Self::bits(Type::I64, extend(self.must_be_set), extend(self.may_be_set));
        known.bounded(Type::I64, ty.unsigned(min as i64).into(), ty.unsigned(max as i64).into())
    }
}

fn narrow(ty: Type, bits: u32, sign: Sign) -> Stamp {
    match sign {
        _ if bits >= ty.bits() => Stamp::any(ty),
        Sign::Signed => Stamp::range(-1 << (bits - 1), (1 << (bits - 1)) - 1),
        Sign::Unsigned => Stamp::range(0, (1 << bits) - 1),
    }
}

fn arithmetic(op: Op, ty: Type, left: Stamp, right: Stamp) -> Stamp {
    let apply = |left: i64, right: i64| match op {
        Op::Add => i128::from(left) + i128::from(right),
        Op::Sub => i128::from(left) - i128::from(right),
        _ => i128::from(left) * i128::from(right),
    };
    if let (Some(left), Some(right)) = (left.as_const(), right.as_const()) {
        return Stamp::constant(ty.wrap(apply(left, right) as i64));
    }
    // The low bits of the result depend only on those of the operands.
    let known_bits = |stamp: Stamp| (stamp.must_be_set ^ stamp.may_be_set).trailing_zeros();
    let mut known = known_bits(left).min(known_bits(right));
    if op == Op::Mul {
        known = known.max(left.may_be_set.trailing_zeros() + right.may_be_set.trailing_zeros());
    }
    let unknown = (-1_i64).checked_shl(known).unwrap_or(0);
    let low = apply(left.must_be_set, right.must_be_set) as i64 & !unknown;
    let corners = [
        (left.min, right.min),
        (left.min, right.max),
        (left.max, right.min),
        (left.max, right.max),
    ];
    let [a, b, c, d] = corners.map(|(left, right)| apply(left, right));
    let (min, max) = (a.min(b).min(c).min(d), a.max(b).max(c).max(d));
    Stamp::bits(ty, low, low | unknown).bounded(ty, min, max)
}

fn bitwise(op: Op, ty: Type, left: Stamp, right: Stamp) -> Stamp {
    let (must, may) = (left.must_be_set, left.may_be_set);
    let (other_must, other_may) = (right.must_be_set, right.may_be_set);
    match op {
        Op::And => Stamp::bits(ty, must & other_must, may & other_may),
        Op::Or => Stamp::bits(ty, must | other_must, may | other_may),
        _ => Stamp::bits(
            ty,
            must & !other_may | other_must & !may,
            may & !other_must | other_may & !must,
        ),
    }
}

fn shift(op: Op, ty: Type, value: Stamp, count: Stamp) -> Stamp {
    let Some(count) = count.as_const().map(|count| count as u32 % ty.bits()) else {
        let shrinks = matches!(op, Op::Shr(_)) && value.min >= 0;
        return if shrinks { Stamp::range(0, value.max) } else { Stamp::any(ty) };
    };
    let apply = |bits: i64| {
        let unsigned = ty.unsigned(bits);
        let rest = (ty.bits() - count) % ty.bits();
        match op {
            Op::Shl => bits << count,
            Op::Shr(Sign::Signed) => bits >> count,
            Op::Shr(Sign::Unsigned) => (unsigned >> count) as i64,
            Op::Rotl => (unsigned << count | unsigned >> rest) as i64,
            _ => (unsigned >> count | unsigned << rest) as i64,
        }
    };
    let known = Stamp::bits(ty, apply(value.must_be_set), apply(value.may_be_set));
    let (min, max) = (i128::from(value.min), i128::from(value.max));
    match op {
        Op::Shl => known.bounded(ty, min << count, max << count),
        Op::Shr(sign) if sign == Sign::Signed || min >= 0 => {
            known.bounded(ty, min >> count, max >> count)
        }
        _ => known,
    }
}

fn count(op: Op, ty: Type, value: Stamp) -> Stamp {
    let Some(value) = value.as_const().map(|value| ty.unsigned(value)) else {
        return Stamp::range(0, ty.bits().into());
    };
    Stamp::constant(i64::from(match op {
        Op::Clz => value.leading_zeros() - (64 - ty.bits()),
        Op::Ctz => value.trailing_zeros().min(ty.bits()),
        _ => value.count_ones(),
    }))
}
