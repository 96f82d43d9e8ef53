//! Snippets for throwing exceptions and for their payloads.

use sealift_ir::{Nodes, Op, TrapCause, Type};
use sealift_runtime::abi::{Builtin, ContextLayout, Slot};

use super::Snippet;

impl Snippet<'_> {
    pub(super) fn throw(&mut self) -> Nodes {
        self.delegate(Builtin::Throw, &[]);
        Nodes::new()
    }

    pub(super) fn payload(&mut self, index: u32, ty: Type) -> Nodes {
        let payload = self.context_field(ContextLayout::PAYLOAD);
        Nodes::from_elem(self.read(ty, payload, index as usize * size_of::<Slot>()), 1)
    }

    pub(super) fn set_payload(&mut self, index: u32) -> Nodes {
        let ([value], payload) = (self.parameters(), self.context_field(ContextLayout::PAYLOAD));
        let offset = index as usize * size_of::<Slot>();
        self.graph.append(Op::WriteField(offset as i32), Type::Void, &[payload, value]);
        Nodes::new()
    }

    pub(super) fn capture(&mut self) -> Nodes {
        let exception = self.delegate(Builtin::Capture, &[]);
        self.trap_if_zero(exception, TrapCause::HeapExhausted);
        Nodes::from_elem(self.graph.append(Op::Claim, Type::Ref, &[exception]), 1)
    }

    pub(super) fn restore(&mut self) -> Nodes {
        let [exception] = self.parameters();
        self.trap_if_zero(exception, TrapCause::NullException);
        let tag = self.delegate(Builtin::Restore, &[]);
        Nodes::from_elem(self.narrow(tag), 1)
    }
}
