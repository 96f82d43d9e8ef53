//! Stamps are sound: they never leave out a value that can occur.

use fastrand::Rng;

use super::semantics::{RELATIONS, evaluate, holds, number, signatures};
use crate::Sign::{Signed, Unsigned};
use crate::{Access, Op, Stamp, Type};

const CASES: usize = 3000;

/// A value, and a stamp that holds it: a constant, a range, known bits, or both.
fn sample(random: &mut Rng, ty: Type) -> (i64, Stamp) {
    let value = number(random, ty);
    let other = match random.bool() {
        true => number(random, ty),
        false => ty.wrap(value ^ 1 << random.u32(..ty.bits())),
    };
    let stamp = match random.u8(..8) {
        0 => Stamp::any(ty),
        1 | 2 => Stamp::constant(value),
        3..=5 => Stamp::range(value.min(other), value.max(other)),
        _ => Stamp::constant(value).union(Stamp::constant(other)),
    };
    assert_holds(stamp, value);
    (value, stamp)
}

fn assert_holds(stamp: Stamp, value: i64) {
    let (low, high) = stamp.unsigned_bounds();
    assert!(stamp.contains(value) && (low..=high).contains(&(value as u64)), "{value}, {stamp:?}");
    assert_ne!(stamp.truth(), Some(value == 0), "{value}, {stamp:?}");
}

#[test]
fn results_lie_in_their_stamps() {
    let random = &mut Rng::with_seed(1);
    for (op, ty, types) in signatures() {
        for _ in 0..CASES {
            let (values, stamps): (Vec<_>, Vec<_>) =
                types.iter().map(|&ty| sample(random, ty)).unzip();
            let stamp = Stamp::of(op, ty, |index| stamps[index]);
            if let Some(value) = evaluate(op, ty, &values) {
                assert!(stamp.contains(value), "{ty} {op:?} {values:?} {stamps:?} gave {stamp:?}");
                assert_holds(stamp, value);
            }
        }
    }
}

#[test]
fn narrow_values_span_exactly_their_widths() {
    let load = |bytes, sign| Op::Load(Access { memory: 0, offset: 0, bytes, sign });
    for (op, ty, min, max) in [
        (load(1, Signed), Type::I32, -128, 127),
        (load(2, Unsigned), Type::I64, 0, 65535),
        (load(4, Unsigned), Type::I32, i32::MIN.into(), i32::MAX.into()),
        (load(4, Unsigned), Type::I64, 0, u32::MAX.into()),
        (load(8, Unsigned), Type::I64, i64::MIN, i64::MAX),
        (Op::ExtractLane(Type::I8x16, 3, Unsigned), Type::I32, 0, 255),
        (Op::ExtractLane(Type::I16x8, 3, Signed), Type::I32, -32768, 32767),
        (Op::Bitmask(Type::I8x16), Type::I32, 0, 65535),
        (Op::Bitmask(Type::I64x2), Type::I32, 0, 3),
        (Op::AnyTrue, Type::I32, 0, 1),
        (Op::AllTrue(Type::I32x4), Type::I32, 0, 1),
    ] {
        assert_eq!(Stamp::of(op, ty, |_| Stamp::ANY), Stamp::range(min, max), "{ty} {op:?}");
    }
}

#[test]
fn decisions_and_refinements_agree_with_the_values() {
    let random = &mut Rng::with_seed(2);
    for (relation, ty) in RELATIONS.into_iter().flat_map(|it| [(it, Type::I32), (it, Type::I64)]) {
        for _ in 0..CASES {
            let ((a, left), (b, right)) = (sample(random, ty), sample(random, ty));
            let case = || format!("{a} in {left:?} {relation:?} {b} in {right:?}");
            let truth = holds(relation, a, b);
            assert_ne!(left.decide(relation, right), Some(!truth), "{}", case());
            let exact = Stamp::constant(a).decide(relation, Stamp::constant(b));
            assert_eq!(exact, Some(truth), "{}", case());

            let learnt = if truth { relation } else { relation.negated() };
            assert_holds(left.given(learnt, right).unwrap_or_else(|| panic!("{}", case())), a);
        }
    }
}

#[test]
fn unions_and_intersections_keep_their_values() {
    let random = &mut Rng::with_seed(3);
    for ty in [Type::I32, Type::I64].repeat(CASES) {
        let ((a, left), (b, right)) = (sample(random, ty), sample(random, ty));
        assert_holds(left.union(right), a);
        assert_holds(left.union(right), b);
        if right.contains(a) {
            assert_holds(left.intersection(right).unwrap(), a);
        }
    }
}
