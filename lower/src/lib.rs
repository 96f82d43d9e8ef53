//! Sealift's lowering from the graph to Cranelift IR.

mod emit;
mod environment;
mod placement;
mod snippets;
mod thunks;

use cranelift_codegen::ir::Function;
use sealift_ir::Position;
use sealift_passes::Optimizer;

pub use environment::{
    ConstantTableEntry, Environment, POINTER, Symbol, probe_host_stack, trap_code, trap_kind,
    value_type,
};
pub use thunks::{entry_thunk, import_thunk};

/// What lowering a function gives besides its Cranelift IR.
pub struct Lowered {
    /// The positions that the instructions' source locations are indices into.
    pub positions: Vec<Position>,
    /// The dumps that were asked for.
    pub dump: String,
}

/// Optimizes a defined function and builds its Cranelift IR in the empty function `out`.
pub fn lower_function(
    environment: &Environment<'_>,
    optimizer: &Optimizer<'_>,
    function: u32,
    out: &mut Function,
) -> Lowered {
    let mut compilation = optimizer.optimize(function);
    snippets::expand(&mut compilation.graph, environment);
    compilation.finish_step("snippets");

    let schedule = placement::schedule(&compilation.graph);
    compilation.record("schedule", |graph| schedule.to_text(graph));

    out.signature = environment.signature(environment.module.function_type(function));
    emit::emit(environment, &compilation.graph, &schedule, out);
    compilation.record("clif", |_| out.to_string());

    let positions = compilation.graph.positions().values().copied().collect();
    Lowered { positions, dump: compilation.dump }
}
