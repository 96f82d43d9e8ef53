//! Chooses the lanes in which each term is computed.
//!
//! A user asks for a term's low bits in lanes of some width. Operations that only carry upward
//! pass that demand on; the others work in the narrowest lanes that hold their inputs exactly.
//! No lane is narrower than the narrowest access, so all vectors are full.

mod conditions;
mod operations;
mod partials;

use rustc_hash::FxHashMap;
use sealift_ir::Sign::{Signed, Unsigned};
use sealift_ir::{Op, Sign, Type};

use super::kernel::Kernel;
use super::recipe::{Recipe, Step, StepId, Vectors, integer_lanes};
use super::streams::Streams;
use super::terms::{Term, TermId, Terms};

/// The kernel's vector operations, unless it needs one that does not exist.
pub(super) fn recipe(kernel: &Kernel, streams: &Streams) -> Option<Recipe> {
    let terms = &kernel.terms;
    let is_comparison = |id| matches!(terms.parts(id), Some((Op::Compare(_), _)));
    let computed = kernel.used_terms().into_iter().filter(|&id| !terms[id].is_steady);
    let reduced = kernel.reductions().map(|reduction| reduction.seed);
    let typed = computed.filter(|&id| !is_comparison(id)).chain(reduced);
    let accessed = streams.all.iter().map(|stream| u32::from(stream.bytes) * 8);
    let floor = accessed.chain(typed.map(|id| terms[id].ty.bits())).min()?;

    let (scalars, vectors, masks, homes) = Default::default();
    let recipe = Recipe::new(128 / floor);
    let mut lanes = Lanes { terms, streams, floor, recipe, scalars, vectors, masks, homes };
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

struct Lanes<'a> {
    terms: &'a Terms,
    streams: &'a Streams,
    /// The width of the narrowest lanes.
    floor: u32,
    recipe: Recipe,
    scalars: FxHashMap<TermId, StepId>,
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
    fn fit(&self, ids: &[TermId], bits: u32) -> Option<Sign> {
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
        if let Some(&scalar) = self.scalars.get(&id) {
            return Some(scalar);
        }
        let terms = self.terms;
        let step = match &terms[id].term {
            &Term::Steady(value) => Step::Steady(value),
            Term::Op(op, inputs) => {
                Step::Op(*op, inputs.iter().map(|&it| self.scalar(it)).collect::<Option<_>>()?)
            }
            _ => return None,
        };
        let scalar = self.recipe.add(step, terms[id].ty);
        self.scalars.insert(id, scalar);
        Some(scalar)
    }

    /// The low bits of a term.
    fn vectors(&mut self, id: TermId, bits: u32) -> Option<Vectors> {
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
    fn apply(&mut self, op: Op, ty: Type, inputs: &[TermId], bits: u32) -> Option<Vectors> {
        let inputs = inputs.iter().map(|&it| self.vectors(it, bits)).collect::<Option<Vec<_>>>()?;
        Some(self.recipe.each(op, ty, &Vec::from_iter(&inputs)))
    }
}
