//! Sealift's lowering from the graph to Cranelift IR.

mod bounds;
mod casts;
mod constant_table;
mod deoptimize;
mod emit;
mod environment;
mod layout;
mod machine;
mod placement;
mod record;
mod snippets;
mod sprawl;
mod symbol;
mod tail_calls;
mod thunks;
mod traps;

use cranelift_codegen::ir::{Function, StackSlot};
use sealift_ir::{Body, Frequencies, Kind, Position, ResumePoint};
use sealift_passes::{Compilation, Journal, Optimizer, Snapshot};

pub use constant_table::ConstantTableEntry;
pub use deoptimize::Exits;
pub use environment::{Environment, POINTER};
pub use machine::Machine;
pub use symbol::Symbol;
pub use thunks::{entry_thunk, import_thunk};
pub use traps::trap_kind;

/// What lowering a function gives besides its Cranelift IR.
pub struct Lowered {
    /// The positions that the instructions' source locations are indices into.
    pub positions: Vec<Position>,
    /// What its deoptimizing exits need.
    pub exits: Exits,
    /// A part of the frame that holds only references, all of which count at every call.
    pub references: Option<StackSlot>,
    /// What was recorded on the way.
    pub journal: Journal,
}

/// Optimizes one body of a defined function and builds its Cranelift IR in the empty function
/// `out`. A generic body resumes at `points`, which are sorted.
pub fn lower_function(
    environment: &Environment<'_>,
    optimizer: &Optimizer<'_>,
    function: u32,
    body: Body,
    points: &[ResumePoint],
    out: &mut Function,
) -> Lowered {
    let mut compilation = optimizer.optimize(function, body, points);
    let (graph, failing_guards) = (&mut compilation.graph, optimizer.options.failing_guards);
    casts::expand(graph, environment);
    snippets::expand(graph, environment, failing_guards.is_some());
    bounds::check(graph, environment);
    tail_calls::expand(graph);
    if compilation.journal.explains() {
        compilation.journal.guards = record::guards(graph);
    }
    let expander =
        deoptimize::Expander { graph, environment, failing_guards, exits: Exits::default() };
    let exits = expander.expand(function, body == Body::Main && optimizer.speculates(function));
    // The exits allocate the structs that exist only in their frame states.
    if graph.has(Kind::NewStruct) {
        snippets::expand(graph, environment, false);
    }
    compilation.finish_step("snippets");

    let Compilation { graph, mut journal, .. } = compilation;
    let frequencies = Frequencies::new(&graph, &graph.cfg());
    let schedule = placement::schedule(&graph, &frequencies, environment.machine);
    journal.record("schedule", || Some(Snapshot::of(&graph, schedule.clone())));

    out.signature = environment.body_signature(function, body);
    // Weighing takes time, and mere estimates gain from it only around loops.
    let is_hinted = !environment.module.hints.function(function).is_empty();
    let weighs_blocks = !optimizer.options.is_for_drafts()
        && (is_hinted || schedule.cfg.loops().ids().next().is_some());
    let emit::Emitted { nodes, references } = emit::emit(
        environment,
        weighs_blocks,
        optimizer.options.range_budget,
        &graph,
        &schedule,
        &frequencies,
        out,
    );
    let mut positions = graph.positions().values().copied().collect();
    if journal.explains() {
        let body = environment.module.body(function).expect("the function is defined");
        let entry = Position { function, offset: body.range().start as u32, caller: None };
        journal.work = record::work(&graph, &schedule, &frequencies);
        journal.code = record::separate_locations(out, &graph, &nodes, &mut positions, entry);
    }
    journal.record("clif", || Some(Snapshot::Clif(out.to_string())));
    Lowered { positions, exits, references, journal }
}
