//! Emits accesses to linear memories, globals and the runtime's data.

use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, Value, types};
use sealift_ir::{Access, NodeId, Op, Sign, Type};

use super::slots::Tenant;
use super::{Emitter, clif_type};
use crate::POINTER;

/// Guest accesses may be unaligned, and the guard pages make them trap.
const GUEST: MemFlagsData = MemFlagsData::new().with_endianness(ir::Endianness::Little);
/// The runtime's data is always there, but the values in a stored frame are not aligned.
pub(super) const TRUSTED: MemFlagsData = MemFlagsData::new().with_notrap();

/// Some bytes in the host's memory.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub address: Value,
    pub offset: i32,
    pub bytes: u8,
    pub flags: MemFlagsData,
}

impl Emitter<'_> {
    pub(super) fn starts_at_context(&self, memory: u32) -> bool {
        memory == 0 && !self.environment.module.memories[0].imported
    }

    /// Bases never change, so they are read once; a spilled one costs what reading it again would.
    pub(super) fn load_memory_bases(&mut self) {
        for memory in std::mem::take(&mut self.uses.memories) {
            if !self.starts_at_context(memory) && !self.slots.holds(Tenant::Context) {
                let base = self.memory_base(memory);
                self.memory_bases.insert(memory, base);
            }
        }
    }

    pub(super) fn memory_base(&mut self, memory: u32) -> Value {
        if self.starts_at_context(memory) {
            return self.context();
        }
        self.memory_bases.get(&memory).copied().unwrap_or_else(|| {
            let (context, field) = self.context_field(self.environment.layout.memory_base(memory));
            self.builder.ins().load(POINTER, TRUSTED, context, field)
        })
    }

    pub(super) fn load(&mut self, node: NodeId, access: Access) -> Value {
        let (address, offset) = self.address(self.graph.inputs(node)[0], access);
        self.load_from(
            node,
            Place { address, offset, bytes: access.bytes, flags: GUEST },
            access.sign,
        )
    }

    pub(super) fn load_from(&mut self, node: NodeId, place: Place, sign: Sign) -> Value {
        let Place { address, offset, bytes, flags } = place;
        let is_widened = sign == Sign::Unsigned && self.uses.is_widened(node);
        let ty = if is_widened { types::I64 } else { clif_type(self.graph.ty(node)) };
        let ins = self.builder.ins();
        match (bytes, sign) {
            (bytes, _) if u32::from(bytes) == ty.bytes() => ins.load(ty, flags, address, offset),
            (bytes, _) if ty.is_vector() => {
                let lanes = if bytes == 4 { types::F32X4 } else { types::F64X2 };
                let scalar = ins.load(lanes.lane_type(), flags, address, offset);
                self.builder.ins().scalar_to_vector(lanes, scalar)
            }
            (1, Sign::Signed) => ins.sload8(ty, flags, address, offset),
            (1, Sign::Unsigned) => ins.uload8(ty, flags, address, offset),
            (2, Sign::Signed) => ins.sload16(ty, flags, address, offset),
            (2, Sign::Unsigned) => ins.uload16(ty, flags, address, offset),
            (_, Sign::Signed) => ins.sload32(flags, address, offset),
            (_, Sign::Unsigned) => ins.uload32(flags, address, offset),
        }
    }

    pub(super) fn store(&mut self, node: NodeId, access: Access) {
        let [address, stored] = self.graph.operands(node);
        let may_tear = self.environment.machine.tears_stores
            && access.bytes > 1
            && !self.is_in_bounds(address, access);
        let (address, offset) = self.address(address, access);
        if may_tear {
            // A store that traps must write nothing, so a load of the same bytes traps first.
            let ty = ir::Type::int_with_byte_size(access.bytes.into()).filter(|it| it.bits() <= 64);
            self.builder.ins().load(ty.unwrap_or(types::I8X16), GUEST, address, offset);
        }
        self.store_to(Place { address, offset, bytes: access.bytes, flags: GUEST }, stored);
    }

    pub(super) fn store_to(&mut self, place: Place, stored: NodeId) {
        let Place { address, offset, bytes, flags } = place;
        let ty = self.graph.ty(stored);
        // Only an integer of the access's own width becomes an immediate.
        if let Some(bits) = self.graph.as_const(stored) {
            let width = ir::Type::int_with_byte_size(bytes.into()).expect("a machine width");
            let low_bits = bits as u64 & u64::MAX >> (64 - width.bits());
            let value = self.builder.ins().iconst(width, low_bits as i64);
            self.builder.ins().store(flags, value, address, offset);
            return;
        }
        let value = match self.graph.op(stored) {
            // A float's first lane is stored as it stands, where an integer's would be extracted.
            Op::ExtractLane(Type::I32x4, 0, _) if bytes == 4 => {
                let vector = self.value_as(self.graph.inputs(stored)[0], Type::F32x4);
                self.builder.ins().extractlane(vector, 0)
            }
            _ => self.value(stored),
        };
        let ins = self.builder.ins();
        match bytes {
            bytes if bytes == ty.bytes() => ins.store(flags, value, address, offset),
            1 => ins.istore8(flags, value, address, offset),
            2 => ins.istore16(flags, value, address, offset),
            _ => ins.istore32(flags, value, address, offset),
        };
    }

    fn global_address(&mut self, index: u32) -> (Value, i32) {
        let (context, field) = self.context_field(self.environment.layout.global(index));
        match self.environment.module.globals[index as usize].imported {
            true => (self.builder.ins().load(POINTER, TRUSTED, context, field), 0),
            false => (context, field),
        }
    }

    pub(super) fn global_get(&mut self, node: NodeId, index: u32) -> Value {
        let (address, offset) = self.global_address(index);
        self.read_trusted(node, address, offset)
    }

    pub(super) fn global_set(&mut self, node: NodeId, index: u32) {
        let value = self.value(self.graph.inputs(node)[0]);
        let (address, offset) = self.global_address(index);
        self.builder.ins().store(TRUSTED, value, address, offset);
    }

    pub(super) fn tag_id(&mut self, tag: u32) -> Value {
        let (context, field) = self.context_field(self.environment.layout.tag(tag));
        self.builder.ins().load(types::I32, TRUSTED, context, field)
    }

    pub(super) fn read_field(&mut self, node: NodeId, offset: i32) -> Value {
        let address = self.value(self.graph.inputs(node)[0]);
        let (address, offset) = self.displace(address, offset.into());
        self.read_trusted(node, address, offset)
    }

    pub(super) fn write_field(&mut self, node: NodeId, offset: i32) {
        let [address, value] = self.graph.operands(node).map(|input| self.value(input));
        let (address, offset) = self.displace(address, offset.into());
        self.builder.ins().store(TRUSTED, value, address, offset);
    }

    pub(super) fn count(&mut self, node: NodeId, counter: u32) {
        let amount = self.value(self.graph.inputs(node)[0]);
        let offset = self.environment.layout.scratch() + (counter * types::I64.bytes()) as i32;
        let (context, offset) = self.context_field(offset);
        let old = self.builder.ins().load(types::I64, TRUSTED, context, offset);
        let new = self.builder.ins().iadd(old, amount);
        self.builder.ins().store(TRUSTED, new, context, offset);
    }

    fn read_trusted(&mut self, node: NodeId, address: Value, offset: i32) -> Value {
        match self.uses.is_widened(node) {
            true => self.builder.ins().uload32(TRUSTED, address, offset),
            false => {
                self.builder.ins().load(clif_type(self.graph.ty(node)), TRUSTED, address, offset)
            }
        }
    }
}
