//! Emits calls that catch.
//!
//! The unwinder enters the handler's side itself, so the usual test of such a call's `Thrown` needs
//! no code. Only where something came between the two is that value really made and tested.

use cranelift_codegen::ir::{
    self, Block, BlockArg, ExceptionTableData, ExceptionTableItem, Inst, InstBuilder, Value, types,
};
use sealift_ir::{BlockId, NodeId, Type};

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
        let (_, results) = graph.pinned(node).split_last().expect("the call catches");
        let test = graph.next(node).filter(|&test| self.uses.follows_its_call(test));
        let [threw, returned] = match test {
            Some(test) => [0, 1].map(|side| {
                let id = self.cfg.successors(self.cfg.block_of(test))[side];
                self.outcomes.insert(id, (node, side == 0));
                self.block(id)
            }),
            None => {
                let threw = self.block_after(self.builder.current_block().expect("it is in one"));
                self.builder.set_cold_block(threw);
                [threw, self.block_after(threw)]
            }
        };
        self.builder.append_block_param(threw, POINTER);
        self.append_params(returned, results);

        let dfg = &mut self.builder.func.dfg;
        let values: Vec<_> = (0..results.len() as u32).map(BlockArg::TryCallRet).collect();
        let handler =
            ExceptionTableItem::Default(dfg.block_call(threw, &[BlockArg::TryCallExn(0)]));
        let table =
            ExceptionTableData::new(signature, dfg.block_call(returned, &values), [handler]);
        let table = dfg.exception_tables.push(table);
        call(self, table);
        if test.is_none() {
            self.join_outcomes(node, threw, returned);
        }
    }

    /// If a call's exception table leads straight to the current block, defines what it passes.
    pub(super) fn receive_outcome(&mut self, id: BlockId) {
        let Some((call, threw)) = self.outcomes.remove(&id) else { return };
        let (&thrown, results) = self.graph.pinned(call).split_last().expect("the call catches");
        if threw {
            let tag = self.thrown_tag(self.block(id));
            self.define(thrown, tag);
        } else {
            self.define_params(self.block(id), results);
        }
    }

    fn thrown_tag(&mut self, threw: Block) -> Value {
        let tag = self.builder.block_params(threw)[0];
        self.builder.ins().ireduce(types::I32, tag)
    }

    /// Joins the blocks in which a call `threw` and `returned`.
    fn join_outcomes(&mut self, node: NodeId, threw: Block, returned: Block) {
        let (graph, values) = (self.graph, self.graph.pinned(node));
        let (joined, results) = (self.block_after(returned), &values[..values.len() - 1]);
        self.append_params(joined, values);

        self.builder.switch_to_block(threw);
        let tag = self.thrown_tag(threw);
        let zeros: Vec<_> = results.iter().map(|&result| self.zero(graph.ty(result))).collect();
        self.jump_with(joined, zeros, tag);

        self.builder.switch_to_block(returned);
        let (results, nothing) = (self.builder.block_params(returned).into(), self.zero(Type::I32));
        self.jump_with(joined, results, nothing);

        self.builder.switch_to_block(joined);
        self.builder.ensure_inserted_block();
        self.define_params(joined, values);
    }

    /// A block that is laid out right after `previous`.
    fn block_after(&mut self, previous: Block) -> Block {
        let block = self.builder.create_block();
        self.builder.insert_block_after(block, previous);
        block
    }

    fn append_params(&mut self, block: Block, values: &[NodeId]) {
        for &value in values {
            self.builder.append_block_param(block, clif_type(self.graph.ty(value)));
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
