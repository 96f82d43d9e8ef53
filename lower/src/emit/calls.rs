//! Emits calls.

use cranelift_codegen::ir::{Inst, InstBuilder, MemFlagsData, Value};
use sealift_ir::{Body, NodeId};
use sealift_runtime::abi::{ContextLayout, Placement};

use super::Emitter;
use crate::POINTER;
use crate::traps::probe_host_stack;

impl Emitter<'_> {
    pub(super) fn call(&mut self, node: NodeId, function: u32, body: Body) {
        let import = || self.environment.import_function(self.builder.func, function, body);
        let callee = *self.functions.entry((function, body)).or_insert_with(import);
        let mut arguments = self.stored_values(self.graph.inputs(node));
        if self.environment.placement == Placement::Relative {
            arguments.insert(0, self.context());
        }
        if self.graph.role(node).ends_block() {
            self.builder.ins().return_call(callee, &arguments);
        } else if self.graph.catches(node) {
            let signature = self.builder.func.dfg.ext_funcs[callee].signature;
            self.try_call(node, signature, |this, table| {
                this.builder.ins().try_call(callee, &arguments, table)
            });
        } else {
            let call = self.builder.ins().call(callee, &arguments);
            self.define_results(node, call);
        }
    }

    pub(super) fn call_address(&mut self, node: NodeId, type_index: u32) {
        let &[ref arguments @ .., context, code] = self.graph.inputs(node) else {
            unreachable!("the node's class has these inputs")
        };
        let mut arguments = self.stored_values(arguments);
        if self.environment.placement == Placement::Relative {
            arguments.insert(0, self.value(context));
        }
        let ty = self.environment.module.signature(type_index);
        let signature = self.builder.import_signature(self.environment.signature(ty));
        let code = self.value(code);
        if self.graph.role(node).ends_block() {
            self.builder.ins().return_call_indirect(signature, code, &arguments);
        } else if self.graph.catches(node) {
            self.try_call(node, signature, |this, table| {
                this.builder.ins().try_call_indirect(code, &arguments, table)
            });
        } else {
            let call = self.builder.ins().call_indirect(signature, code, &arguments);
            self.define_results(node, call);
        }
    }

    pub(super) fn call_builtin(&mut self, node: NodeId, builtin: u8) -> Value {
        probe_host_stack(&mut self.builder.cursor());
        let (context, field) = self.context_field(ContextLayout::BUILTINS);
        let flags = MemFlagsData::trusted();
        let table = self.builder.ins().load(POINTER, flags, context, field);
        let offset = i32::from(builtin) * POINTER.bytes() as i32;
        let code = self.builder.ins().load(POINTER, flags, table, offset);
        let arguments = self.stored_values(self.graph.inputs(node));
        let count = arguments.len();
        let import = || self.builder.import_signature(self.environment.builtin_signature(count));
        let signature = *self.builtin_signatures.entry(count).or_insert_with(import);
        let call = self.builder.ins().call_indirect(signature, code, &arguments);
        self.builder.inst_results(call)[0]
    }

    fn define_results(&mut self, node: NodeId, call: Inst) {
        for (index, &result) in self.graph.pinned(node).iter().enumerate() {
            self.define(result, self.builder.inst_results(call)[index]);
        }
    }
}
