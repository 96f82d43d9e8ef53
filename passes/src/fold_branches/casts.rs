//! Decides casts and null checks from the types that references are known to have.

use sealift_ir::{Class, Graph, NodeId, Op, Relation, Stamp};

use super::{Fact, Facts};
use crate::declared::declared_type;

/// A condition that tests the type of a reference.
#[derive(Clone, Copy)]
pub(super) struct Cast {
    reference: NodeId,
    class: Class,
    admits_null: bool,
    /// The condition's value when the reference passes.
    on_success: bool,
}

impl Cast {
    pub(super) fn of(graph: &Graph, condition: NodeId) -> Option<Self> {
        let compared_with_zero = |node| match (graph.op(node), graph.inputs(node)) {
            (Op::Compare(Relation::Eq), &[value, zero]) if graph.as_const(zero) == Some(0) => {
                Some(value)
            }
            _ => None,
        };
        let test = compared_with_zero(condition).unwrap_or(condition);
        let (instance_test, null) = match (graph.op(test), graph.inputs(test)) {
            (Op::Or, &[left, right]) => (left, Some(compared_with_zero(right)?)),
            _ => (test, None),
        };
        let Op::IsInstance(class) = graph.op(instance_test) else { return None };
        let [reference] = graph.operands(instance_test);
        let cast =
            Self { reference, class, admits_null: null.is_some(), on_success: test == condition };
        null.is_none_or(|null| null == reference).then_some(cast)
    }
}

impl Facts<'_> {
    pub(super) fn cast_truth(&self, cast: Cast) -> Option<bool> {
        let module = self.subject.optimizer.module;
        let known = module.type_numbers(self.class(cast.reference)?);
        let wanted = module.type_numbers(cast.class);
        // Without a type of its own in this module, a class says nothing by its numbers.
        let is_abstract = |class| !matches!(class, Class::Defined(_));
        let passes = match self.class(cast.reference)? {
            class if class == cast.class => true,
            class if is_abstract(class) => return None,
            _ if wanted.contains(&known.start) => true,
            _ if self.is_exact(cast.reference) || !known.contains(&wanted.start) => false,
            _ if is_abstract(cast.class) => false,
            _ => return None,
        };
        let is_null_alike = passes == cast.admits_null || !self.stamp(cast.reference).contains(0);
        is_null_alike.then_some(passes == cast.on_success)
    }

    pub(super) fn learn_cast(&mut self, cast: Cast, holds: bool) {
        if holds != cast.on_success {
            return;
        }
        let Cast { reference, class, admits_null, .. } = cast;
        let module = self.subject.optimizer.module;
        let is_narrower = |known| match class {
            Class::Defined(ty) => module.is_subtype(ty, known),
            _ => false,
        };
        if self.class(reference).is_none_or(is_narrower) {
            self.set((reference, Graph::START), Fact::Class(class));
        }
        if let Some(stamp) = self.stamp(reference).intersection(addresses(admits_null)) {
            self.set((reference, reference), Fact::Stamp(stamp));
        }
    }

    /// What the declared type of a reference says about its bits.
    pub(super) fn declared_stamp(&self, reference: NodeId) -> Stamp {
        let own = self.graph.stamp(reference);
        let declared = declared_type(self.graph, self.subject, reference)
            .filter(|_| self.class(reference).is_some());
        declared.and_then(|ty| own.intersection(addresses(ty.is_nullable()))).unwrap_or(own)
    }

    /// A class that the reference is in, unless it is null.
    fn class(&self, reference: NodeId) -> Option<Class> {
        let module = self.subject.optimizer.module;
        match (self.known.get(&(reference, Graph::START)), self.graph.op(reference)) {
            (_, Op::NewStruct(ty)) => Some(Class::Defined(ty)),
            (_, Op::NewArray(element) | Op::NewFixedArray(element, _)) => {
                Some(Class::Defined(element.ty))
            }
            (Some(&Fact::Class(class)), _) => Some(class),
            _ => module.class(declared_type(self.graph, self.subject, reference)?.heap_type()),
        }
    }

    fn is_exact(&self, reference: NodeId) -> bool {
        matches!(
            self.graph.op(reference),
            Op::NewStruct(_) | Op::NewArray(_) | Op::NewFixedArray(..)
        )
    }
}

fn addresses(or_null: bool) -> Stamp {
    if or_null { Stamp::ADDRESS.union(Stamp::constant(0)) } else { Stamp::ADDRESS }
}
