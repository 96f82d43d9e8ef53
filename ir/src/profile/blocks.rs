//! How often each block ran, given how often each split took each arm.
//!
//! Counts only flow forward, from the entry and the arms. Nothing assumes that a block was left as
//! often as it was entered, so a run that ends in a trap or an exit may credit some code with a run
//! too many, but never with too few.

use crate::hints::FunctionHints;
use crate::lift::{Ending, Outline};
use crate::{BlockId, BlockMap};

/// The executions of each block. They are floats because only ratios are made of them.
pub(super) fn block_counts(outline: &Outline, counts: &FunctionHints) -> BlockMap<f64> {
    let mut runs = BlockMap::<f64>::new();
    let mut unknown_jumps = BlockMap::<u32>::new();
    runs[BlockId::ENTRY] = calls(counts);
    for (id, block) in &outline.blocks {
        if let Some((offset, index)) = block.handler {
            runs[id] += count(counts, offset, index);
        }
        match &block.ending {
            &Ending::Jump(target) => unknown_jumps[target] += 1,
            Ending::Split { offset, targets, .. } => {
                for (&target, &count) in targets.iter().zip(counts.counts(*offset).unwrap_or(&[])) {
                    runs[target] += count as f64;
                }
            }
            Ending::Leave => {}
        }
    }

    let mut known: Vec<_> = outline.blocks.keys().filter(|&id| unknown_jumps[id] == 0).collect();
    while let Some(id) = known.pop() {
        if let Some(target) = outline.jump_target(id) {
            runs[target] += runs[id];
            unknown_jumps[target] -= 1;
            known.extend((unknown_jumps[target] == 0).then_some(target));
        }
    }

    // What remains are loops without a split. Nothing counted their turns, so each entry gets one.
    for id in outline.blocks.keys() {
        let unvisited = |&block: &BlockId| std::mem::take(&mut unknown_jumps[block]) > 0;
        let around = std::iter::successors(Some(id), |&block| outline.jump_target(block));
        let cycle: Vec<_> = around.take_while(unvisited).collect();
        let entries = cycle.iter().map(|&block| runs[block]).sum();
        cycle.into_iter().for_each(|block| runs[block] = entries);
    }
    runs
}

/// How often a function was called.
pub(super) fn calls(counts: &FunctionHints) -> f64 {
    count(counts, 0, 0)
}

fn count(counts: &FunctionHints, offset: u32, index: usize) -> f64 {
    counts.counts(offset).and_then(|all| all.get(index)).map_or(0.0, |&count| count as f64)
}
