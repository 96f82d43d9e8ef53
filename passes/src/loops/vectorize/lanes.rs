//! Chooses the lanes in which each term is computed.
//!
//! A user asks for a term's low bits in lanes of some width. Operations that only carry upward
//! pass that demand on; the others work in the narrowest lanes that hold their inputs exactly.
//! No lane is narrower than the narrowest access, so all vectors are full.

use rustc_hash::FxHashMap;
use sealift_ir::Sign::{Signed, Unsigned};
use sealift_ir::{Op, Relation, Sign, Traits, Type};

use super::kernel::Kernel;
use super::recipe::{Partial, Recipe, Step, StepId, Vectors, integer_lanes, word_shuffle};
use super::streams::Streams;
use super::terms::{Term, TermId, Terms, range};

/// The kernel's vector operations, unless it needs one that does not exist.
pub(super) fn recipe(kernel: &Kernel, streams: &Streams) -> Option<Recipe> {
    let terms = &kernel.terms;
    let is_comparison = |id| matches!(terms.parts(id), Some((Op::Compare(_), _)));
    let computed = kernel.used_terms().into_iter().filter(|&id| !terms[id].is_steady);
    let reduced = kernel.reductions().map(|reduction| reduction.seed);
    let typed = computed.filter(|&id| !is_comparison(id)).chain(reduced);
    let accessed = streams.all.iter().map(|stream| u32::from(stream.bytes) * 8);
    let floor = accessed.chain(typed.map(|id| terms[id].ty.bits())).min()?;

    let (vectors, masks, homes) = Default::default();
    let recipe = Recipe::new(128 / floor);
    let mut lanes = Lanes { terms, streams, floor, recipe, vectors, masks, homes };
    for store in &kernel.stores {
        let bits = u32::from(streams.all[store.place.stream].bytes) * 8;
        let vectors = lanes.vectors(store.value, bits)?;
        lanes.recipe.stores.push((store.place, vectors));
    }
    for reduction in kernel.reductions() {
        for &input in &reduction.inputs {
            let partial = lanes.partial(reduction.op, input)?;
            lanes.recipe.partials.push(partial);
        }
    }
    Some(lanes.recipe)
}

pub(super) struct Lanes<'a> {
    pub terms: &'a Terms,
    streams: &'a Streams,
    /// The width of the narrowest lanes.
    floor: u32,
    pub recipe: Recipe,
    vectors: FxHashMap<(TermId, u32), Vectors>,
    masks: FxHashMap<(TermId, u32), Vectors>,
    homes: FxHashMap<TermId, u32>,
}

