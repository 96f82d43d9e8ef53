//! Snippets for the operations on tables and element segments.

use std::mem::offset_of;

use sealift_ir::{NodeId, Nodes, Op, Relation, TrapCause, Type};
use sealift_runtime::abi::{Builtin, Extent};

use super::Snippet;

impl Snippet<'_> {
    pub(super) fn table_get(&mut self, table: u32) -> Nodes {
        let [index] = self.parameters();
        let slot = self.table_slot(table, index, TrapCause::TableOutOfBounds);
        Nodes::from_elem(self.read(Type::Ref, slot, 0), 1)
    }

    pub(super) fn table_set(&mut self, table: u32) -> Nodes {
        let [index, value] = self.parameters();
        let slot = self.table_slot(table, index, TrapCause::TableOutOfBounds);
        self.graph.append(Op::WriteField(0), Type::Void, &[slot, value]);
        Nodes::new()
    }

    pub(super) fn table_size(&mut self, table: u32) -> Nodes {
        let length = self.length(self.environment.layout.table_extent(table));
        Nodes::from_elem(self.fit(length, self.environment.module.slot_type(table)), 1)
    }

    pub(super) fn table_grow(&mut self, table: u32) -> Nodes {
        self.delegate_growth(Builtin::TableGrow, table, self.environment.module.slot_type(table))
    }

    pub(super) fn table_fill(&mut self, table: u32) -> Nodes {
        self.delegate_checked(Builtin::TableFill, &[table], TrapCause::TableOutOfBounds)
    }

    pub(super) fn table_copy(&mut self, to: u32, from: u32) -> Nodes {
        self.delegate_checked(Builtin::TableCopy, &[to, from], TrapCause::TableOutOfBounds)
    }

    pub(super) fn table_init(&mut self, table: u32, segment: u32) -> Nodes {
        self.delegate_checked(Builtin::TableInit, &[table, segment], TrapCause::TableOutOfBounds)
    }

    pub(super) fn elem_drop(&mut self, segment: u32) -> Nodes {
        self.delegate(Builtin::ElemDrop, &[segment]);
        Nodes::new()
    }

    /// The host address of a table's slot, which traps for `cause` if it is out of bounds.
    pub(super) fn table_slot(&mut self, table: u32, index: NodeId, cause: TrapCause) -> NodeId {
        self.checked_slot(table, index, |this, overruns| this.trap_if(overruns, cause))
    }

    /// The host address of a table's slot, once `leave_if` has dealt with an index out of bounds.
    /// If that check is misspeculated, the address is null.
    pub(super) fn checked_slot(
        &mut self,
        table: u32,
        index: NodeId,
        leave_if: impl FnOnce(&mut Self, NodeId),
    ) -> NodeId {
        let extent = self.context_field(self.environment.layout.table_extent(table));
        let length = self.read(Type::I64, extent, offset_of!(Extent, length));
        let index = self.widen(index);
        let overruns = self.graph.compare(Relation::GeU, index, length);
        leave_if(self, overruns);
        let base = self.read(Type::I64, extent, offset_of!(Extent, base));
        let offset = self.graph.binary_const(Op::Mul, index, size_of::<u64>() as i64);
        let slot = self.graph.binary(Op::Add, base, offset);
        let null = self.graph.constant(Type::I64, 0);
        self.graph.value(Op::SafeSelect, Type::I64, &[null, slot, overruns])
    }
}
