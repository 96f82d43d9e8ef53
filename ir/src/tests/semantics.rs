//! What integer operations mean, written without the helpers that the compiler uses.

use fastrand::Rng;

use crate::Relation::{Eq, Ge, GeU, Gt, GtU, Le, LeU, Lt, LtU, Ne};
use crate::Sign::{Signed, Unsigned};
use crate::Type::{I32, I64};
use crate::{Op, Relation, Type};

pub const RELATIONS: [Relation; 10] = [Eq, Ne, Lt, Le, Gt, Ge, LtU, LeU, GtU, GeU];

/// An operation, its type, and the types of its inputs.
pub type Signature = (Op, Type, Vec<Type>);

/// Every operation on scalar integers.
pub fn signatures() -> Vec<Signature> {
    let mut all = vec![(Op::Wrap, I32, vec![I64]), (Op::SignExtend(32), I64, vec![I64])];
    all.extend([Signed, Unsigned].map(|sign| (Op::Extend(sign), I64, vec![I32])));
    for ty in [I32, I64] {
        let unary = [Op::Clz, Op::Ctz, Op::Popcount, Op::SignExtend(8), Op::SignExtend(16)];
        let plain = [Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor, Op::Shl];
        let with_sign = [Op::Shr, Op::MulHigh, Op::Min, Op::Max, Op::Quotient, Op::Remainder];
        let with_sign = with_sign.into_iter().flat_map(|op| [op(Signed), op(Unsigned)]);
        let binary = plain.into_iter().chain([Op::Rotl, Op::Rotr]).chain(with_sign);
        all.extend(unary.map(|op| (op, ty, vec![ty])));
        all.extend(binary.map(|op| (op, ty, vec![ty, ty])));
        all.extend(RELATIONS.map(|relation| (Op::Compare(relation), I32, vec![ty, ty])));
        all.extend([Op::Select, Op::SafeSelect].map(|op| (op, ty, vec![ty, ty, I32])));
    }
    all
}

/// A sign-extended value of `ty`, often at or beside a boundary.
pub fn number(random: &mut Rng, ty: Type) -> i64 {
    ty.wrap(match random.u8(..5) {
        0 => random.i64(-2..=2),
        1 => random.i64(0..=64),
        2 => (1_i64 << random.u32(..ty.bits())).wrapping_add(random.i64(-1..=1)),
        3 => (1_i64 << (ty.bits() - 1)).wrapping_add(random.i64(-2..=1)),
        _ => random.i64(..) >> random.u32(..64),
    })
}

/// Sign extension keeps the unsigned order too, so a comparison needs no width.
pub fn holds(relation: Relation, a: i64, b: i64) -> bool {
    match relation {
        Eq => a == b,
        Ne => a != b,
        Lt => a < b,
        Le => a <= b,
        Gt => a > b,
        Ge => a >= b,
        LtU => (a as u64) < b as u64,
        LeU => a as u64 <= b as u64,
        GtU => a as u64 > b as u64,
        GeU => a as u64 >= b as u64,
    }
}

/// The value of an operation, unless it traps.
pub fn evaluate(op: Op, ty: Type, inputs: &[i64]) -> Option<i64> {
    let width = ty.bits();
    let extend = |value: i128, bits: u32| value << (128 - bits) >> (128 - bits);
    let read = |sign, index: usize| match sign {
        Signed => i128::from(inputs[index]),
        Unsigned => i128::from(inputs[index]) & ((1 << width) - 1),
    };
    let (signed, unsigned) = (|index| read(Signed, index), |index| read(Unsigned, index));
    let count = || unsigned(1) as u32 % width;
    let bits = || (0..width).map(|index| signed(0) >> index & 1);
    let value = match op {
        Op::Const(value) => value.into(),
        Op::Add => signed(0) + signed(1),
        Op::Sub => signed(0) - signed(1),
        Op::Mul => signed(0) * signed(1),
        Op::MulHigh(sign) => read(sign, 0).wrapping_mul(read(sign, 1)) >> width,
        Op::Quotient(sign) => read(sign, 0).checked_div(read(sign, 1))?,
        Op::Remainder(sign) => read(sign, 0).checked_rem(read(sign, 1))?,
        Op::And => signed(0) & signed(1),
        Op::Or => signed(0) | signed(1),
        Op::Xor => signed(0) ^ signed(1),
        Op::Shl => signed(0) << count(),
        Op::Shr(sign) => read(sign, 0) >> count(),
        Op::Rotl => unsigned(0) << count() | unsigned(0) >> (width - count()),
        Op::Rotr => unsigned(0) >> count() | unsigned(0) << (width - count()),
        Op::Clz => bits().rev().take_while(|&bit| bit == 0).count() as i128,
        Op::Ctz => bits().take_while(|&bit| bit == 0).count() as i128,
        Op::Popcount => bits().sum(),
        Op::Min(sign) => read(sign, 0).min(read(sign, 1)),
        Op::Max(sign) => read(sign, 0).max(read(sign, 1)),
        Op::Compare(relation) => holds(relation, inputs[0], inputs[1]).into(),
        Op::Select | Op::SafeSelect => signed(usize::from(inputs[2] == 0)),
        Op::Wrap | Op::Reinterpret | Op::Extend(Signed) => signed(0),
        Op::Extend(Unsigned) => (inputs[0] as u32).into(),
        Op::SignExtend(bits) => extend(signed(0), bits.into()),
        _ => panic!("{op:?} has no definition here"),
    };
    let overflows = op == Op::Quotient(Signed) && value != extend(value, width);
    (!overflows).then_some(extend(value, width) as i64)
}
