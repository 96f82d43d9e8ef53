//! Snippets for indirect calls, and for speculating on their targets.

use std::mem::offset_of;

use sealift_ir::{
    Class, IndirectCall, NodeId, Nodes, Op, Probability, Relation, Sign, TrapCause, Type,
};
use sealift_runtime::abi::{Builtin, FunctionRecord};

use super::Snippet;
use crate::{ConstantTableEntry, casts};

impl Snippet<'_> {
    pub(super) fn call_indirect(&mut self, call: IndirectCall) -> Nodes {
        let mut inputs = Nodes::from_slice(self.graph.parameters());
        let slot = inputs.pop().expect("the slot follows the arguments");
        let module = self.environment.module;
        inputs.extend(
            match call.table.and_then(|table| Some((table, module.constant_table(table)?))) {
                Some((table, entries)) => {
                    self.constant_target(table, call.type_index, slot, entries.len())
                }
                None => self.target(call, slot),
            },
        );
        let node = self.graph.append(Op::CallAddress(call.type_index), Type::Void, &inputs);
        let results = (0..).zip(module.signature(call.type_index).results());
        results.map(|(index, &ty)| self.graph.pin(Op::Result(index), ty.into(), &[node])).collect()
    }

    pub(super) fn table_holds(&mut self, table: u32, function: u32) -> Nodes {
        let (no, yes) = (self.graph.constant(Type::I32, 0), self.graph.constant(Type::I32, 1));
        let merge = self.graph.add_merge(Op::Merge);
        let holds = self.graph.pin(Op::Phi, Type::I32, &[merge]);
        self.check_target(table, function, |this, differs| {
            let [miss, rest] = this.graph.branch(differs, Probability::ratio(1, 8));
            this.graph.move_after(miss);
            this.graph.jump(merge, &[no]);
            this.graph.move_after(rest);
        });
        self.graph.jump(merge, &[yes]);
        self.graph.move_after(merge);
        Nodes::from_elem(holds, 1)
    }

    pub(super) fn expect_in_table(&mut self, table: u32, function: u32) -> Nodes {
        self.check_target(table, function, Self::guard);
        Nodes::new()
    }

    pub(super) fn note_failure(&mut self, function: u32, block: u32) -> Nodes {
        self.delegate(Builtin::NoteFailure, &[function, block]);
        Nodes::new()
    }

    /// Gives `leave_if` each way in which the slot may hold something other than `function`. The
    /// same code in another instance is another function.
    fn check_target(&mut self, table: u32, function: u32, leave_if: impl Fn(&mut Self, NodeId)) {
        let [slot] = self.parameters();
        let slot = self.checked_slot(table, slot, &leave_if);
        let record = self.read(Type::I64, slot, 0);
        let is_null = self.graph.compare_const(Relation::Eq, record, 0);
        leave_if(self, is_null);
        for (field, expected) in [
            (offset_of!(FunctionRecord, code), Op::FunctionAddress(function)),
            (offset_of!(FunctionRecord, context), Op::Context),
        ] {
            let actual = self.read(Type::I64, record, field);
            let expected = self.graph.value(expected, Type::I64, &[]);
            let differs = self.graph.compare(Relation::Ne, actual, expected);
            leave_if(self, differs);
        }
    }

    /// The [`FunctionRecord`] in a slot of a table that is not constant, or of a reference.
    pub(super) fn callee_record(&mut self, table: Option<u32>, slot: NodeId) -> NodeId {
        let Some(table) = table else {
            return self.graph.append(Op::AddressOf, Type::I64, &[slot]);
        };
        let slot = self.table_slot(table, slot, TrapCause::UndefinedElement);
        let record = self.read(Type::I64, slot, 0);
        self.trap_if_zero(record, TrapCause::UninitializedElement);
        record
    }

    /// The context and code of the function in a table's slot.
    fn target(&mut self, call: IndirectCall, slot: NodeId) -> [NodeId; 2] {
        let record = self.callee_record(call.table, slot);
        if call.table.is_some() {
            let actual = self.read(Type::I32, record, offset_of!(FunctionRecord, type_id));
            let fits = self.ids().is_in(actual, Class::Defined(call.type_index));
            self.trap_if_zero(fits, TrapCause::IndirectCallTypeMismatch);
        }
        [offset_of!(FunctionRecord, context), offset_of!(FunctionRecord, code)]
            .map(|field| self.read(Type::I64, record, field))
    }

    /// The same for a constant table. A slot past the end is clamped to the null entry there, so
    /// one test of the type covers all three traps, and only a failure tells them apart.
    fn constant_target(
        &mut self,
        table: u32,
        type_index: u32,
        slot: NodeId,
        length: usize,
    ) -> [NodeId; 2] {
        let length = self.graph.constant(Type::I32, length as i64);
        let overruns = self.graph.compare(Relation::GeU, slot, length);
        let clamped = self.graph.value(Op::SafeSelect, Type::I32, &[length, slot, overruns]);
        let index = self.widen(clamped);
        let table = self.graph.value(Op::TableAddress(table), Type::I64, &[]);
        let offset = self.graph.binary_const(Op::Mul, index, ConstantTableEntry::SIZE.into());
        let entry = self.graph.binary(Op::Add, table, offset);
        let actual = self.read(Type::I32, entry, ConstantTableEntry::TYPE as usize);
        let expected = self.environment.module.type_numbers(Class::Defined(type_index));
        let fits = casts::is_among(&mut self.graph, actual, expected);
        let differs = self.graph.negate(fits);

        let [fails, succeeds] = self.graph.branch(differs, Probability::NEVER);
        self.graph.move_after(fails);
        let was_clamped = self.graph.compare(Relation::Eq, clamped, length);
        self.trap_if(was_clamped, TrapCause::UndefinedElement);
        self.trap_if_zero(actual, TrapCause::UninitializedElement);
        self.graph.append(Op::Trap(TrapCause::IndirectCallTypeMismatch), Type::Void, &[]);

        self.graph.move_after(succeeds);
        let distance = self.read(Type::I32, entry, ConstantTableEntry::CODE as usize);
        let distance = self.graph.value(Op::Extend(Sign::Signed), Type::I64, &[distance]);
        [self.context(), self.graph.binary(Op::Add, distance, table)]
    }
}
