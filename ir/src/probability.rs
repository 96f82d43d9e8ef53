//! Fixed-point probabilities, which give the same results on every host.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Div, Mul, Sub};

/// The numerator that stands for certainty.
const ONE: u64 = Probability::DENOMINATOR as u64;

/// A probability in steps of 2^-31, or [`UNKNOWN`](Self::UNKNOWN).
///
/// Arithmetic stays within zero and one. The unknown takes no part in it: an unknown operand
/// gives an unknown result, and it is neither less nor greater than a known value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Probability(u32);

impl Probability {
    /// What every numerator is divided by.
    pub const DENOMINATOR: u32 = 1 << 31;
    /// Zero.
    pub const NEVER: Self = Self(0);
    /// One half.
    pub const EVEN: Self = Self(Self::DENOMINATOR / 2);
    /// One.
    pub const ALWAYS: Self = Self(Self::DENOMINATOR);
    /// The absence of an estimate.
    pub const UNKNOWN: Self = Self(u32::MAX);

    /// `numerator / denominator`, rounded to the nearest step and capped at one.
    /// A denominator of zero, as from a branch that never ran, gives the unknown.
    pub const fn ratio(numerator: u64, denominator: u64) -> Self {
        if denominator == 0 {
            Self::UNKNOWN
        } else if numerator >= denominator {
            Self::ALWAYS
        } else {
            let denominator = denominator as u128;
            Self(((numerator as u128 * ONE as u128 + denominator / 2) / denominator) as u32)
        }
    }

    /// The step nearest to `value`. NaN gives the unknown.
    pub fn from_f64(value: f64) -> Self {
        if value.is_nan() {
            return Self::UNKNOWN;
        }
        Self((value.clamp(0.0, 1.0) * ONE as f64).round() as u32)
    }

    /// The exact value. The unknown gives NaN; see [`or`](Self::or).
    pub fn to_f64(self) -> f64 {
        self.numerator().map_or(f64::NAN, |numerator| f64::from(numerator) / ONE as f64)
    }

    /// Whether this is [`UNKNOWN`](Self::UNKNOWN).
    pub const fn is_unknown(self) -> bool {
        self.0 == Self::UNKNOWN.0
    }

    /// The numerator over [`DENOMINATOR`](Self::DENOMINATOR), if known.
    pub const fn numerator(self) -> Option<u32> {
        if self.is_unknown() { None } else { Some(self.0) }
    }

    /// This probability if it is known, otherwise `estimate`.
    #[must_use]
    pub const fn or(self, estimate: Self) -> Self {
        if self.is_unknown() { estimate } else { self }
    }

    /// The probability of the opposite event.
    #[must_use]
    pub const fn complement(self) -> Self {
        if self.is_unknown() { self } else { Self(Self::DENOMINATOR - self.0) }
    }

    /// `count` times this probability, rounded down; `None` for the unknown.
    pub fn scale(self, count: u64) -> Option<u64> {
        let product = u128::from(count) * u128::from(self.numerator()?);
        Some((product / u128::from(ONE)) as u64)
    }

    /// `count` divided by this probability, rounded down and saturating; `None` for the unknown.
    /// A count of zero stays zero, even under [`NEVER`](Self::NEVER).
    pub fn scale_by_inverse(self, count: u64) -> Option<u64> {
        let dividend = u128::from(count) * u128::from(ONE);
        Some(match dividend.checked_div(self.numerator()?.into()) {
            Some(quotient) => u64::try_from(quotient).unwrap_or(u64::MAX),
            None if count == 0 => 0,
            None => u64::MAX,
        })
    }

