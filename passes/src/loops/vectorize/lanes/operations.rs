//! The vector form of each operation, in lanes of a given width.

use sealift_ir::Sign::{Signed, Unsigned};
use sealift_ir::{Op, Traits, Type};

use super::Lanes;
use crate::loops::vectorize::recipe::{Vectors, integer_lanes, word_shuffle};
use crate::loops::vectorize::terms::{TermId, range};

impl Lanes<'_> {
    pub(super) fn operation(
        &mut self,
        id: TermId,
        op: Op,
        inputs: &[TermId],
        bits: u32,
    ) -> Option<Vectors> {
        let (terms, ty) = (self.terms, self.lanes(id, bits));
        let keeps_all = |mask| terms.as_const(mask).is_some_and(|it| it.trailing_ones() >= bits);
        match (op, inputs) {
            (Op::Select, &[x, y, condition]) => self.select(ty, x, y, condition, bits),
            (Op::Wrap | Op::Extend(_), &[x]) => self.vectors(x, bits),
            (Op::And, &[x, mask]) if keeps_all(mask) => self.vectors(x, bits),
            (Op::SignExtend(from), &[x]) if bits <= from.into() => self.vectors(x, bits),
            (Op::SignExtend(from), &[x]) => {
                let count = Op::Const((bits - u32::from(from)).into());
                let (x, count) = (self.vectors(x, bits)?, self.recipe.op(count, Type::I32, &[]));
                let high = self.recipe.shift(Op::Shl, ty, &x, count);
                Some(self.recipe.shift(Op::Shr(Signed), ty, &high, count))
            }
            (Op::Shr(_), &[x, count]) if let Some(pair) = self.averaged(x, count, bits) => {
                self.apply(Op::Average, ty, &pair, bits)
            }
            (Op::Shl | Op::Shr(_), &[x, count]) => self.shift(id, op, x, count, bits),
            (Op::Mul, _) if bits == 8 => self.truncated(id, 16, bits),
            (Op::Min(sign) | Op::Max(sign), _) => {
                let width = self.common_width(inputs);
                if width > bits {
                    return self.saturated(id, bits).or_else(|| self.truncated(id, width, bits));
                }
                let pick = if op == Op::Min(sign) { Op::Min } else { Op::Max };
                self.apply(pick(self.order(inputs, bits, sign)), ty, inputs, bits)
            }
            (Op::Abs, &[x]) if !terms.fits(x, bits, Signed) => self.truncated(id, 2 * bits, bits),
            _ if op.class().traits.contains(Traits::LANEWISE) => self.apply(op, ty, inputs, bits),
            _ if bits < terms[id].ty.bits() => self.truncated(id, terms[id].ty.bits(), bits),
            (_, &[x]) => self.conversion(op, ty, x),
            _ => None,
        }
    }

    /// The `a` and `b` of `sum >> count`, if that is `(a + b + 1) >> 1` and lanes hold them.
    fn averaged(&self, sum: TermId, count: TermId, bits: u32) -> Option<[TermId; 2]> {
        let terms = self.terms;
        let [x, y] = terms.operands(sum, Op::Add).filter(|_| terms.as_const(count) == Some(1))?;
        [(x, y), (y, x)].into_iter().find_map(|(inner, outer)| {
            let [a, b] = terms.operands(inner, Op::Add)?;
            let (pair, one) =
                if terms[outer].is_steady { ([a, b], outer) } else { ([a, outer], b) };
            let are_narrow = bits <= 16 && self.fit(&pair, bits) == Some(Unsigned);
            (are_narrow && terms.as_const(one) == Some(1)).then_some(pair)
        })
    }

    fn shift(&mut self, id: TermId, op: Op, x: TermId, by: TermId, bits: u32) -> Option<Vectors> {
        let (terms, full) = (self.terms, self.terms[id].ty.bits());
        let Some(count) = terms.as_const(by).map(|count| count as u32 % full) else {
            let (count, x) = (self.scalar(by)?, self.vectors(x, full)?);
            let wide = self.recipe.shift(op, integer_lanes(full), &x, count);
            return Some(self.recipe.truncate(wide, full, bits, self.fit(&[id], bits)));
        };
        let mut width = bits.max((count + 1).next_power_of_two());
        let (op, fit) = loop {
            let fits = |sign| terms.fits(x, width, sign);
            match op {
                Op::Shl => break (op, self.fit(&[id], bits)),
                _ if width == full => break (op, self.fit(&[id], bits)),
                _ if fits(Unsigned) => break (Op::Shr(Unsigned), self.fit(&[id], bits)),
                Op::Shr(Signed) if fits(Signed) && width > 8 => break (op, self.fit(&[id], bits)),
                // The bits that are wanted are all there, with zeros shifted in above them.
                _ if width >= bits + count => {
                    break (Op::Shr(Unsigned), (width == bits + count).then_some(Unsigned));
                }
                _ => width *= 2,
            }
        };
        let count = self.recipe.op(Op::Const(count.into()), Type::I32, &[]);
        let x = self.vectors(x, width)?;
        let wide = self.recipe.shift(op, integer_lanes(width), &x, count);
        Some(self.recipe.truncate(wide, width, bits, fit))
    }

    /// A term that clamps another to the range of lanes of this width.
    fn saturated(&mut self, id: TermId, bits: u32) -> Option<Vectors> {
        let (terms, ty) = (self.terms, integer_lanes(bits));
        let sign = self.fit(&[id], bits).filter(|_| bits <= 16)?;
        let (min, max) = range(bits, sign);
        let mut x = id;
        while let Some((op, &[inner, limit])) = terms.parts(x) {
            match (op, terms.as_const(limit)) {
                (Op::Max(Signed), Some(limit)) if limit == min => x = inner,
                (Op::Min(order), Some(limit))
                    if limit == max && (order == Signed || terms[inner].stamp.min() >= 0) =>
                {
                    x = inner;
                }
                _ => break,
            }
        }
        let all_fit = |inputs: &[TermId]| inputs.iter().all(|&it| terms.fits(it, bits, sign));
        match terms.parts(x) {
            _ if x == id => None,
            Some((Op::Add, pair)) if all_fit(pair) => {
                self.apply(Op::AddSaturating(sign), ty, pair, bits)
            }
            Some((Op::Sub, pair)) if all_fit(pair) => {
                self.apply(Op::SubSaturating(sign), ty, pair, bits)
            }
            _ => {
                let width = [2 * bits, 32].into_iter().find(|&it| terms.fits(x, it, Signed))?;
                let wide = self.vectors(x, width)?;
                let wide = self.recipe.truncate(wide, width, 2 * bits, Some(Signed));
                Some(self.recipe.truncate(wide, 2 * bits, bits, Some(sign)))
            }
        }
    }

    fn conversion(&mut self, op: Op, ty: Type, x: TermId) -> Option<Vectors> {
        let from = self.terms[x].ty;
        let op = match op {
            Op::Convert(_) if self.terms[x].stamp.min() >= 0 => Op::Convert(Signed),
            Op::TruncateSaturating(sign, _) => Op::TruncateSaturating(sign, self.lanes(x, 0)),
            op => op,
        };
        let vectors = self.vectors(x, from.bits())?;
        let recipe = &mut self.recipe;
        Some(match (op, from, ty) {
            (Op::Reinterpret, ..) => vectors,
            (Op::Convert(_), Type::I32, Type::F32x4)
            | (Op::TruncateSaturating(..), Type::F32, Type::I32x4) => {
                recipe.each(op, ty, &[&vectors])
            }
            (Op::Convert(_), Type::I32, _) | (Op::Promote, ..) => {
                let high =
                    recipe.each(word_shuffle([2, 3, 2, 3]), Type::V128, &[&vectors, &vectors]);
                let halves = vectors.into_iter().zip(high).flat_map(<[_; 2]>::from).collect();
                recipe.each(op, ty, &[&halves])
            }
            (Op::TruncateSaturating(..), _, Type::I32x4) | (Op::Demote, ..) => {
                let halves = recipe.each(op, ty, &[&vectors]);
                recipe.pairs(word_shuffle([0, 1, 4, 5]), Type::V128, &halves)
            }
            _ => return None,
        })
    }
}
