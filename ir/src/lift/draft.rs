//! Where a draft, which is code that is wanted quickly, leaves for the function's generic body.
//!
//! It leaves at each exception handler: in C++ these hardly ever run, yet take much of the time to
//! compile. It also leaves an interpreter's loop after many turns, since that call may never end.

use super::code::Code;
use crate::ssa::Variable;
use crate::{BlockId, BlockMap, Flow, Groups, Module};

/// A loop around a switch of this many cases may be an interpreter, or any loop of Go's.
const INTERPRETER_CASES: u32 = 4;

/// Each exit stores all live variables, and the generic body loads them again. Without a limit on
/// their total, both could grow with the square of the function.
const MAX_STORED_PER_INSTRUCTION: usize = 8;

/// Whether a draft of the function may have such exits. Counters take the room for their frames.
pub(super) fn may_exit(module: &Module, function: u32) -> bool {
    let may_interpret = module.functions[function as usize].widest_switch >= INTERPRETER_CASES;
    module.counters().is_none() && (may_interpret || !module.tags.is_empty())
}

/// Whether exits at all handlers and loops would take little enough code, given what is `live` at each block.
pub(super) fn affords_exits(code: &Code, flow: &Flow, live: &Groups<Variable>) -> bool {
    let may_exit = |&&id: &&BlockId| code.blocks[id].dispatches || !flow.latches(id).is_empty();
    let exits = flow.order().iter().filter(may_exit);
    let stored: usize = exits.map(|block| live.get(block.as_u32()).len()).sum();
    stored <= code.instructions.len() * MAX_STORED_PER_INSTRUCTION
}

/// The headers of the loops that may be interpreters.
pub(super) fn interpreters(flow: &Flow) -> BlockMap<bool> {
    Code::loops_around_switches(flow, INTERPRETER_CASES as usize)
}
