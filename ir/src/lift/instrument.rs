//! Adds the nodes that update the counters of an instrumented module; in any other, nothing.
//!
//! They are added while decoding, so they count in inlined copies and on branches that fold away.

use super::decode::Decoder;
use crate::{IndirectCall, Op, Type};

impl Decoder<'_> {
    /// Counter number `index` of the site at the current operator.
    pub(super) fn counter(&self, index: usize) -> Option<u32> {
        let first = self.module.counters()?.first_counter(self.function, self.hint_offset);
        Some(first + index as u32)
    }

    /// Counts the executions of the code that follows.
    pub(super) fn count(&mut self, counter: Option<u32>) {
        if let Some(counter) = counter {
            self.node(Op::Const(1), Type::I64);
            self.node(Op::Count(counter), Type::Void);
        }
    }

    /// Counts the callee of an indirect call whose slot is on top of the stack.
    pub(super) fn count_callee(&mut self, call: IndirectCall) {
        if let Some(counter) = self.counter(0) {
            self.copy_to_top(self.stack.len() - 1);
            self.node(Op::Const(counter.into()), Type::I32);
            self.node(Op::CountCallee(call), Type::Void);
        }
    }
}