    /// Makes `list` a distribution.
    ///
    /// Unknowns get equal shares of what the known entries leave, or zero if they leave nothing.
    /// A list of zeros becomes uniform. Equal shares are rounded down; any other list is rescaled
    /// to a sum of exactly one, and its zeros stay zero.
    pub fn normalize(list: &mut [Self]) {
        let known_sum: u64 = list.iter().filter_map(|p| p.numerator()).map(u64::from).sum();
        let unknowns = list.iter().filter(|p| p.is_unknown()).count() as u64;
        if let Some(share) = ONE.saturating_sub(known_sum).checked_div(unknowns) {
            list.iter_mut().for_each(|p| *p = p.or(Self(share as u32)));
            if known_sum <= ONE {
                return;
            }
        }
        if known_sum == 0 {
            list.fill(Self::ALWAYS / list.len() as u64);
            return;
        }
        // Rounding the running total, rather than each entry, keeps errors from adding up.
        let mut running_sum = 0;
        let mut handed_out = Self::NEVER;
        for entry in list {
            running_sum += u64::from(entry.0);
            let due = Self::ratio(running_sum, known_sum);
            *entry = due - handed_out;
            handed_out = due;
        }
    }

    /// Applies `operation` to the numerator and caps the result at one.
    fn map(self, operation: impl FnOnce(u64) -> Option<u64>) -> Self {
        let result = self.numerator().map(u64::from).and_then(operation);
        result.map_or(Self::UNKNOWN, |numerator| Self(numerator.min(ONE) as u32))
    }

    fn combine(self, other: Self, operation: impl FnOnce(u64, u64) -> u64) -> Self {
        self.map(|left| Some(operation(left, other.numerator()?.into())))
    }
}

/// The sum, saturating at one.
impl Add for Probability {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, u64::add)
    }
}

/// The difference, saturating at zero.
impl Sub for Probability {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }
}

/// The product, rounded to the nearest step.
impl Mul for Probability {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.combine(other, |left, right| (left * right + ONE / 2) / ONE)
    }
}

/// A multiple, saturating at one.
impl Mul<u64> for Probability {
    type Output = Self;

    fn mul(self, factor: u64) -> Self {
        self.map(|numerator| Some(numerator.saturating_mul(factor)))
    }
}

/// One of `parts` equal shares, rounded down. Zero parts give the unknown.
impl Div<u64> for Probability {
    type Output = Self;

    fn div(self, parts: u64) -> Self {
        self.map(|numerator| numerator.checked_div(parts))
    }
}

impl PartialOrd for Probability {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (self.is_unknown() == other.is_unknown()).then(|| self.0.cmp(&other.0))
    }
}

/// A percentage with two decimals, unless the format asks for another precision; `?%` if unknown.
impl fmt::Display for Probability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_unknown() {
            return f.write_str("?%");
        }
        write!(f, "{:.*}%", f.precision().unwrap_or(2), self.to_f64() * 100.0)
    }
}

