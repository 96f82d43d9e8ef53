//! The snippet that counts the callees of an indirect call.

use std::mem::offset_of;

use sealift_ir::profile::CounterLayout;
use sealift_ir::{IndirectCall, Nodes, Op, Probability, Relation, Sign, Type};
use sealift_runtime::abi::{Builtin, CalleeCount};

use super::Snippet;

const _: () = assert!(
    size_of::<CalleeCount>() == CounterLayout::COUNTERS_PER_CALLEE * size_of::<u64>()
        && CounterLayout::CALLEES.is_power_of_two()
);

/// Only a new callee, or one whose home another has used since, is not found there.
const MISSES: Probability = Probability::ratio(1, 16);

impl Snippet<'_> {
    /// The low bits of the slot choose the callee's *home* among the site's entries. If it is not
    /// there, the runtime puts it there. A missing callee traps just as the call would.
    pub(super) fn count_callee(&mut self, call: IndirectCall) -> Nodes {
        let [slot, first_counter] = self.parameters();
        let callee = self.callee_record(call.table, slot);
        let (context, first_counter) = (self.context(), self.widen(first_counter));
        let graph = &mut self.graph;
        // Records lie an odd number of words apart, so their addresses serve as well as slots.
        let slot = match call.table {
            Some(_) => slot,
            None => {
                graph.binary_const(Op::Shr(Sign::Unsigned), callee, size_of::<u64>().ilog2().into())
            }
        };
        let scratch =
            graph.binary_const(Op::Add, context, self.environment.layout.scratch().into());
        let start = graph.binary_const(Op::Mul, first_counter, size_of::<u64>() as i64);
        let entries = graph.binary(Op::Add, scratch, start);

        let home = graph.binary_const(Op::And, slot, CounterLayout::CALLEES as i64 - 1);
        let home = self.widen(home);
        let offset = self.graph.binary_const(Op::Mul, home, size_of::<CalleeCount>() as i64);
        let entry = self.graph.binary(Op::Add, entries, offset);
        let resident = self.read(Type::I64, entry, offset_of!(CalleeCount, reference));
        let differs = self.graph.compare(Relation::Ne, resident, callee);
        let [misses, hits] = self.graph.branch(differs, MISSES);

        self.graph.move_after(misses);
        let [ty, length] = [call.type_index.into(), CounterLayout::CALLEES as i64]
            .map(|value| self.graph.constant(Type::I64, value));
        self.call_builtin(Builtin::CountCallee, &[context, callee, ty, entries, length, home]);
        self.graph.append(Op::Return, Type::Void, &[]);

        self.graph.move_after(hits);
        let field = offset_of!(CalleeCount, calls);
        let calls = self.read(Type::I64, entry, field);
        let calls = self.graph.binary_const(Op::Add, calls, 1);
        self.graph.append(Op::WriteField(field as i32), Type::Void, &[entry, calls]);
        Nodes::new()
    }
}
