//! Finds where variables are live and where they need phis.
//!
//! Each variable is followed on its own, so the cost is the size of the live ranges rather than
//! the number of variables times the number of blocks.

use super::RangeBudget;
use super::frontiers::frontiers;
use super::live_range::LiveRange;
use crate::{BlockId, Budget, Flow, Groups};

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
    /// Those that the budget did not cover, which are in no block's lists.
    pub sprawling: Vec<Variable>,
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

    /// Finds the phis and, if it is wanted, the liveness of the variables that the budget covers.
    pub fn solve_affordable(
        &self,
        flow: &Flow,
        wants_liveness: bool,
        budget: RangeBudget,
    ) -> Solution {
        let frontiers = frontiers(flow, budget.steps());
        let (mut phis, mut live) = (Vec::new(), Vec::new());
        let sprawling = self.follow_each(flow, budget, |range, writes| {
            let merges = match &frontiers {
                Some(frontiers) => range.merges_of_values(frontiers, writes)?,
                None => range.all_merges()?,
            };
            phis.extend(merges.iter().map(|merge| (merge.as_u32(), range.variable)));
            if wants_liveness {
                live.extend(range.blocks.iter().map(|block| (block.as_u32(), range.variable)));
            }
            Some(())
        });
        let blocks = flow.block_count();
        Solution { phis: Groups::new(blocks, &phis), live: Groups::new(blocks, &live), sprawling }
    }

    /// The phis of all variables, unless a pass's budget cannot pay for finding and making them.
    pub fn phis_within(&self, flow: &Flow, budget: &Budget) -> Option<Groups<Variable>> {
        let Solution { phis, sprawling, .. } =
            self.solve_affordable(flow, false, RangeBudget::of(budget.steps_left()));
        if !sprawling.is_empty() {
            budget.exhaust();
        }
        let inputs =
            |&block: &BlockId| phis.get(block.as_u32()).len() * flow.predecessors(block).len();
        budget.pay_for_growth(flow.order().iter().map(inputs).sum()).then_some(phis)
    }

    /// The variables whose live ranges the budget does not cover, if each holds just one value.
    pub fn sprawling(&self, flow: &Flow, budget: RangeBudget) -> Vec<Variable> {
        self.follow_each(flow, budget, |range, _| {
            budget.allows_value_across(range.blocks.len()).then_some(())
        })
    }

    /// Shows `visit` each variable's range and writes. Gives those for which the budget ran out.
    fn follow_each(
        &self,
        flow: &Flow,
        mut budget: RangeBudget,
        mut visit: impl FnMut(&mut LiveRange<'_>, &[BlockId]) -> Option<()>,
    ) -> Vec<Variable> {
        let count = self.last_access.len();
        let (reads, writes) = (Groups::new(count, &self.reads), Groups::new(count, &self.writes));
        budget.earn(self.reads.len() + self.writes.len());
        let mut range = LiveRange::new(flow, budget);
        let mut sprawls = |variable| {
            let (reads, writes) = (reads.get(variable), writes.get(variable));
            range.follow(variable, reads, writes).and_then(|()| visit(&mut range, writes)).is_none()
        };
        (0..count as u32).filter(|&it| !reads.get(it).is_empty() && sprawls(it)).collect()
    }
}
