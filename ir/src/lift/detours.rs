//! Keeps resumed frames out of the middle of an interpreter's loop.
//!
//! A way into a loop gives every live variable a phi there, even one that the loop never changes,
//! and the register allocator turns these into moves in the handlers. So a frame that resumes in
//! such a loop runs a copy of the blocks up to the next header, and enters the real loop there.

use rustc_hash::FxHashMap;

use super::code::{Code, Exit};
use crate::{BlockId, BlockMap, Flow, Loops, ResumePoint};

/// Only a loop around a switch this wide holds enough variables for long enough to be worth a copy.
const MIN_CASES: usize = 32;

/// Copies the blocks that lead from `points` to the `headers` of wide loops. Gives each one's copy.
pub(super) fn add(
    code: &mut Code,
    flow: &Flow,
    points: &[ResumePoint],
    headers: &[ResumePoint],
) -> FxHashMap<BlockId, BlockId> {
    let mut copies = FxHashMap::default();
    if headers.is_empty() {
        return copies;
    }
    let (loops, interpreters) = (Loops::new(flow), Code::loops_around_switches(flow, MIN_CASES));
    let headers = headers.iter().map(|&header| Code::block_at(header));
    let mut is_copied = BlockMap::<bool>::new();
    for id in headers.clone().filter(|&it| interpreters[it]).filter_map(|it| loops.headed_by(it)) {
        loops.blocks(id).iter().for_each(|&block| is_copied[block] = true);
    }
    headers.for_each(|header| is_copied[header] = false);

    let first_copy = code.blocks.len();
    let mut pending: Vec<_> = points.iter().map(|&point| Code::block_at(point)).collect();
    while let Some(block) = pending.pop() {
        if std::mem::take(&mut is_copied[block]) {
            copies.insert(block, code.blocks.push(code.blocks[block].clone()));
            pending.extend(flow.successors(block));
        }
    }
    let divert = |target: &mut BlockId| *target = *copies.get(target).unwrap_or(target);
    for copy in code.blocks.values_mut().skip(first_copy) {
        match &mut copy.exit {
            Exit::Jump(target) => divert(target),
            Exit::Split(split) => split.arms.iter_mut().for_each(|arm| divert(&mut arm.target)),
            Exit::Leave(_) | Exit::Unused => {}
        }
    }
    copies
}
