//! Which successor a split takes, and how probably.

use std::sync::Arc;

use super::{CaseTable, Graph, NodeId, Op};
use crate::Probability;

impl Graph {
    /// The probability that `begin` is the successor that its split takes.
    pub fn probability(&self, begin: NodeId) -> Probability {
        match self.op(begin) {
            Op::Begin(probability) => probability,
            _ => Probability::ALWAYS,
        }
    }

    /// Gives the successors of `split` probabilities in proportion to `weights`.
    pub fn set_weights(&mut self, split: NodeId, weights: &[f64]) {
        let total: f64 = weights.iter().sum();
        let share = |weight: &f64| Probability::from_f64(weight / total.max(f64::MIN_POSITIVE));
        let mut probabilities: smallvec::SmallVec<[_; 4]> = weights.iter().map(share).collect();
        Probability::normalize(&mut probabilities);
        for (index, probability) in probabilities.into_iter().enumerate() {
            self.set_op(self.successors(split)[index], Op::Begin(probability));
        }
    }

    /// For each index of a switch the number of its successor; the last is for all other indices.
    pub fn cases(&self, table: CaseTable) -> &Arc<[u32]> {
        &self.case_tables[table]
    }

    /// Adds the [cases](Self::cases) of a switch.
    pub fn add_cases(&mut self, cases: Arc<[u32]>) -> CaseTable {
        self.list_entries += cases.len();
        self.case_tables.push(cases)
    }

    /// The number of the successor that a split with operation `op` takes for a known input.
    pub fn successor_for(&self, op: Op, input: i64) -> usize {
        match op {
            Op::Switch(table) => {
                let cases = self.cases(table);
                cases[(input as u32 as usize).min(cases.len() - 1)] as usize
            }
            _ => usize::from(input == 0),
        }
    }
}
