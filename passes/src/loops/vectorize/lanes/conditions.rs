//! Conditions, as masks of lanes.

use sealift_ir::Sign::{Signed, Unsigned};
use sealift_ir::{Op, Relation, Type};

use super::Lanes;
use crate::loops::vectorize::recipe::{Vectors, integer_lanes};
use crate::loops::vectorize::terms::TermId;

impl Lanes<'_> {
    /// `condition ? x : y`
    pub(super) fn select(
        &mut self,
        ty: Type,
        mut x: TermId,
        mut y: TermId,
        condition: TermId,
        bits: u32,
    ) -> Option<Vectors> {
        let terms = self.terms;
        let mask = match terms.parts(condition) {
            Some((Op::Compare(relation), pair))
                if terms[pair[0]].ty.is_integer() && !terms[condition].is_steady =>
            {
                let mut relation = self.relation(relation, pair);
                // These take a complement on x86-64, which swapping the sides saves.
                if matches!(relation, Relation::Ne | Relation::LtU | Relation::GtU) {
                    (relation, x, y) = (relation.negated(), y, x);
                }
                self.compare(relation, pair, bits)?
            }
            _ => self.mask(condition, bits)?,
        };
        let (if_set, if_clear) = (self.vectors(x, bits)?, self.vectors(y, bits)?);
        Some(match (terms.as_const(x), terms.as_const(y)) {
            (Some(-1), _) => self.recipe.each(Op::Or, ty, &[&if_clear, &mask]),
            (_, Some(0)) => self.recipe.each(Op::And, ty, &[&if_set, &mask]),
            _ => self.recipe.each(Op::BitSelect, ty, &[&if_set, &if_clear, &mask]),
        })
    }

    /// All ones in the lanes where a condition holds, and otherwise zero.
    pub(super) fn mask(&mut self, id: TermId, bits: u32) -> Option<Vectors> {
        if let Some(mask) = self.masks.get(&(id, bits)) {
            return Some(mask.clone());
        }
        let (terms, ty) = (self.terms, integer_lanes(bits));
        let is_boolean = |&id: &TermId| terms.fits(id, 1, Unsigned);
        let mask = match terms.parts(id) {
            _ if terms[id].is_steady => {
                let [ones, zero] = [-1, 0].map(|it| self.recipe.op(Op::Const(it), ty.lane(), &[]));
                let condition = self.scalar(id)?;
                let lane = self.recipe.op(Op::Select, ty.lane(), &[ones, zero, condition]);
                let vector = self.recipe.op(Op::Splat, ty, &[lane]);
                self.recipe.repeat(vector)
            }
            Some((op @ (Op::And | Op::Or | Op::Xor), &[x, y])) if [x, y].iter().all(is_boolean) => {
                let (x, y) = (self.mask(x, bits)?, self.mask(y, bits)?);
                self.recipe.each(op, ty, &[&x, &y])
            }
            Some((Op::Compare(relation), pair)) => {
                let relation = self.relation(relation, pair);
                self.compare(relation, pair, bits)?
            }
            _ => {
                let width = self.home(id);
                let lanes = integer_lanes(width);
                let (x, zero) = (self.vectors(id, width)?, self.recipe.constant(lanes, 0));
                let mask = self.recipe.each(Op::CompareLanes(Relation::Ne), lanes, &[&x, &zero]);
                self.resize_mask(mask, width, bits)
            }
        };
        self.masks.insert((id, bits), mask.clone());
        Some(mask)
    }

    /// The relation between the lanes that hold `pair` exactly.
    fn relation(&mut self, relation: Relation, pair: &[TermId]) -> Relation {
        let width = self.common_width(pair);
        if self.order(pair, width, Signed) == Signed { relation } else { relation.unsigned() }
    }

    fn compare(&mut self, relation: Relation, pair: &[TermId], bits: u32) -> Option<Vectors> {
        let width = self.common_width(pair);
        let mask =
            self.apply(Op::CompareLanes(relation), self.lanes(pair[0], width), pair, width)?;
        Some(self.resize_mask(mask, width, bits))
    }

    fn resize_mask(&mut self, mask: Vectors, from: u32, to: u32) -> Vectors {
        let mask = self.recipe.extend(mask, from, to, Signed);
        self.recipe.truncate(mask, from, to, Some(Signed))
    }
}
