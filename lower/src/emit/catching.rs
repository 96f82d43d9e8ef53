//! Emits calls that catch.
//!
//! The unwinder enters the handler's side itself, so the usual test of such a call's `Thrown` needs
//! no code. Only where something came between the two is that value really made and tested.

use cranelift_codegen::ir::{
    self, Block, BlockArg, ExceptionTableData, ExceptionTableItem, Inst, InstBuilder, Value, types,
};
use sealift_ir::{NodeId, Type};

use super::{Emitter, clif_type};
use crate::POINTER;

impl Emitter<'_> {
    /// `call` adds the instruction, given its exception table.
    pub(super) fn try_call(
        &mut self,
        node: NodeId,
        signature: ir::SigRef,
        call: impl FnOnce(&mut Self, ir::ExceptionTable) -> Inst,
    ) {
        let graph = self.graph;
        let (&thrown, results) = graph.pinned(node).split_last().expect("the call catches");
        let threw =
            self.block_after(self.builder.current_block().expect("the call is in a block"), &[]);
        let returned = self.block_after(threw, results);
        let tag = self.builder.append_block_param(threw, POINTER);
        self.builder.set_cold_block(threw);

        let dfg = &mut self.builder.func.dfg;
        let values: Vec<_> = (0..results.len() as u32).map(BlockArg::TryCallRet).collect();
        let handler =
            ExceptionTableItem::Default(dfg.block_call(threw, &[BlockArg::TryCallExn(0)]));
        let table =
            ExceptionTableData::new(signature, dfg.block_call(returned, &values), [handler]);
        let table = dfg.exception_tables.push(table);
        call(self, table);

        self.builder.switch_to_block(threw);
        let tag = self.builder.ins().ireduce(types::I32, tag);
        match graph.next(node).filter(|&test| self.uses.follows_its_call(test)) {
            Some(test) => {
                self.define(thrown, tag);
                self.jump_to_side(test, 0);
                self.continue_in(returned, results);
            }
            None => self.join_outcomes(node, tag, returned),
        }
    }

    /// Jumps to one of the successors of `split`, without testing anything.
    pub(super) fn jump_to_side(&mut self, split: NodeId, index: usize) {
        let side = self.block(self.cfg.successors(self.cfg.block_of(split))[index]);
        self.builder.ins().jump(side, &[]);
    }

    /// Joins the current block, in which the call threw `tag`, and that in which it `returned`.
    fn join_outcomes(&mut self, node: NodeId, tag: Value, returned: Block) {
        let (graph, values) = (self.graph, self.graph.pinned(node));
        let (joined, results) = (self.block_after(returned, values), &values[..values.len() - 1]);
        let zeros: Vec<_> = results.iter().map(|&result| self.zero(graph.ty(result))).collect();
        self.jump_with(joined, zeros, tag);

        self.builder.switch_to_block(returned);
        let (results, nothing) = (self.builder.block_params(returned).into(), self.zero(Type::I32));
        self.jump_with(joined, results, nothing);
        self.continue_in(joined, values);
    }

    /// A block that takes `values`, laid out right after `previous`.
    fn block_after(&mut self, previous: Block, values: &[NodeId]) -> Block {
        let block = self.builder.create_block();
        self.builder.insert_block_after(block, previous);
        for &value in values {
            self.builder.append_block_param(block, clif_type(self.graph.ty(value)));
        }
        block
    }

    fn continue_in(&mut self, block: Block, values: &[NodeId]) {
        self.builder.switch_to_block(block);
        self.builder.ensure_inserted_block();
        for (index, &value) in values.iter().enumerate() {
            self.define(value, self.builder.block_params(block)[index]);
        }
    }

    fn jump_with(&mut self, block: Block, results: Vec<Value>, thrown: Value) {
        let arguments: Vec<_> = results.into_iter().chain([thrown]).map(BlockArg::from).collect();
        self.builder.ins().jump(block, &arguments);
    }

    fn zero(&mut self, ty: Type) -> Value {
        match ty.is_vector() {
            true => self.vector_constant(clif_type(ty), [0; 16]),
            false => self.constant(ty, 0),
        }
    }
}