impl Lanes<'_> {
    /// The vector type for the low bits of a term.
    fn lanes(&self, id: TermId, bits: u32) -> Type {
        match self.terms[id].ty {
            Type::F32 => Type::F32x4,
            Type::F64 => Type::F64x2,
            _ => integer_lanes(bits),
        }
    }

    /// How all of `ids` extend from this many bits, if they do so alike.
    pub fn fit(&self, ids: &[TermId], bits: u32) -> Option<Sign> {
        let holds = |&sign: &Sign| ids.iter().all(|&id| self.terms.fits(id, bits, sign));
        [Unsigned, Signed].into_iter().find(holds)
    }

    /// The narrowest lanes that hold all of `ids` exactly and need no truncating for it.
    fn common_width(&mut self, ids: &[TermId]) -> u32 {
        let mut bits = self.widest_home(ids);
        while self.fit(ids, bits).is_none() {
            bits *= 2;
        }
        bits
    }

    fn widest_home(&mut self, ids: &[TermId]) -> u32 {
        ids.iter().fold(self.floor, |widest, &id| widest.max(self.home(id)))
    }

    /// The width beyond which it is better to extend a term than to compute it in wider lanes.
    fn home(&mut self, id: TermId) -> u32 {
        let (terms, full) = (self.terms, self.terms[id].ty.bits());
        if let Some(&home) = self.homes.get(&id) {
            return home;
        }
        let mut home = match (&terms[id].term, terms.parts(id)) {
            _ if terms[id].ty.is_float() => return full,
            _ if terms[id].is_steady => return self.floor,
            (Term::Load(place, _), _) => u32::from(self.streams.all[place.stream].bytes) * 8,
            (_, Some((Op::Compare(_), _))) => return self.floor,
            (_, Some((op, inputs))) => {
                let values = if op == Op::Select { &inputs[..2] } else { inputs };
                self.widest_home(values).min(full)
            }
            _ => full,
        };
        while self.fit(&[id], home).is_none() {
            home *= 2;
        }
        self.homes.insert(id, home);
        home
    }

    /// The sign with which lanes that hold `ids` exactly are ordered as `sign` orders the values.
    fn order(&self, ids: &[TermId], bits: u32, sign: Sign) -> Sign {
        if ids.iter().all(|&id| self.terms.fits(id, bits, Signed)) { sign } else { Unsigned }
    }

    fn scalar(&mut self, id: TermId) -> Option<StepId> {
        let terms = self.terms;
        let step = match &terms[id].term {
            &Term::Steady(value) => Step::Steady(value),
            Term::Op(op, inputs) => {
                Step::Op(*op, inputs.iter().map(|&it| self.scalar(it)).collect::<Option<_>>()?)
            }
            _ => return None,
        };
        Some(self.recipe.add(step, terms[id].ty))
    }

    /// The low bits of a term.
    pub fn vectors(&mut self, id: TermId, bits: u32) -> Option<Vectors> {
        if let Some(vectors) = self.vectors.get(&(id, bits)) {
            return Some(vectors.clone());
        }
        let vectors = self.compute(id, bits)?;
        self.vectors.insert((id, bits), vectors.clone());
        Some(vectors)
    }

    fn compute(&mut self, id: TermId, bits: u32) -> Option<Vectors> {
        let (terms, ty, home) = (self.terms, self.lanes(id, bits), self.home(id));
        let numbers = 0..self.recipe.count(ty);
        Some(match terms[id].term {
            Term::Op(Op::Const(value), _) => self.recipe.constant(ty, value),
            _ if terms[id].is_steady => {
                let mut scalar = self.scalar(id)?;
                if terms[id].ty == Type::I64 && bits < 64 {
                    scalar = self.recipe.op(Op::Wrap, Type::I32, &[scalar]);
                }
                let vector = self.recipe.op(Op::Splat, ty, &[scalar]);
                self.recipe.repeat(vector)
            }
            Term::Op(Op::Compare(_), _) => {
                let (mask, one) = (self.mask(id, bits)?, self.recipe.constant(ty, 1));
                self.recipe.each(Op::And, ty, &[&mask, &one])
            }
            _ if bits > home => {
                let (narrow, sign) = (self.vectors(id, home)?, self.fit(&[id], home)?);
                self.recipe.extend(narrow, home, bits, sign)
            }
            Term::Load(..) if bits < home => self.truncated(id, home, bits)?,
            Term::Load(place, _) => {
                numbers.map(|number| self.recipe.add(Step::Load(place, number), ty)).collect()
            }
            // Their first vector takes a multiplication.
            Term::Induction(_) if bits == 8 => self.truncated(id, 16, bits)?,
            Term::Induction(_) => {
                numbers.map(|number| self.recipe.add(Step::Induction(id, number), ty)).collect()
            }
            Term::Op(op, ref inputs) => self.operation(id, op, inputs, bits)?,
            Term::Steady(_) | Term::Accumulator(_) => return None,
        })
    }

    fn truncated(&mut self, id: TermId, from: u32, to: u32) -> Option<Vectors> {
        let wide = match self.terms.parts(id) {
            Some((op, inputs)) => self.operation(id, op, inputs, from)?,
            None => self.vectors(id, from)?,
        };
        Some(self.recipe.truncate(wide, from, to, self.fit(&[id], to)))
    }

    /// `op` on the low bits of `inputs`.
    pub fn apply(&mut self, op: Op, ty: Type, inputs: &[TermId], bits: u32) -> Option<Vectors> {
        let inputs = inputs.iter().map(|&it| self.vectors(it, bits)).collect::<Option<Vec<_>>>()?;
        Some(self.recipe.each(op, ty, &Vec::from_iter(&inputs)))
    }

    fn operation(&mut self, id: TermId, op: Op, inputs: &[TermId], bits: u32) -> Option<Vectors> {
        let (terms, ty) = (self.terms, self.lanes(id, bits));
        let keeps_all = |mask| terms.as_const(mask).is_some_and(|it| it.trailing_ones() >= bits);
        match (op, inputs) {
            (Op::Select, &[x, y, condition]) => {
                let (x, y) = (self.vectors(x, bits)?, self.vectors(y, bits)?);
                let mask = self.mask(condition, bits)?;
                Some(self.recipe.each(Op::BitSelect, ty, &[&x, &y, &mask]))
            }
            (Op::Wrap | Op::Extend(_), &[x]) => self.vectors(x, bits),
            (Op::And, &[x, mask]) if keeps_all(mask) => self.vectors(x, bits),
            (Op::SignExtend(from), &[x]) if bits <= from.into() => self.vectors(x, bits),
            (Op::SignExtend(from), &[x]) => {
                let count = Op::Const((bits - u32::from(from)).into());
                let (x, count) = (self.vectors(x, bits)?, self.recipe.op(count, Type::I32, &[]));
                let high = self.recipe.shift(Op::Shl, ty, &x, count);
                Some(self.recipe.shift(Op::Shr(Signed), ty, &high, count))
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

    /// All ones in the lanes where a condition holds, and otherwise zero.
    fn mask(&mut self, id: TermId, bits: u32) -> Option<Vectors> {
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
                let width = self.common_width(pair);
                let is_signed = self.order(pair, width, Signed) == Signed;
                let relation = if is_signed { relation } else { relation.unsigned() };
                let lanes = self.lanes(pair[0], width);
                let mask = self.apply(Op::CompareLanes(relation), lanes, pair, width)?;
                self.resize_mask(mask, width, bits)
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

    fn resize_mask(&mut self, mask: Vectors, from: u32, to: u32) -> Vectors {
        let mask = self.recipe.extend(mask, from, to, Signed);
        self.recipe.truncate(mask, from, to, Some(Signed))
    }

    /// Combines the elements' values of `input` into one vector.
    fn partial(&mut self, op: Op, input: TermId) -> Option<Partial> {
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
