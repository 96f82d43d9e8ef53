//! The vector operations that handle a number of elements at once.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use sealift_ir::{Half, NodeId, Op, Sign, Type};
use smallvec::SmallVec;

use super::streams::Place;
use super::terms::{TermId, range};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct StepId(u32);
entity_impl!(StepId);

/// The vectors that hold one lane for each element, in the order of the elements' addresses.
pub(super) type Vectors = SmallVec<[StepId; 4]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// A scalar of the graph.
    Steady(NodeId),
    /// One of the vectors of a stream's elements, by number.
    Load(Place, u32),
    /// One of the vectors of an induction term, by number.
    Induction(TermId, u32),
    Op(Op, SmallVec<[StepId; 3]>),
}

/// One input of a reduction, gathered in a vector of its own.
pub(super) struct Partial {
    pub op: Op,
    pub lanes: Type,
    /// How a lane extends to the reduction's type.
    pub sign: Sign,
    pub value: StepId,
}

#[derive(Default)]
pub(super) struct Recipe {
    /// How many elements the recipe handles.
    pub elements: u32,
    /// Each step comes after its inputs, with its type and whether it is the same in all rounds.
    pub steps: PrimaryMap<StepId, (Step, Type, bool)>,
    pub stores: Vec<(Place, Vectors)>,
    /// In the order of the kernel's reductions and their inputs.
    pub partials: Vec<Partial>,
    ids: FxHashMap<(Step, Type), StepId>,
}

/// The vector type with integer lanes of this width.
pub(super) fn integer_lanes(bits: u32) -> Type {
    match bits {
        8 => Type::I8x16,
        16 => Type::I16x8,
        32 => Type::I32x4,
        _ => Type::I64x2,
    }
}

/// The vector whose lanes of type `ty` hold `lane(0)`, `lane(1)` and so on.
pub(super) fn vector_constant(ty: Type, lane: impl Fn(i64) -> i64) -> Op {
    let bytes = ty.bits() as usize / 8;
    Op::VectorConst(std::array::from_fn(|at| lane((at / bytes) as i64).to_le_bytes()[at % bytes]))
}

/// The shuffle that takes these lanes of 32 bits from two vectors.
pub(super) fn word_shuffle(words: [u8; 4]) -> Op {
    Op::Shuffle(std::array::from_fn(|at| words[at / 4] * 4 + at as u8 % 4))
}

impl Recipe {
    pub fn new(elements: u32) -> Self {
        Self { elements, ..Self::default() }
    }

    pub fn add(&mut self, step: Step, ty: Type) -> StepId {
        *self.ids.entry((step, ty)).or_insert_with_key(|(step, _)| {
            let is_steady = match step {
                Step::Op(_, inputs) => inputs.iter().all(|&input| self.steps[input].2),
                _ => matches!(step, Step::Steady(_)),
            };
            self.steps.push((step.clone(), ty, is_steady))
        })
    }

    pub fn op(&mut self, op: Op, ty: Type, inputs: &[StepId]) -> StepId {
        self.add(Step::Op(op, inputs.into()), ty)
    }

    /// The same vector for all elements.
    pub fn repeat(&self, vector: StepId) -> Vectors {
        Vectors::from_elem(vector, self.count(self.steps[vector].1) as usize)
    }

    /// How many vectors of type `ty` the elements fill.
    pub fn count(&self, ty: Type) -> u32 {
        self.elements * ty.bits() / 128
    }

    pub fn constant(&mut self, ty: Type, bits: i64) -> Vectors {
        let vector = self.op(vector_constant(ty, |_| bits), ty, &[]);
        self.repeat(vector)
    }

    /// An operation on the corresponding vectors of each input.
    pub fn each(&mut self, op: Op, ty: Type, inputs: &[&Vectors]) -> Vectors {
        let step = |index| Step::Op(op, inputs.iter().map(|input| input[index]).collect());
        (0..inputs[0].len()).map(|index| self.add(step(index), ty)).collect()
    }

    pub fn shift(&mut self, op: Op, ty: Type, vectors: &Vectors, count: StepId) -> Vectors {
        vectors.iter().map(|&vector| self.op(op, ty, &[vector, count])).collect()
    }

    /// An operation on each two neighbouring vectors.
    pub fn pairs(&mut self, op: Op, ty: Type, vectors: &Vectors) -> Vectors {
        vectors.chunks(2).map(|pair| self.op(op, ty, pair)).collect()
    }

    /// Extends lanes of `from` bits to `to` bits.
    pub fn extend(&mut self, mut vectors: Vectors, from: u32, to: u32, sign: Sign) -> Vectors {
        for bits in (from.ilog2()..to.ilog2()).map(|log| 2 << log) {
            let halves =
                vectors.iter().flat_map(|&vector| [(vector, Half::Low), (vector, Half::High)]);
            let widen =
                |(vector, half)| self.op(Op::Widen(half, sign), integer_lanes(bits), &[vector]);
            vectors = halves.map(widen).collect();
        }
        vectors
    }

    /// Cuts lanes of `from` bits down to `to` bits, in which they may be known to fit.
    pub fn truncate(
        &mut self,
        mut vectors: Vectors,
        from: u32,
        to: u32,
        mut fit: Option<Sign>,
    ) -> Vectors {
        for bits in (to.ilog2()..from.ilog2()).rev().map(|log| 1 << log) {
            if bits == 32 {
                vectors = self.pairs(word_shuffle([0, 2, 4, 6]), Type::V128, &vectors);
                continue;
            }
            // Narrowing saturates.
            if fit.is_none() {
                let wide = integer_lanes(2 * bits);
                let mask = self.constant(wide, range(to, Sign::Unsigned).1);
                vectors = self.each(Op::And, wide, &[&vectors, &mask]);
            }
            let narrow = Op::Narrow(*fit.get_or_insert(Sign::Unsigned));
            vectors = self.pairs(narrow, integer_lanes(bits), &vectors);
        }
        vectors
    }

    /// The estimated number of machine instructions in the loop.
    pub fn size(&self) -> u32 {
        let size = |(step, ty, is_steady): &(Step, Type, bool)| match *step {
            _ if *is_steady => 0,
            Step::Op(op, _) => operation_size(op, *ty),
            _ => 1,
        };
        let stores: usize = self.stores.iter().map(|store| store.1.len()).sum();
        self.steps.values().map(size).sum::<u32>() + (stores + self.partials.len()) as u32
    }
}

/// What the node table says, except for lanes that some target has no instruction for.
fn operation_size(op: Op, ty: Type) -> u32 {
    match (op, ty) {
        (Op::Mul, Type::I64x2) | (Op::Convert(Sign::Unsigned), _) => 8,
        (Op::Shr(Sign::Signed) | Op::Min(_) | Op::Max(_) | Op::Abs, Type::I64x2) => 4,
        (Op::Shl | Op::Shr(_), Type::I8x16) => 2,
        (Op::Shuffle(_) | Op::BitSelect, _) => 1,
        _ => op.class().size.into(),
    }
}
