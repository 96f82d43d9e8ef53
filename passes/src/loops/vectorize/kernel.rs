//! What a loop does to one element.
//!
//! A body that the producer unrolled does the same to several elements in a row. Its copies are
//! recognized by content: moved back to the first element, each must be the very same term.

use rustc_hash::FxHashMap;
use sealift_ir::{Graph, NodeId, Op, Role, Stamp};

use super::reductions::Reduction;
use super::streams::{Member, Place};
use super::terms::{Term, TermId, Terms};
use super::trace::Trace;
use crate::Reason;
use crate::loops::evolution::{Affine, Evolution};
use crate::loops::linear::Linear;

/// For how many iterations a loaded value may be handed on from phi to phi.
const MAX_AGE: u32 = 4;

/// What a phi of the header is for.
pub(super) enum Variable {
    /// It grows by this much in each iteration.
    Induction(Linear),
    /// It holds what a load read some iterations ago, which is still there to be read again.
    Carried {
        load: NodeId,
        place: Place,
        age: u32,
    },
    Reduction(Reduction),
}

pub(super) struct Store {
    pub place: Place,
    pub value: TermId,
}

pub(super) struct Kernel {
    pub terms: Terms,
    pub stores: Vec<Store>,
    /// In the order of the header's phis.
    pub variables: Vec<Variable>,
}

impl Kernel {
    pub fn new(
        graph: &Graph,
        evolution: &mut Evolution<'_>,
        trace: &mut Trace,
    ) -> Result<Self, Reason> {
        if trace.streams.all.is_empty() {
            return Err(Reason::NoStreams);
        }
        let phis = graph.pinned(evolution.body.begin);
        let (terms, translated) = Default::default();
        let mut reader = Reader { graph, evolution, trace, terms, translated };
        let variables = phis.iter().map(|&phi| reader.variable(phi)).collect::<Option<_>>();
        let variables = variables.ok_or(Reason::CarriedValue)?;
        let stores = reader.stores().ok_or(Reason::UnevenStores)?;
        Ok(Self { terms: reader.terms, stores, variables })
    }

    pub fn reductions(&self) -> impl Iterator<Item = &Reduction> {
        self.variables.iter().filter_map(|variable| match variable {
            Variable::Reduction(reduction) => Some(reduction),
            _ => None,
        })
    }

    /// Whether the loop does nothing but move elements.
    pub fn only_copies(&self) -> bool {
        self.used_terms().iter().all(|&id| matches!(self.terms[id].term, Term::Load(..)))
            && self.reductions().next().is_none()
    }

    /// All terms that the stores and reductions need.
    pub fn used_terms(&self) -> Vec<TermId> {
        let reduced = self.reductions().flat_map(|reduction| reduction.inputs.iter().copied());
        self.terms.within(self.stores.iter().map(|store| store.value).chain(reduced))
    }
}

struct Reader<'a, 'b> {
    graph: &'a Graph,
    evolution: &'a mut Evolution<'b>,
    trace: &'a mut Trace,
    terms: Terms,
    translated: FxHashMap<NodeId, TermId>,
}

impl Reader<'_, '_> {
    fn variable(&mut self, phi: NodeId) -> Option<Variable> {
        if let Some(step) = self.evolution.step(self.graph, phi) {
            return Some(Variable::Induction(step));
        }
        if let Some((load, place, age)) = self.source(phi) {
            return Some(Variable::Carried { load, place, age });
        }
        let next = self.term(self.evolution.body.next_value(self.graph, phi)?)?;
        Reduction::new(&mut self.terms, &self.trace.streams, phi, next).map(Variable::Reduction)
    }

    /// The moving load that `value` comes from, where it read, and how many iterations ago.
    fn source(&mut self, mut value: NodeId) -> Option<(NodeId, Place, u32)> {
        for age in 0..=MAX_AGE {
            match self.evolution.body.next_value(self.graph, value) {
                Some(next) => value = next,
                None => return Some((value, self.trace.streams.look_back(value, age)?, age)),
            }
        }
        None
    }

    fn stores(&mut self) -> Option<Vec<Store>> {
        let streams = &self.trace.streams;
        let (copies, direction) = (streams.copies as usize, streams.direction);
        let mut members: Vec<_> =
            streams.members.iter().copied().filter(|it| it.is_store).collect();
        members.sort_by_key(|it| (it.place.stream, direction * it.place.displacement));
        let store = |row: &[Member]| (row.len() == copies).then(|| self.store(row))?;
        members.chunks(copies).map(store).collect()
    }

    /// The store of which `row` holds the copies.
    fn store(&mut self, row: &[Member]) -> Option<Store> {
        let mut first = None;
        for (copy, member) in (0..).zip(row) {
            let value = self.term(self.graph.inputs(member.node)[1])?;
            let value = self.terms.moved(&self.trace.streams, value, -copy);
            let store = (self.trace.streams.moved(member.place, -copy), value);
            if *first.get_or_insert(store) != store {
                return None;
            }
        }
        first.map(|(place, value)| Store { place, value })
    }

    fn term(&mut self, value: NodeId) -> Option<TermId> {
        if let Some(&term) = self.translated.get(&value) {
            return Some(term);
        }
        let term = self.translate(value)?;
        self.translated.insert(value, term);
        Some(term)
    }

    fn translate(&mut self, value: NodeId) -> Option<TermId> {
        let (graph, ty) = (self.graph, self.graph.ty(value));
        if ty.is_vector() {
            return None;
        }
        if let Some(steady) = self.evolution.steady(graph, value) {
            return Some(self.terms.steady(graph, steady));
        }
        if let Some(Affine { start, step }) = self.evolution.affine(graph, value) {
            let step = step.divided(self.trace.streams.copies.into())?;
            let term = Term::Induction(Affine { start, step });
            return Some(self.terms.intern(term, ty, Stamp::any(ty)));
        }
        let choice = self.trace.choices.get(&value).copied();
        let (op, inputs) = match &choice {
            Some(inputs) => (Op::Select, &inputs[..]),
            None if graph.role(value) == Role::Floating => (graph.op(value), graph.inputs(value)),
            None => {
                let source = self.source(value).map(|(load, place, _)| (graph.op(load), place));
                return Some(match source {
                    Some((Op::Load(access), place)) => self.terms.load(place, access, ty),
                    _ => self.terms.intern(Term::Accumulator(value), ty, Stamp::any(ty)),
                });
            }
        };
        let inputs = inputs.iter().map(|&input| self.term(input)).collect::<Option<Vec<_>>>()?;
        Some(self.terms.op(op, ty, &inputs))
    }
}
