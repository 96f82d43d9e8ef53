//! Snippets for the operations on memories and data segments.

use sealift_ir::{NodeId, Nodes, Op, Relation, Sign, TrapCause, Type};
use sealift_runtime::abi::Builtin;

use super::Snippet;
use crate::bounds;

impl Snippet<'_> {
    pub(super) fn memory_size(&mut self, memory: u32) -> Nodes {
        let (module, bytes) = (self.environment.module, self.memory_length(memory));
        let page_size_log2 = module.memories[memory as usize].ty.page_size_log2();
        let pages = self.graph.binary_const(Op::Shr(Sign::Unsigned), bytes, page_size_log2.into());
        Nodes::from_elem(self.fit(pages, module.address_type(memory)), 1)
    }

    pub(super) fn memory_grow(&mut self, memory: u32) -> Nodes {
        self.delegate_growth(
            Builtin::MemoryGrow,
            memory,
            self.environment.module.address_type(memory),
        )
    }

    pub(super) fn memory_copy(&mut self, to_memory: u32, from_memory: u32) -> Nodes {
        let [to, from, length] = self.parameters();
        let to_size = self.memory_length(to_memory);
        let from_size =
            if from_memory == to_memory { to_size } else { self.memory_length(from_memory) };
        let to = self.checked_range(to_memory, to_size, to, length);
        let from = self.checked_range(from_memory, from_size, from, length);
        let length = self.bounded(length);
        self.call_builtin(Builtin::MoveBytes, &[to, from, length]);
        Nodes::new()
    }

    pub(super) fn memory_fill(&mut self, memory: u32) -> Nodes {
        let [to, byte, length] = self.parameters();
        let size = self.memory_length(memory);
        let to = self.checked_range(memory, size, to, length);
        let length = self.bounded(length);
        self.call_builtin(Builtin::FillBytes, &[to, byte, length]);
        Nodes::new()
    }

    pub(super) fn memory_init(&mut self, memory: u32, segment: u32) -> Nodes {
        let [to, from, length] = self.parameters();
        let size = self.memory_length(memory);
        let to = self.checked_range(memory, size, to, length);
        let (context, segment) = (self.context(), self.graph.constant(Type::I64, segment.into()));
        let copied = self.call_builtin(Builtin::MemoryInit, &[context, segment, to, from, length]);
        self.trap_if_zero(copied, TrapCause::MemoryOutOfBounds);
        Nodes::new()
    }

    pub(super) fn data_drop(&mut self, segment: u32) -> Nodes {
        self.delegate(Builtin::DataDrop, &[segment]);
        Nodes::new()
    }

    fn memory_length(&mut self, memory: u32) -> NodeId {
        self.length(self.environment.layout.memory_extent(memory))
    }

    /// An address or length as 64 bits, and small enough that adding two does not wrap.
    fn bounded(&mut self, value: NodeId) -> NodeId {
        match self.graph.ty(value) {
            Type::I32 => self.widen(value),
            _ => bounds::clamp(&mut self.graph, value),
        }
    }

    /// The host address of a range that must lie within `size` bytes. Even a misspeculated range
    /// stays inside the memory's reservation, so it needs no masking.
    fn checked_range(
        &mut self,
        memory: u32,
        size: NodeId,
        start: NodeId,
        length: NodeId,
    ) -> NodeId {
        let [start, length] = [start, length].map(|value| self.bounded(value));
        let end = self.graph.binary(Op::Add, start, length);
        let overruns = self.graph.compare(Relation::GtU, end, size);
        self.trap_if(overruns, TrapCause::MemoryOutOfBounds);
        let base = self.graph.value(Op::MemoryBase(memory), Type::I64, &[]);
        self.graph.binary(Op::Add, start, base)
    }
}
