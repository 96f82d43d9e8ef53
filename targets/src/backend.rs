//! Runs Cranelift's back end on a function, keeping its blocks in the order in which they come.
//!
//! Cranelift's own driver lays blocks out by a depth-first search, and first runs clean-ups that
//! lowering makes needless. The back end takes its order from a dominator tree, of which it reads
//! nothing else, so it is given that of a function that just runs through the blocks in turn.

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Function, InstBuilder};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{CodegenResult, CompiledCode, verify_function};

/// The tables that a body of this size needed would stay that large, and mostly empty.
const MAX_REUSED_BODY_SIZE: usize = 8 << 10;

/// The idle back ends of one compilation. Unlike thread-local ones, they are freed with it.
#[derive(Default)]
pub(crate) struct Backends(Vec<Backend>);

impl Backends {
    pub fn take(&mut self) -> Backend {
        self.0.pop().unwrap_or_else(Backend::new)
    }

    /// Keeps a back end that has compiled a body of `body_size` bytes, if that was small.
    pub fn give_back(&mut self, backend: Backend, body_size: usize) {
        self.0.extend((body_size < MAX_REUSED_BODY_SIZE).then_some(backend));
    }
}

/// What one thread reuses from function to function.
pub(crate) struct Backend {
    /// The function to compile.
    pub function: Function,
    chain: Function,
    flow: ControlFlowGraph,
    order: DominatorTree,
    allocator: regalloc2::Ctx,
}

impl Backend {
    pub fn new() -> Self {
        Self {
            function: Function::new(),
            chain: Function::new(),
            flow: ControlFlowGraph::new(),
            order: DominatorTree::new(),
            allocator: regalloc2::Ctx::default(),
        }
    }

    /// Compiles [`Self::function`], in whose layout each block must follow its dominators.
    pub fn compile(&mut self, isa: &dyn TargetIsa) -> CodegenResult<CompiledCode> {
        if isa.flags().enable_verifier() {
            verify_function(&self.function, isa)?;
            assert!(self.follows_dominators(), "a block is laid out before its dominator");
        }
        self.chain_blocks();
        self.flow.compute(&self.chain);
        self.order.compute(&self.chain, &self.flow);
        let Self { function, order, allocator, .. } = self;
        let code =
            isa.compile_function(function, order, allocator, false, &mut ControlPlane::default())?;
        Ok(code.apply_params(&function.params))
    }

    fn follows_dominators(&mut self) -> bool {
        self.flow.compute(&self.function);
        self.order.compute(&self.function, &self.flow);
        let mut seen = EntitySet::new();
        self.function.layout.blocks().all(|block| {
            seen.insert(block) && self.order.idom(block).is_none_or(|above| seen.contains(above))
        })
    }

    fn chain_blocks(&mut self) {
        self.chain.clear();
        for _ in 0..self.function.dfg.num_blocks() {
            self.chain.dfg.make_block();
        }
        let mut cursor = FuncCursor::new(&mut self.chain);
        for block in self.function.layout.blocks() {
            cursor.insert_block(block);
            match self.function.layout.next_block(block) {
                Some(next) => cursor.ins().jump(next, &[]),
                None => cursor.ins().return_(&[]),
            };
        }
    }
}
