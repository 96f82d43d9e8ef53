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
    // Each table holds the last variable for which its statement was true of a block.
    is_written: BlockMap<Variable>,
    is_live: BlockMap<Variable>,
    has_phi: BlockMap<Variable>,
    phi_counts: BlockMap<u32>,
    pending: Vec<BlockId>,
}

impl<'a> LiveRange<'a> {
    pub fn new(flow: &'a Flow, budget: RangeBudget) -> Self {
        let [is_written, is_live, has_phi] =
            std::array::from_fn(|_| BlockMap::with_default(Variable::MAX));
        let (blocks, phi_counts, pending) = (Vec::new(), BlockMap::new(), Vec::new());
        Self {
            flow,
            budget,
            variable: 0,
            blocks,
            is_written,
            is_live,
            has_phi,
            phi_counts,
            pending,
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
        writes.iter().for_each(|&block| self.is_written[block] = variable);
        self.pending.extend(reads);
        while let Some(block) = self.pending.pop() {
            if std::mem::replace(&mut self.is_live[block], variable) != variable {
                let predecessors = self.flow.predecessors(block);
                self.budget.spend(predecessors.len())?;
                self.blocks.push(block);
                let passes_through = |&&from: &&BlockId| self.is_written[from] != variable;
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
                if self.is_live[merge] == self.variable && self.has_phi[merge] != self.variable {
                    self.has_phi[merge] = self.variable;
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
        if merges.iter().any(|&merge| self.phi_counts[merge] == self.budget.phis_per_merge) {
            return None;
        }
        merges.iter().for_each(|&merge| self.phi_counts[merge] += 1);
        Some(merges)
    }
}
