//! Sums of multiples of values, in wrapping arithmetic.

use sealift_ir::{Graph, NodeId, Type};
use smallvec::{SmallVec, smallvec};

/// `constant + factor * value + ...`. An `i64` value in an `i32` sum stands for its low half.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Linear {
    /// Values in ascending order, with factors other than zero.
    pub terms: SmallVec<[(NodeId, i64); 2]>,
    pub constant: i64,
}

impl Linear {
    pub fn constant(constant: i64) -> Self {
        Self { terms: SmallVec::new(), constant }
    }

    pub fn value(value: NodeId) -> Self {
        Self { terms: smallvec![(value, 1)], constant: 0 }
    }

    pub fn as_const(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + factor * other` in the width of `ty`.
    pub fn plus(mut self, factor: i64, other: &Self, ty: Type) -> Self {
        let add = |sum: i64, addend: i64| ty.wrap(sum.wrapping_add(addend.wrapping_mul(factor)));
        self.constant = add(self.constant, other.constant);
        for &(value, addend) in &other.terms {
            match self.terms.binary_search_by_key(&value, |term| term.0) {
                Ok(index) => self.terms[index].1 = add(self.terms[index].1, addend),
                Err(index) => self.terms.insert(index, (value, add(0, addend))),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }

    /// The sum that gives this one when multiplied by the positive `divisor`, if all parts divide.
    pub fn divided(&self, divisor: i64) -> Option<Self> {
        let divide = |part: i64| (part % divisor == 0).then_some(part / divisor);
        let terms = self.terms.iter().map(|&(value, factor)| Some((value, divide(factor)?)));
        Some(Self { terms: terms.collect::<Option<_>>()?, constant: divide(self.constant)? })
    }

    /// The greatest value that the sum could have if it did not wrap.
    pub fn greatest(&self, graph: &Graph) -> i64 {
        self.terms.iter().fold(self.constant, |sum, &(value, factor)| {
            let stamp = graph.stamp(value);
            let extreme = if factor > 0 { stamp.max() } else { stamp.min() };
            sum.saturating_add(extreme.saturating_mul(factor))
        })
    }
}
