//! Emits addresses in the shapes that the target's loads and stores can compute.

use cranelift_codegen::ir::{InstBuilder, Value};
use sealift_ir::{Access, NodeId};
use sealift_runtime::abi::{FIXED_CONTEXT, Placement};

use super::Emitter;
use crate::POINTER;
use crate::machine::Addressing;

/// Under [`Addressing::Extending`], every access takes an offset below this, and one addition or
/// subtraction takes a multiple of it.
const SMALL_OFFSETS: i64 = 1 << 12;

/// What the accesses since the block's start or its last call tell about one address in a memory.
#[derive(Clone, Copy)]
pub(super) struct Recent {
    /// The address plus the memory's base.
    start: Value,
    /// So many bytes from there on are in bounds.
    accessible: u64,
}

impl Emitter<'_> {
    /// A host address and a displacement that add up to where an access goes.
    pub(super) fn address(&mut self, address: NodeId, access: Access) -> (Value, i32) {
        let mut displacement = i64::from(access.offset);
        let is_fixed = self.environment.placement == Placement::Fixed;
        let start = if is_fixed
            && self.starts_at_context(access.memory)
            && self.graph.as_const(address) != Some(0)
        {
            displacement += FIXED_CONTEXT as i64;
            self.wide_value(address)
        } else if self.environment.machine.addressing == Addressing::Displacing {
            self.add_base(address, access.memory)
        } else {
            // Here the sum takes an instruction, which the accesses at other offsets share.
            let mut recent =
                self.recent.get(&(access.memory, address)).copied().unwrap_or_else(|| Recent {
                    start: self.add_base(address, access.memory),
                    accessible: 0,
                });
            recent.accessible = recent.accessible.max(end(access));
            self.recent.insert((access.memory, address), recent);
            recent.start
        };
        self.displace(start, displacement)
    }

    /// Whether an earlier access would have trapped if this one were out of bounds.
    pub(super) fn is_in_bounds(&self, address: NodeId, access: Access) -> bool {
        self.recent.get(&(access.memory, address)).is_some_and(|it| it.accessible >= end(access))
    }

    fn add_base(&mut self, address: NodeId, memory: u32) -> Value {
        let base = self.memory_base(memory);
        if self.graph.as_const(address) == Some(0) {
            return base;
        }
        let index = self.wide_value(address);
        self.builder.ins().iadd(base, index)
    }

    /// An address and a displacement that add up to the field of the context at `offset`.
    pub(super) fn context_field(&mut self, offset: i32) -> (Value, i32) {
        let context = self.context();
        self.displace(context, offset.into())
    }

    /// Moves the part of `displacement` that an access cannot take into the address.
    pub(super) fn displace(&mut self, start: Value, displacement: i64) -> (Value, i32) {
        match (self.environment.machine.addressing, i32::try_from(displacement)) {
            (Addressing::Displacing, Ok(displacement)) => (start, displacement),
            (Addressing::Displacing, _) => (self.builder.ins().iadd_imm_s(start, displacement), 0),
            (Addressing::Extending, _) => {
                let small = displacement.rem_euclid(SMALL_OFFSETS);
                if small == displacement {
                    return (start, small as i32);
                }
                // Cranelift would fold an addition back into the displacement.
                let rest = self.builder.ins().iconst(POINTER, small - displacement);
                (self.builder.ins().isub(start, rest), small as i32)
            }
        }
    }
}

fn end(access: Access) -> u64 {
    u64::from(access.offset) + u64::from(access.bytes)
}