impl fmt::Debug for Probability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Eight decimals tell any two steps apart.
        write!(f, "{self:.8}")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Probability as P;

    const ONE: u128 = 1 << 31;

    fn wide(probability: P) -> u128 {
        probability.numerator().expect("a known probability").into()
    }

    fn known() -> impl Strategy<Value = P> {
        prop_oneof![0..=2u32, 0..=P::DENOMINATOR, P::DENOMINATOR - 2..=P::DENOMINATOR].prop_map(P)
    }

    /// Integers of every magnitude, and the largest.
    fn integer() -> impl Strategy<Value = u64> {
        prop_oneof![
            9 => (any::<u64>(), 0..64).prop_map(|(bits, shift)| bits >> shift),
            1 => Just(u64::MAX),
        ]
    }

    fn normalized<const N: usize>(mut list: [P; N]) -> [P; N] {
        P::normalize(&mut list);
        list
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(31),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_ratio_is_within_half_a_step(a in integer(), b in integer()) {
            let (part, whole) = (a.min(b), a.max(b).max(1));
            let error = (wide(P::ratio(part, whole)) * u128::from(whole))
                .abs_diff(u128::from(part) * ONE);
            prop_assert!(2 * error <= u128::from(whole));
        }

        #[test]
        fn arithmetic_agrees_with_wide_integers(p in known(), q in known(), n in integer()) {
            prop_assert_eq!(wide(p.complement()), ONE - wide(p));
            prop_assert_eq!(wide(p + q), (wide(p) + wide(q)).min(ONE));
            prop_assert_eq!(wide(p - q), wide(p).saturating_sub(wide(q)));
            prop_assert!(2 * (wide(p * q) * ONE).abs_diff(wide(p) * wide(q)) <= ONE);
            prop_assert_eq!(wide(p * n), (wide(p) * u128::from(n)).min(ONE));
            prop_assert_eq!((p / n).numerator().map(u128::from), wide(p).checked_div(n.into()));
            prop_assert_eq!(p.partial_cmp(&q), Some(wide(p).cmp(&wide(q))));
            prop_assert_eq!(P::from_f64(p.to_f64()), p);
        }

        #[test]
        fn scaling_is_the_exact_floor(p in known(), count in integer()) {
            let scaled = u128::from(p.scale(count).unwrap());
            prop_assert!((scaled * ONE..(scaled + 1) * ONE).contains(&(u128::from(count) * wide(p))));

            let inverse = p.scale_by_inverse(count).unwrap();
            let floor = u128::from(inverse) * wide(p);
            let exact = u128::from(count) * ONE;
            prop_assert!(floor <= exact);
            prop_assert!(exact < floor + wide(p) || inverse == u64::MAX || count == 0);
        }

        #[test]
        fn rescaling_keeps_proportions(before in prop::collection::vec(known(), 1..20)) {
            let sum: u128 = before.iter().copied().map(wide).sum();
            prop_assume!(sum > 0);
            let mut after = before.clone();
            P::normalize(&mut after);
            prop_assert_eq!(after.iter().copied().map(wide).sum::<u128>(), ONE);
            for (old, new) in before.into_iter().zip(after) {
                prop_assert!((wide(new) * sum).abs_diff(wide(old) * ONE) < sum);
            }
        }
    }

    #[test]
    fn unknowns_share_what_is_left() {
        let quarter = P::ratio(1, 4);
        assert_eq!(normalized([P::UNKNOWN, P::EVEN, P::UNKNOWN]), [quarter, P::EVEN, quarter]);
        assert_eq!(normalized([P::NEVER, P::UNKNOWN]), [P::NEVER, P::ALWAYS]);
        assert_eq!(normalized([P::ALWAYS, P::UNKNOWN]), [P::ALWAYS, P::NEVER]);
        assert_eq!(normalized([P::ALWAYS, P::UNKNOWN, P::ALWAYS]), [P::EVEN, P::NEVER, P::EVEN]);
    }

    #[test]
    fn zeros_become_uniform() {
        assert_eq!(normalized([P::NEVER; 4]), [P::ratio(1, 4); 4]);
        assert_eq!(normalized([]), []);
    }

    #[test]
    fn the_unknown_takes_no_part_in_arithmetic() {
        let unknown = P::UNKNOWN;
        for (p, q) in [(unknown, P::NEVER), (P::ALWAYS, unknown)] {
            assert_eq!([p + q, p - q, p * q], [unknown; 3]);
            assert_eq!(p.partial_cmp(&q), None);
        }
        assert_eq!([unknown.complement(), unknown * 2, unknown / 2], [unknown; 3]);
        assert_eq!([unknown.scale(1), unknown.scale_by_inverse(1)], [None; 2]);
        assert_eq!(P::from_f64(unknown.to_f64()), unknown);
        assert_eq!(P::ratio(0, 0), unknown);
    }

    #[test]
    fn values_out_of_range_saturate() {
        assert_eq!([P::ratio(3, 2), P::from_f64(f64::INFINITY)], [P::ALWAYS; 2]);
        assert_eq!(P::from_f64(-0.5), P::NEVER);
        assert_eq!(P::NEVER.scale_by_inverse(1), Some(u64::MAX));
        assert_eq!(P::NEVER.scale_by_inverse(0), Some(0));
    }

    #[test]
    fn prints_as_a_percentage() {
        let text = format!("{} {:.0} {}", P::ratio(1, 3), P::ALWAYS, P::UNKNOWN);
        assert_eq!(text, "33.33% 100% ?%");
    }
}
