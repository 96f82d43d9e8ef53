//! Lifts a Wasm function into a graph.
//!
//! The body is first decoded into blocks that assign variables. That shows where each variable is
//! live, so the graph is built with only the phis it needs and with frame states that hold no dead
//! local.

mod branches;
mod build;
mod calls;
mod code;
mod control;
mod decode;
mod detours;
mod draft;
mod entries;
mod exceptions;
mod instrument;
mod memory;
mod objects;
mod operators;
mod options;
mod outline;
mod references;
mod relaxed;
mod slots;
mod wide;

use wasmparser::FuncType;

use self::build::Lifter;
use self::code::Code;
pub use self::exceptions::THROWS;
pub use self::options::{Checkpoints, LiftOptions};
pub(crate) use self::outline::{Call, Ending, Outline, outline};
use crate::ssa::{Assembler, RangeBudget, Solution, Variable};
use crate::{FrameLayout, Graph, Module, Op, Type};

/// The graph of a function that `module` defines.
pub fn lift(module: &Module, function: u32, mut options: LiftOptions<'_>) -> Graph {
    options.is_draft &= draft::may_exit(module, function);
    let mut code = decode::decode(module, function, options);
    if code.variable_count > FrameLayout::MAX_VALUES {
        options.forbid_exits();
    }
    let mut flow = code.flow();
    let Solution { mut phis, live, mut sprawling } = code.variables(&flow).solve_affordable(
        &flow,
        options.has_frame_states(),
        options.range_budget,
    );
    if !sprawling.is_empty() {
        options.forbid_exits();
    }
    options.is_draft = options.is_draft && draft::affords_exits(&code, &flow, &live);

    let mut parameters: Vec<_> = (0..).zip(code.locals.iter().copied()).collect();
    let zeros = parameters.split_off(module.function_type(function).params().len());
    if !options.entries.is_empty() {
        let frame = entries::add(module, function, &mut code, &flow, &live, options);
        (parameters, flow) = (vec![(frame, Type::I64)], code.flow());
        // Frame states cannot hold variables that sprawl.
        let budget =
            if sprawling.is_empty() { RangeBudget::UNLIMITED } else { options.range_budget };
        Solution { phis, sprawling, .. } =
            code.variables(&flow).solve_affordable(&flow, false, budget);
    }
    if !sprawling.is_empty() {
        let initial = [&zeros[..], &parameters].concat();
        slots::keep_in_frame(module, &mut code, &flow, &sprawling, &initial);
    }

    let mut graph = empty_graph(&code, &parameters, options);
    let mut assembler = Assembler::new(&mut graph, &flow, code.variable_count as usize, phis);
    initialize(&mut assembler, &zeros, &parameters);
    Lifter { module, function, code: &code, flow: &flow, options, live: &live, assembler }.build();
    graph
}

fn empty_graph(code: &Code, parameters: &[(Variable, Type)], options: LiftOptions<'_>) -> Graph {
    let mut graph = Graph::new(parameters.iter().map(|&(_, ty)| ty), options.folds);
    if options.tracks_sources {
        graph.track_sources();
    }
    graph.reserve(code.instructions.len() / 2 + code.blocks.len() * 2);
    graph
}

fn initialize(
    assembler: &mut Assembler<'_>,
    zeros: &[(Variable, Type)],
    parameters: &[(Variable, Type)],
) {
    for &(local, ty) in zeros {
        let zero = assembler.graph.constant(ty, 0);
        assembler.set(local, zero);
    }
    for (index, &(variable, _)) in parameters.iter().enumerate() {
        assembler.set(variable, assembler.graph.parameters()[index]);
    }
}

/// The type of the function that `op` calls, if it is a call of Wasm code.
pub fn callee_type(module: &Module, op: Op) -> Option<&FuncType> {
    match op {
        Op::Call(function) | Op::CallGeneric(function) => Some(module.function_type(function)),
        Op::CallIndirect(call) => Some(module.signature(call.type_index)),
        Op::CallAddress(type_index) => Some(module.signature(type_index)),
        _ => None,
    }
}
