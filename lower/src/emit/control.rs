//! Emits blocks, branches and traps.

use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, JumpTableData, Value, types};
use sealift_ir::{BlockId, CaseTable, NodeId, Nodes, Op, TrapCause};
use smallvec::SmallVec;

use super::slots::Tenant;
use super::{Emitter, clif_type};
use crate::traps::code_of_cause;

impl Emitter<'_> {
    pub(super) fn create_blocks(&mut self, order: &[BlockId]) {
        let graph = self.graph;
        for &id in order {
            let block = self.builder.create_block();
            self.builder.func.layout.append_block(block);
            self.blocks[id] = block.into();
            if id == BlockId::ENTRY {
                self.builder.append_block_params_for_function_params(block);
                continue;
            }
            for phi in self.block_parameters(id) {
                let ty =
                    if self.uses.is_widened(phi) { types::I64 } else { clif_type(graph.ty(phi)) };
                self.builder.append_block_param(block, ty);
            }
        }
    }

    /// The function's parameters, or the phis that are not passed in their slots.
    fn block_parameters(&self, id: BlockId) -> Nodes {
        let pinned = self.graph.pinned(self.cfg.first(id)).iter().copied();
        pinned
            .filter(|&value| id == BlockId::ENTRY || !self.slots.holds(Tenant::Value(value)))
            .collect()
    }

    pub(super) fn block(&self, id: BlockId) -> Block {
        self.blocks[id].unwrap()
    }

    pub(super) fn begin_block(&mut self, id: BlockId) {
        let block = self.block(id);
        self.builder.switch_to_block(block);
        self.builder.ensure_inserted_block();
        if id == BlockId::ENTRY {
            self.initialize_slots();
        }
        self.define_params(block, &self.block_parameters(id));
        self.receive_outcome(id);
        if id == BlockId::ENTRY {
            self.load_memory_bases();
            self.load_window();
        }
    }

    /// Makes `values` stand for the last parameters of `block`. The context pointer, if it is
    /// passed, comes before a function's own.
    pub(super) fn define_params(&mut self, block: Block, values: &[NodeId]) {
        let skipped = self.builder.block_params(block).len() - values.len();
        for (index, &value) in values.iter().enumerate() {
            self.define(value, self.builder.block_params(block)[skipped + index]);
        }
    }

    pub(super) fn end_block(&mut self, node: NodeId, id: BlockId) {
        match self.graph.op(node) {
            Op::If if self.uses.follows_its_call(node) => {}
            Op::If => self.branch(node, id),
            Op::Switch(table) => self.switch(node, id, table),
            Op::Trap(cause) => _ = self.builder.ins().trap(code_of_cause(cause)),
            Op::TailCall(body, function) => self.call(node, function, body),
            Op::TailCallAddress(type_index) => self.call_address(node, type_index),
            Op::Return => {
                let results = self.stored_values(self.graph.inputs(node));
                self.builder.ins().return_(&results);
            }
            _ => self.jump(id),
        }
    }

    pub(super) fn stored_values(&mut self, nodes: &[NodeId]) -> SmallVec<[Value; 8]> {
        nodes.iter().map(|&node| self.stored_value(node)).collect()
    }

    fn jump(&mut self, id: BlockId) {
        let (mut arguments, mut stores) = (SmallVec::<[_; 8]>::new(), Vec::new());
        for (phi, value) in self.cfg.phi_moves(self.graph, id) {
            if self.slots.holds(Tenant::Value(phi)) {
                stores.push((phi, self.value(value)));
            } else if self.uses.is_widened(phi) {
                arguments.push(BlockArg::from(self.wide_value(value)));
            } else {
                arguments.push(BlockArg::from(self.stored_value(value)));
            }
        }
        // These come last, since a phi's old value may be another's new one.
        stores.into_iter().for_each(|(phi, value)| self.define(phi, value));
        let target = self.block(self.cfg.successors(id)[0]);
        self.builder.ins().jump(target, &arguments);
    }

    fn branch(&mut self, node: NodeId, id: BlockId) {
        let [if_true, if_false] = [0, 1].map(|side| self.block(self.cfg.successors(id)[side]));
        let condition = self.condition(self.graph.inputs(node)[0]);
        self.builder.ins().brif(condition, if_true, &[], if_false, &[]);
    }

    fn switch(&mut self, node: NodeId, id: BlockId, table: CaseTable) {
        let index = self.value(self.graph.inputs(node)[0]);
        let successors = self.cfg.successors(id);
        let mut targets = Vec::new();
        for &case in self.graph.cases(table).iter() {
            let block = self.block(successors[case as usize]);
            targets.push(self.builder.func.dfg.block_call(block, &[]));
        }
        let default = targets.pop().expect("a switch has a default");
        let table = self.builder.create_jump_table(JumpTableData::new(default, &targets));
        self.builder.ins().br_table(index, table);
    }

    pub(super) fn trap_if(&mut self, node: NodeId, cause: TrapCause) {
        let condition = self.condition(self.graph.inputs(node)[0]);
        self.builder.ins().trapnz(condition, code_of_cause(cause));
    }
}
