//! What is known about an integer: its range and its known bits.

mod transfer;

use crate::{Relation, Type};

/// A set of integers, bounded by a signed range and by bits that are known.
///
/// An `i32` is described by its sign extension to 64 bits, so most operations need no width.
/// Values other than integers have [`Stamp::ANY`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    min: i64,
    max: i64,
    must_be_set: i64,
    may_be_set: i64,
}

impl Stamp {
    /// Nothing is known.
    pub const ANY: Self = Self { min: i64::MIN, max: i64::MAX, must_be_set: 0, may_be_set: -1 };

    /// A reference to an object or a function.
    pub const ADDRESS: Self = Self { min: 1, max: i64::MAX, must_be_set: 0, may_be_set: i64::MAX };

    /// Every value of a type.
    pub fn any(ty: Type) -> Self {
        match ty {
            Type::I32 => Self { min: i32::MIN.into(), max: i32::MAX.into(), ..Self::ANY },
            _ => Self::ANY,
        }
    }

    /// Exactly one value.
    pub fn constant(value: i64) -> Self {
        Self { min: value, max: value, must_be_set: value, may_be_set: value }
    }

    /// The values from `min` to `max`, which must not be less.
    pub fn range(min: i64, max: i64) -> Self {
        // All values share the bits above the highest one in which the bounds differ.
        let varying = u64::MAX.checked_shr((min ^ max).leading_zeros()).unwrap_or(0) as i64;
        Self { min, max, must_be_set: min & !varying, may_be_set: min | varying }
    }

    /// The values of `ty` with these known bits, of which only those within its width count.
    fn bits(ty: Type, must_be_set: i64, may_be_set: i64) -> Self {
        let (must_be_set, may_be_set) = (ty.wrap(must_be_set), ty.wrap(may_be_set));
        let unknown_sign = (must_be_set ^ may_be_set) & Self::any(ty).min;
        let (min, max) = (must_be_set | unknown_sign, may_be_set & !unknown_sign);
        Self { min, max, must_be_set, may_be_set }
    }

    /// The least value, as signed.
    pub fn min(self) -> i64 {
        self.min
    }

    /// The greatest value, as signed.
    pub fn max(self) -> i64 {
        self.max
    }

    /// The bits that are set in every value.
    pub fn must_be_set(self) -> i64 {
        self.must_be_set
    }

    /// The bits that are set in some value.
    pub fn may_be_set(self) -> i64 {
        self.may_be_set
    }

    /// The least and greatest value as unsigned, still sign-extended, which keeps their order.
    pub fn unsigned_bounds(self) -> (u64, u64) {
        if (self.min < 0) == (self.max < 0) {
            (self.min as u64, self.max as u64)
        } else {
            (self.must_be_set as u64, self.may_be_set as u64)
        }
    }

    /// The value, if there is only one.
    pub fn as_const(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    /// Whether `value` may be one of the values.
    pub fn contains(self, value: i64) -> bool {
        (self.min..=self.max).contains(&value)
            && value & self.must_be_set == self.must_be_set
            && value & !self.may_be_set == 0
    }

    /// Whether every value is from `min` to `max`.
    pub fn is_within(self, min: i64, max: i64) -> bool {
        min <= self.min && self.max <= max
    }

    /// Whether the values, as conditions, are all true or all false.
    pub fn truth(self) -> Option<bool> {
        if self.contains(0) { self.as_const().map(|_| false) } else { Some(true) }
    }

    /// A stamp with the values of both.
    pub fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            must_be_set: self.must_be_set & other.must_be_set,
            may_be_set: self.may_be_set | other.may_be_set,
        }
    }

    /// A stamp with the values that are in both, unless there are clearly none.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let both = Self {
            min: self.min.max(other.min),
            max: self.max.min(other.max),
            must_be_set: self.must_be_set | other.must_be_set,
            may_be_set: self.may_be_set & other.may_be_set,
        };
        (both.min <= both.max && both.must_be_set & !both.may_be_set == 0).then_some(both)
    }

    /// Whether `relation` holds between all values of the two stamps, or between none.
    pub fn decide(self, relation: Relation, other: Self) -> Option<bool> {
        fn less<T: Ord>((min, max): (T, T), (other_min, other_max): (T, T)) -> Option<bool> {
            if max < other_min { Some(true) } else { (min >= other_max).then_some(false) }
        }
        match relation {
            Relation::Eq if self.intersection(other).is_none() => Some(false),
            Relation::Eq => self.as_const().and(other.as_const()).map(|_| true),
            Relation::Lt => less((self.min, self.max), (other.min, other.max)),
            Relation::LtU => less(self.unsigned_bounds(), other.unsigned_bounds()),
            Relation::Gt | Relation::GtU => other.decide(relation.mirrored(), self),
            _ => self.decide(relation.negated(), other).map(|holds| !holds),
        }
    }

    /// The values that stand in `relation` to some value of `other`, unless there are none.
    pub fn given(self, relation: Relation, other: Self) -> Option<Self> {
        let (min, max) = match relation {
            Relation::Eq => return self.intersection(other),
            Relation::Ne if other.as_const() == Some(self.min) => {
                (self.min.checked_add(1)?, self.max)
            }
            Relation::Ne if other.as_const() == Some(self.max) => (self.min, self.max - 1),
            Relation::Lt => (self.min, other.max.checked_sub(1)?),
            Relation::Le => (self.min, other.max),
            Relation::Gt => (other.min.checked_add(1)?, self.max),
            Relation::Ge => (other.min, self.max),
            Relation::LtU if other.min >= 0 => (0, other.max - 1),
            Relation::LeU if other.min >= 0 => (0, other.max),
            Relation::GtU if self.min >= 0 && other.min >= 0 => {
                (other.min.checked_add(1)?, self.max)
            }
            Relation::GeU if self.min >= 0 && other.min >= 0 => (other.min, self.max),
            _ => return Some(self),
        };
        (min <= max).then(|| Self::range(min, max))?.intersection(self)
    }
}
