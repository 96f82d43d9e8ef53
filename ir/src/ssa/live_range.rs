//! Follows one variable at a time through the flow. Each search fails if the budget runs out.

use smallvec::SmallVec;

use super::budget::STEPS_PER_PHI_INPUT;
use super::{RangeBudget, Variable};
use crate::{BlockId, BlockMap, Flow, Groups};

type Merges = SmallVec<[BlockId; 8]>;

pub(super) struct LiveRange<'a> {
    flow: &'a Flow,
    budget: RangeBudget,
    pub variable: Variable,
    /// The blocks at whose start it is live.
    pub blocks: Vec<BlockId>,
    marks: BlockMap<Marks>,
    pending: Vec<BlockId>,
}

/// The last variable for which each statement was true of a block, and the number of its phis.
#[derive(Clone, Copy)]
struct Marks {
    is_written: Variable,
    is_live: Variable,
    has_phi: Variable,
    phis: u32,
}

impl<'a> LiveRange<'a> {
    pub fn new(flow: &'a Flow, budget: RangeBudget) -> Self {
        let none = Variable::MAX;
        let mut marks = BlockMap::with_default(Marks {
            is_written: none,
            is_live: none,
            has_phi: none,
            phis: 0,
        });
        marks.resize(flow.block_count());
        Self {
            flow,
            budget,
            variable: none,
            blocks: Vec::with_capacity(flow.block_count()),
            marks,
            pending: Vec::new(),
        }
    }

    /// Turns to another variable, and finds its blocks.
    pub fn follow(
        &mut self,
        variable: Variable,
        reads: &[BlockId],
        writes: &[BlockId],
    ) -> Option<()> {
        self.variable = variable;
        self.budget.earn(reads.len() + writes.len());
        self.blocks.clear();
        self.pending.clear();
        writes.iter().for_each(|&block| self.marks[block].is_written = variable);
        self.pending.extend(reads);
        while let Some(block) = self.pending.pop() {
            if std::mem::replace(&mut self.marks[block].is_live, variable) != variable {
                let predecessors = self.flow.predecessors(block);
                self.budget.spend(predecessors.len())?;
                self.blocks.push(block);
                let passes_through = |&&from: &&BlockId| self.marks[from].is_written != variable;
                self.pending.extend(predecessors.iter().filter(passes_through));
            }
        }
        Some(())
    }

    /// The merges in the range that the values of different `writes` can reach.
    pub fn merges_of_values(
        &mut self,
        frontiers: &Groups<BlockId>,
        writes: &[BlockId],
    ) -> Option<Merges> {
        let mut merges = Merges::new();
        self.pending.extend(writes);
        while let Some(block) = self.pending.pop() {
            let frontier = frontiers.get(block.as_u32());
            self.budget.spend(frontier.len())?;
            for &merge in frontier {
                if self.marks[merge].is_live == self.variable
                    && self.marks[merge].has_phi != self.variable
                {
                    self.marks[merge].has_phi = self.variable;
                    merges.push(merge);
                    self.pending.push(merge);
                }
            }
        }
        self.with_phis(merges)
    }

    /// Every merge in the range. That takes no frontiers, but some of the phis are needless.
    pub fn all_merges(&mut self) -> Option<Merges> {
        let is_merge = |&block: &BlockId| self.flow.predecessors(block).len() > 1;
        let merges: Merges = self.blocks.iter().copied().filter(is_merge).collect();
        // The register allocator takes time for each pair of a variable's phis in nested loops.
        let headers = merges.iter().filter(|&&merge| !self.flow.latches(merge).is_empty());
        self.budget.spend(headers.count().pow(2))?;
        self.with_phis(merges)
    }

    fn with_phis(&mut self, merges: Merges) -> Option<Merges> {
        let inputs: usize = merges.iter().map(|&merge| self.flow.predecessors(merge).len()).sum();
        self.budget.spend(inputs * STEPS_PER_PHI_INPUT)?;
        if merges.iter().any(|&merge| self.marks[merge].phis == self.budget.phis_per_merge) {
            return None;
        }
        merges.iter().for_each(|&merge| self.marks[merge].phis += 1);
        Some(merges)
    }
}
