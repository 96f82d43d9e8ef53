//! Where a draft, which is code that is wanted quickly, leaves for the function's generic body.
//!
//! It leaves at each exception handler: in C++ these hardly ever run, yet take much of the time to
//! compile. It also leaves an interpreter's loop after many turns, since that call may never end.

use super::code::{Code, Exit};
use crate::{BlockId, BlockMap, Flow, Loops, Module};

/// A loop around a switch of this many cases may be an interpreter, or any loop of Go's.
const INTERPRETER_CASES: u32 = 4;

/// Whether a draft of the function may have such exits. Counters take the room for their frames.
pub(super) fn may_exit(module: &Module, function: u32) -> bool {
    let may_interpret = module.functions[function as usize].widest_switch >= INTERPRETER_CASES;
    module.counters().is_none() && (may_interpret || !module.tags.is_empty())
}

/// The headers of the loops that may be interpreters.
pub(super) fn interpreters(code: &Code, flow: &Flow) -> BlockMap<bool> {
    let dispatches = |&&block: &&BlockId| match &code.blocks[block].exit {
        Exit::Split(split) => split.arms.len() >= INTERPRETER_CASES as usize,
        _ => false,
    };
    let (mut headers, mut loops) = (BlockMap::new(), None);
    for &block in flow.order().iter().filter(dispatches) {
        let loops = loops.get_or_insert_with(|| Loops::new(flow));
        if let Some(id) = loops.innermost(block) {
            headers[loops[id].header] = true;
        }
    }
    headers
}
