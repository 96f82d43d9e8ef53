//! Makes floating values: folded if a rule applies, and otherwise one node for each content.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Graph, NodeId, Op, Relation, Traits, Type};
use crate::{Stamp, fold};

impl Graph {
    /// The value of a floating operation on `inputs`.
    pub fn value(&mut self, op: Op, ty: Type, inputs: &[NodeId]) -> NodeId {
        debug_assert!(op.class().is_value_numbered());
        if self.folds
            && op.class().traits.contains(Traits::CANONICALIZABLE)
            && let Some(simpler) = fold::rewrite(self, op, ty, inputs)
        {
            return simpler;
        }
        let hash = content_hash(op, ty, inputs);
        if let Some(&node) = self.interned.find(hash, |&node| self.is(node, op, ty, inputs)) {
            self.add_origin(node, self.cursor);
            return node;
        }
        let stamp = Stamp::of(op, ty, |index| self.stamps[inputs[index]]);
        if let Some(bits) = stamp.as_const().filter(|_| self.folds && !inputs.is_empty()) {
            return self.constant(ty, bits);
        }
        let node = self.allocate_with_stamp(op, ty, inputs, stamp);
        self.add_origin(node, self.cursor);
        self.reserve_interned(1);
        self.interned.insert_unique(hash, node, |_| unreachable!("there is room"));
        node
    }

    /// The scalar with these bits, or the vector with them in its low half and their sign above.
    pub fn constant(&mut self, ty: Type, bits: i64) -> NodeId {
        if ty.is_vector() {
            self.value(Op::VectorConst(i128::from(bits).to_le_bytes()), Type::V128, &[])
        } else {
            self.value(Op::Const(ty.wrap(bits)), ty, &[])
        }
    }

    /// An operation whose value has the type of its left operand.
    pub fn binary(&mut self, op: Op, left: NodeId, right: NodeId) -> NodeId {
        self.value(op, self.ty(left), &[left, right])
    }

    /// An operation on an integer and a constant of the same type.
    pub fn binary_const(&mut self, op: Op, left: NodeId, right: i64) -> NodeId {
        let right = self.constant(self.ty(left), right);
        self.binary(op, left, right)
    }

    /// A comparison of two scalars.
    pub fn compare(&mut self, relation: Relation, left: NodeId, right: NodeId) -> NodeId {
        self.value(Op::Compare(relation), Type::I32, &[left, right])
    }

    /// A comparison of an integer with a constant.
    pub fn compare_const(&mut self, relation: Relation, left: NodeId, right: i64) -> NodeId {
        let right = self.constant(self.ty(left), right);
        self.compare(relation, left, right)
    }

    /// A condition that holds exactly when `condition` does not.
    pub fn negate(&mut self, condition: NodeId) -> NodeId {
        self.compare_const(Relation::Eq, condition, 0)
    }

    /// The fixed nodes, some perhaps deleted, after which the program computed a floating value.
    /// They do not tie it down, but the producer's choices are usually good ones for the scheduler.
    pub fn origins(&self, value: NodeId) -> &[NodeId] {
        self.nodes[value].attached.as_slice(&self.lists)
    }

    fn add_origin(&mut self, value: NodeId, origin: NodeId) {
        if !self.inputs(value).is_empty() && self.origins(value).last() != Some(&origin) {
            self.nodes[value].attached.push(origin, &mut self.lists);
        }
    }

    fn is(&self, node: NodeId, op: Op, ty: Type, inputs: &[NodeId]) -> bool {
        self.op(node) == op
            && self.ty(node) == ty
            && match self.inputs(node) {
                &[left, right] if commutes(op) => {
                    inputs == [left, right] || inputs == [right, left]
                }
                own => own == inputs,
            }
    }

    pub(super) fn reserve_interned(&mut self, additional: usize) {
        let Self { interned, nodes, lists, .. } = self;
        interned.reserve(additional, |&node| {
            let node = &nodes[node];
            content_hash(node.op, node.ty, node.inputs.as_slice(lists))
        });
    }
}

fn commutes(op: Op) -> bool {
    op.class().traits.contains(Traits::COMMUTATIVE)
}

/// Commutative operands are hashed in a fixed order but stay in the producer's, which tends to
/// put first the one whose register can be overwritten.
fn content_hash(op: Op, ty: Type, inputs: &[NodeId]) -> u64 {
    match *inputs {
        [left, right] if right < left && commutes(op) => content_hash(op, ty, &[right, left]),
        _ => FxBuildHasher.hash_one((op, ty, inputs)),
    }
}
