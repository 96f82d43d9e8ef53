//! Dominance frontiers: for each block, the merges at which its dominance ends.

use crate::{BlockId, BlockMap, Flow, Groups};

/// Nested loops make the frontiers grow with the square of their depth.
const MAX_ENTRIES_PER_BLOCK: usize = 32;

/// The frontiers, unless they would have more than `most` entries, or too many for each block.
pub(super) fn frontiers(flow: &Flow, most: usize) -> Option<Groups<BlockId>> {
    let most = most.min(MAX_ENTRIES_PER_BLOCK * flow.block_count());
    let mut pairs = Vec::new();
    let mut last_merge = BlockMap::<BlockId>::with_capacity(flow.block_count());
    for &merge in flow.order() {
        for &from in flow.predecessors(merge) {
            let mut runner = Some(from);
            while let Some(block) = runner.filter(|_| runner != flow.dominator(merge))
                && std::mem::replace(&mut last_merge[block], merge) != merge
            {
                pairs.push((block.as_u32(), merge));
                runner = flow.dominator(block);
            }
        }
        if pairs.len() > most {
            return None;
        }
    }
    Some(Groups::new(flow.block_count(), &pairs))
}
