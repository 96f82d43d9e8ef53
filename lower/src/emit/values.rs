//! Keeps the Cranelift value of each node, and gives it in the form that a user wants.

use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, Value, types};
use cranelift_entity::packed_option::PackedOption;
use sealift_ir::{NodeId, Type};

use super::slots::Tenant;
use super::{Emitter, clif_type, uses};

/// The Cranelift values that stand for one node.
#[derive(Clone, Copy, Default)]
pub(super) struct Forms {
    pub plain: PackedOption<Value>,
    /// An `i32` extended with zeros, if it is [wanted so](uses::Uses::is_widened).
    wide: PackedOption<Value>,
}

impl Emitter<'_> {
    /// Records a node's value. For an `i32` that may also be its extension with zeros.
    pub(super) fn define(&mut self, node: NodeId, value: Value) {
        if self.slots.holds(Tenant::Value(node)) {
            return self.store_slot(Tenant::Value(node), self.graph.ty(node), value);
        }
        let is_wide = self.type_of(value) == types::I64;
        let (plain, wide) = match self.graph.ty(node) {
            Type::I32 if is_wide => (self.builder.ins().ireduce(types::I32, value), Some(value)),
            Type::I32 if self.uses.is_widened(node) => {
                let wide = self.builder.ins().uextend(types::I64, value);
                // Where extending takes a move, using only its result keeps it to one register.
                match uses::clears_upper_half(self.graph.op(node)) {
                    true => (value, Some(wide)),
                    false => (self.builder.ins().ireduce(types::I32, wide), Some(wide)),
                }
            }
            Type::Ref if self.may_move(node) => (self.track(node, value), None),
            _ => (value, None),
        };
        self.forms[node] = Forms { plain: plain.into(), wide: wide.into() };
    }

    /// A node's value, in whichever lanes it was made.
    pub(super) fn value(&mut self, node: NodeId) -> Value {
        match self.untracked.bits(node).or(self.forms[node].plain.expand()) {
            Some(value) => value,
            None if self.slots.holds(Tenant::Value(node)) => {
                self.load_slot(Tenant::Value(node), self.graph.ty(node))
            }
            None => self.floating(node),
        }
    }

    /// A node's value with the lanes of `ty`, if it is a vector.
    pub(super) fn value_as(&mut self, node: NodeId, ty: Type) -> Value {
        let value = self.value(node);
        if self.graph.ty(node).is_vector() { self.cast(value, clif_type(ty)) } else { value }
    }

    /// A node's value as calls, phis and globals hold it.
    pub(super) fn stored_value(&mut self, node: NodeId) -> Value {
        self.value_as(node, Type::V128)
    }

    /// An integer extended with zeros to 64 bits.
    pub(super) fn wide_value(&mut self, node: NodeId) -> Value {
        match (self.forms[node].wide.expand(), self.graph.as_const(node)) {
            _ if self.graph.ty(node) == Type::I64 => self.value(node),
            (Some(wide), _) => wide,
            (None, Some(value)) => self.builder.ins().iconst(types::I64, i64::from(value as u32)),
            (None, None) => {
                let value = self.value(node);
                self.builder.ins().uextend(types::I64, value)
            }
        }
    }

    pub(super) fn cast(&mut self, value: Value, ty: ir::Type) -> Value {
        if self.type_of(value) == ty {
            return value;
        }
        let little_endian = MemFlagsData::new().with_endianness(ir::Endianness::Little);
        self.builder.ins().bitcast(ty, little_endian, value)
    }

    pub(super) fn type_of(&self, value: Value) -> ir::Type {
        self.builder.func.dfg.value_type(value)
    }
}
