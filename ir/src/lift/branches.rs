//! Decodes conditional branches, and their hints into probabilities.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use wasmparser::BrTable;

use super::code::{Exit, Split};
use super::decode::{Decoder, VALIDATED};
use crate::hints::Frequency;
use crate::ssa::Arm;
use crate::{BlockId, Probability, Relation, Type};

/// What a branch hint says without counts: rare enough to defer, and to unroll the loop it leaves.
const UNLIKELY: Probability = Probability::ratio(1, 128);

impl Decoder<'_> {
    /// The block that a split takes to branch, while the split's input is still on the stack: the
    /// label, or a block that [`Self::fill_edge`] makes count the branch and move the values first.
    fn edge(&mut self, depth: u32) -> BlockId {
        match self.misplaced_values(depth, self.stack.len() - 1) {
            0 if self.module.counters().is_none() => self.label(depth),
            _ => self.new_block(),
        }
    }

    fn fill_edge(&mut self, edge: BlockId, depth: u32, counter: Option<u32>) {
        if self.frame(depth).label != Some(edge) {
            self.start(edge);
            self.count(counter);
            self.branch(depth);
        }
    }

    pub(super) fn branch_if(&mut self, depth: u32) {
        let (taken, next) = (self.edge(depth), self.new_block());
        self.finish_with_if(taken, next);
        self.fill_edge(taken, depth, self.counter(0));
        self.start(next);
        self.count(self.counter(1));
    }

    /// The branch drops the reference, so it always has a block of its own.
    pub(super) fn branch_on_null(&mut self, depth: u32) {
        self.push_comparison(self.stack.len() - 1, Relation::Eq, 0);
        let (taken, next) = (self.new_block(), self.new_block());
        self.finish_with_if(taken, next);
        self.pop(1);
        self.fill_edge(taken, depth, self.counter(0));
        self.push(Type::Ref);
        self.start(next);
        self.count(self.counter(1));
    }

    pub(super) fn branch_on_non_null(&mut self, depth: u32) {
        self.push_comparison(self.stack.len() - 1, Relation::Ne, 0);
        self.branch_if(depth);
        self.pop(1);
    }

    fn counts(&self) -> Option<&[u64]> {
        self.hints.counts(self.hint_offset).filter(|_| self.trusts_profile)
    }

    pub(super) fn finish_with_if(&mut self, if_true: BlockId, if_false: BlockId) {
        let likely = self.hints.branch(self.hint_offset).filter(|_| self.trusts_profile);
        let arms = match (self.counts(), likely) {
            // Counts yield to a branch hint that someone changed.
            (Some(&[yes, no]), _) if likely.is_none_or(|likely| likely == (yes >= no)) => {
                counted_arms(&[if_true, if_false], &[yes, no])
            }
            (_, Some(likely)) => {
                let probability = if likely { UNLIKELY.complement() } else { UNLIKELY };
                smallvec![arm(if_true, probability), arm(if_false, probability.complement())]
            }
            (_, None) => counted_arms(&[if_true, if_false], &[0, 0]),
        };
        self.finish_with_split(None, arms);
    }

    pub(super) fn finish_with_split(
        &mut self,
        cases: Option<Arc<[u32]>>,
        arms: SmallVec<[Arm; 2]>,
    ) {
        let (offset, input, hint) = (self.hint_offset, self.pop(1), self.frequency);
        self.finish(Exit::Split(Split { offset, input, cases, arms, hint }));
    }

    pub(super) fn branch_table(&mut self, table: &BrTable<'_>) {
        let entries = table.targets().map(|depth| depth.expect(VALIDATED)).chain([table.default()]);
        let (mut depths, mut arm_of_depth) = (Vec::new(), FxHashMap::default());
        let mut counters = Vec::new();
        let cases: Arc<[u32]> = entries
            .enumerate()
            .map(|(entry, depth)| {
                *arm_of_depth.entry(depth).or_insert_with(|| {
                    counters.push(self.counter(entry));
                    depths.push(depth);
                    depths.len() as u32 - 1
                })
            })
            .collect();
        if let [depth] = depths[..] {
            self.pop(1);
            self.count(counters[0]);
            return self.branch(depth);
        }
        self.start_resumable_block();
        let mut totals = vec![0_u64; depths.len()];
        let counts = self.counts().filter(|all| all.len() == cases.len());
        for (&arm, &count) in cases.iter().zip(counts.unwrap_or_default()) {
            totals[arm as usize] = totals[arm as usize].saturating_add(count);
        }
        let edges: Vec<_> = depths.iter().map(|&depth| self.edge(depth)).collect();
        self.finish_with_split(Some(cases), counted_arms(&edges, &totals));
        for ((edge, depth), counter) in edges.into_iter().zip(depths).zip(counters) {
            self.fill_edge(edge, depth, counter);
        }
    }
}

pub(super) fn arm(target: BlockId, probability: Probability) -> Arm {
    Arm { target, probability, hint: None }
}

/// Arms in proportion to how often each was taken; unknown if none ever was.
fn counted_arms(targets: &[BlockId], counts: &[u64]) -> SmallVec<[Arm; 2]> {
    let total: f64 = counts.iter().map(|&count| count as f64).sum();
    let counted = |(&target, &count): (&BlockId, &u64)| match count {
        _ if total == 0.0 => arm(target, Probability::UNKNOWN),
        0 => Arm { hint: Some(Frequency::NEVER_SEEN), ..arm(target, Probability::NEVER) },
        _ => arm(target, Probability::from_f64(count as f64 / total)),
    };
    targets.iter().zip(counts).map(counted).collect()
}
