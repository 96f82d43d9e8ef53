//! Expressions for one element of a loop, each of which exists once.

use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use sealift_ir::{Access, Graph, NodeId, Op, Sign, Stamp, Traits, Type};
use smallvec::SmallVec;

use super::idioms;
use super::streams::{Place, Streams};
use crate::loops::evolution::Affine;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct TermId(u32);
entity_impl!(TermId);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Term {
    /// A value of the graph that is the same for all elements.
    Steady(NodeId),
    /// What a stream holds, extended.
    Load(Place, Sign),
    /// An integer whose step is from one element to the next.
    Induction(Affine),
    /// A phi of the header that may turn out to be a reduction.
    Accumulator(NodeId),
    /// A floating operation of the graph, on scalars.
    Op(Op, SmallVec<[TermId; 3]>),
}

pub(super) struct Facts {
    pub term: Term,
    pub ty: Type,
    pub stamp: Stamp,
    pub is_steady: bool,
}

#[derive(Default)]
pub(super) struct Terms {
    facts: PrimaryMap<TermId, Facts>,
    ids: FxHashMap<(Term, Type), TermId>,
    moved: FxHashMap<(TermId, i64), TermId>,
}

impl std::ops::Index<TermId> for Terms {
    type Output = Facts;

    fn index(&self, id: TermId) -> &Facts {
        &self.facts[id]
    }
}

impl Terms {
    pub fn intern(&mut self, term: Term, ty: Type, stamp: Stamp) -> TermId {
        *self.ids.entry((term, ty)).or_insert_with_key(|(term, _)| {
            let is_steady = match term {
                Term::Op(_, inputs) => inputs.iter().all(|&input| self.facts[input].is_steady),
                _ => matches!(term, Term::Steady(_)),
            };
            self.facts.push(Facts { term: term.clone(), ty, stamp, is_steady })
        })
    }

    pub fn steady(&mut self, graph: &Graph, value: NodeId) -> TermId {
        match graph.as_const(value) {
            Some(bits) => self.constant(graph.ty(value), bits),
            None => self.intern(Term::Steady(value), graph.ty(value), graph.stamp(value)),
        }
    }

    pub fn constant(&mut self, ty: Type, bits: i64) -> TermId {
        self.exactly(Op::Const(ty.wrap(bits)), ty, &[])
    }

    pub fn load(&mut self, place: Place, access: Access, ty: Type) -> TermId {
        let stamp = Stamp::of(Op::Load(access), ty, |_| Stamp::ANY);
        self.intern(Term::Load(place, access.sign), ty, stamp)
    }

    /// An operation, or the idiom that it completes.
    pub fn op(&mut self, op: Op, ty: Type, inputs: &[TermId]) -> TermId {
        idioms::rewrite(self, op, ty, inputs).unwrap_or_else(|| self.exactly(op, ty, inputs))
    }

    /// An operation whose value has the type of its left operand.
    pub fn binary(&mut self, op: Op, left: TermId, right: TermId) -> TermId {
        self.op(op, self[left].ty, &[left, right])
    }

    fn exactly(&mut self, op: Op, ty: Type, inputs: &[TermId]) -> TermId {
        let mut inputs = SmallVec::from_slice(inputs);
        if op.class().traits.contains(Traits::COMMUTATIVE) {
            let is_const = |input| matches!(self.parts(input), Some((Op::Const(_), _)));
            inputs.sort_by_key(|&input| (self[input].is_steady, is_const(input), input));
        }
        let stamp = idioms::stamp(self, op, ty, &inputs)
            .unwrap_or_else(|| Stamp::of(op, ty, |index| self[inputs[index]].stamp));
        self.intern(Term::Op(op, inputs), ty, stamp)
    }

    /// An operation and its inputs. Of those that commute, steady ones come last.
    pub fn parts(&self, id: TermId) -> Option<(Op, &[TermId])> {
        match &self[id].term {
            Term::Op(op, inputs) => Some((*op, inputs)),
            _ => None,
        }
    }

    /// The inputs of a term that is the binary operation `op`.
    pub fn operands(&self, id: TermId, op: Op) -> Option<[TermId; 2]> {
        self.parts(id).filter(|parts| parts.0 == op)?.1.try_into().ok()
    }

    pub fn as_const(&self, id: TermId) -> Option<i64> {
        self[id].stamp.as_const()
    }

    /// Whether an integer is the extension of this many of its low bits.
    pub fn fits(&self, id: TermId, bits: u32, sign: Sign) -> bool {
        let (min, max) = range(bits, sign);
        bits >= self[id].ty.bits() || self[id].stamp.is_within(min, max)
    }

    /// The term whose value is the one that `id` has this many elements later.
    pub fn moved(&mut self, streams: &Streams, id: TermId, elements: i64) -> TermId {
        let Facts { ty, stamp, is_steady, .. } = self[id];
        if is_steady || elements == 0 {
            return id;
        }
        if let Some(&moved) = self.moved.get(&(id, elements)) {
            return moved;
        }
        let moved = match self[id].term.clone() {
            Term::Steady(_) | Term::Accumulator(_) => id,
            Term::Load(place, sign) => {
                self.intern(Term::Load(streams.moved(place, elements), sign), ty, stamp)
            }
            Term::Induction(Affine { start, step }) => {
                let start = start.plus(elements, &step, ty);
                self.intern(Term::Induction(Affine { start, step }), ty, stamp)
            }
            Term::Op(op, mut inputs) => {
                inputs.iter_mut().for_each(|input| *input = self.moved(streams, *input, elements));
                self.exactly(op, ty, &inputs)
            }
        };
        self.moved.insert((id, elements), moved);
        moved
    }

    /// The terms that `roots` consist of, each once.
    pub fn within(&self, roots: impl IntoIterator<Item = TermId>) -> Vec<TermId> {
        let (mut pending, mut found) = (Vec::from_iter(roots), EntitySet::new());
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                pending.extend(self.parts(id).map_or(&[][..], |parts| parts.1));
            }
        }
        found.iter().collect()
    }
}

/// The least and the greatest integer of this many bits, as far as an `i64` holds them.
pub(super) fn range(bits: u32, sign: Sign) -> (i64, i64) {
    match sign {
        Sign::Signed => (i64::MIN >> (64 - bits), i64::MAX >> (64 - bits)),
        Sign::Unsigned => (0, i64::MAX >> 63_u32.saturating_sub(bits)),
    }
}
