//! Finds where variables are live and where they need phis.
//!
//! Each variable is followed on its own, so the cost is the size of the live ranges rather than
//! the number of variables times the number of blocks.

use crate::{BlockId, BlockMap, Flow, Groups};

/// A variable's number.
pub type Variable = u32;

const NONE: u32 = u32::MAX;

/// The reads and writes of variables. Those of one block are recorded together and in order.
pub struct Variables {
    last_access: Vec<Access>,
    /// Reads of the value that a variable has when a block starts.
    reads: Vec<(Variable, BlockId)>,
    writes: Vec<(Variable, BlockId)>,
}

#[derive(Clone, Copy)]
struct Access {
    read_in: u32,
    written_in: u32,
}

/// Lists of variables for each block, in ascending order.
pub struct Solution {
    /// Those that are live at the block's start and may arrive there with different values.
    pub phis: Groups<Variable>,
    /// Those that are live at the block's start, if that was asked for.
    pub live: Groups<Variable>,
}

impl Variables {
    /// Variables numbered below `count`, with no accesses yet.
    pub fn new(count: usize) -> Self {
        let last_access = vec![Access { read_in: NONE, written_in: NONE }; count];
        Self { last_access, reads: Vec::new(), writes: Vec::new() }
    }

    /// Records a read.
    pub fn read(&mut self, block: BlockId, variable: Variable) {
        let last = &mut self.last_access[variable as usize];
        if last.written_in != block.as_u32() && last.read_in != block.as_u32() {
            last.read_in = block.as_u32();
            self.reads.push((variable, block));
        }
    }

    /// Records a write.
    pub fn write(&mut self, block: BlockId, variable: Variable) {
        let last = &mut self.last_access[variable as usize];
        if last.written_in != block.as_u32() {
            last.written_in = block.as_u32();
            self.writes.push((variable, block));
        }
    }

    /// Finds the phis and, if it is wanted, the liveness.
    pub fn solve(&self, flow: &Flow, wants_liveness: bool) -> Solution {
        let count = self.last_access.len();
        let (reads, writes) = (Groups::new(count, &self.reads), Groups::new(count, &self.writes));
        let frontiers = dominance_frontiers(flow);
        // Each table holds the last variable for which its statement was true of a block.
        let [mut is_written, mut is_live, mut has_phi] =
            std::array::from_fn(|_| BlockMap::with_default(NONE));
        let (mut phis, mut live, mut pending) = (Vec::new(), Vec::new(), Vec::new());
        for variable in (0..count as u32).filter(|&variable| !reads.get(variable).is_empty()) {
            for &block in writes.get(variable) {
                is_written[block] = variable;
            }
            pending.extend(reads.get(variable));
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut is_live[block], variable) != variable {
                    if wants_liveness {
                        live.push((block.as_u32(), variable));
                    }
                    let passes_through = |&&from: &&BlockId| is_written[from] != variable;
                    pending.extend(flow.predecessors(block).iter().filter(passes_through));
                }
            }
            pending.extend(writes.get(variable));
            while let Some(block) = pending.pop() {
                for &merge in frontiers.get(block.as_u32()) {
                    if is_live[merge] == variable && has_phi[merge] != variable {
                        has_phi[merge] = variable;
                        phis.push((merge.as_u32(), variable));
                        pending.push(merge);
                    }
                }
            }
        }
        let blocks = flow.block_count();
        Solution { phis: Groups::new(blocks, &phis), live: Groups::new(blocks, &live) }
    }
}

/// For each block, the merges at which its dominance ends.
fn dominance_frontiers(flow: &Flow) -> Groups<BlockId> {
    let mut pairs = Vec::new();
    let mut last_merge = BlockMap::<BlockId>::new();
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
    }
    Groups::new(flow.block_count(), &pairs)
}
