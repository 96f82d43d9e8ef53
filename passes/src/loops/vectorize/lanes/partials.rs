//! The inputs of reductions, which may be combined in any order and so in narrow lanes.

use sealift_ir::Sign::{Signed, Unsigned};
use sealift_ir::{Op, Type};

use super::Lanes;
use crate::loops::vectorize::recipe::{Partial, integer_lanes};
use crate::loops::vectorize::terms::TermId;

impl Lanes<'_> {
    /// Combines the elements' values of `input` into one vector.
    pub(super) fn partial(&mut self, op: Op, input: TermId) -> Option<Partial> {
        let (terms, full) = (self.terms, self.terms[input].ty.bits());
        let mut bits = self.common_width(&[input]);
        let mut sign = self.fit(&[input], bits)?;
        let are_short = |pair: &[TermId; 2]| pair.iter().all(|&it| terms.fits(it, 16, Signed));
        let factors = terms.operands(input, Op::Mul).filter(are_short);
        let mut vectors = match factors {
            Some(pair) if op == Op::Add && full == 32 && self.floor <= 16 => {
                bits = full;
                self.apply(Op::Dot, Type::I32x4, &pair, 16)?
            }
            _ => self.vectors(input, bits)?,
        };
        while op == Op::Add && bits < full {
            vectors = match bits {
                32 => self.recipe.extend(vectors, bits, full, sign),
                _ => self.recipe.each(Op::AddPairs(sign), integer_lanes(2 * bits), &[&vectors]),
            };
            // The sum of two lanes leaves the sign bit free.
            (bits, sign) = (2 * bits, Signed);
        }
        let op = match op {
            Op::Min(_) if sign == Unsigned && bits < full => Op::Min(Unsigned),
            Op::Max(_) if sign == Unsigned && bits < full => Op::Max(Unsigned),
            op => op,
        };
        let lanes = integer_lanes(bits);
        while vectors.len() > 1 {
            vectors = self.recipe.pairs(op, lanes, &vectors);
        }
        Some(Partial { op, lanes, sign, value: vectors[0] })
    }
}
