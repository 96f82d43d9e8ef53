//! Derives the standard hints from counts.

use cranelift_entity::EntitySet;
use rayon::prelude::*;

use super::CounterLayout;
use super::blocks::{block_counts, calls};
use super::priority::{Activity, priorities};
use crate::hints::{CallTarget, Frequency, FunctionHints, Hints};
use crate::lift::{Call, Ending, Outline, outline};
use crate::{BlockId, BlockMap, Module};

/// A branch is hinted if one side is taken this many times as often as the other. Engines without
/// the counts move the other side out of line, which only pays if it is rare.
const BIAS: u128 = 9;
/// Testing for more callees than this would cost more than the indirect call.
const MAX_CALL_TARGETS: usize = 8;
/// The least frequency of code that ran.
const SEEN: Frequency = Frequency::Log2(Frequency::MIN_LOG2 + 1);

pub(super) fn hints(module: &Module, counts: &Hints) -> Hints {
    let called: Vec<_> = counts.functions().filter(|(_, counts)| calls(counts) > 0.0).collect();
    let annotate = |(function, counts)| Annotator::new(module, function, counts).annotate();
    let (annotated, activities): (Vec<_>, Vec<_>) = called.into_par_iter().map(annotate).unzip();

    let mut hints = Hints::default();
    let priorities = priorities(module, &activities);
    for ((mut annotated, activity), priority) in
        annotated.into_iter().zip(&activities).zip(priorities)
    {
        annotated.priority = Some(priority);
        *hints.function_mut(activity.function) = annotated;
    }
    hints.copy_directives(&module.hints);
    hints
}

struct Annotator<'a> {
    function: u32,
    counts: &'a FunctionHints,
    outline: Outline,
    runs: BlockMap<f64>,
}

impl<'a> Annotator<'a> {
    fn new(module: &Module, function: u32, counts: &'a FunctionHints) -> Self {
        let outline = outline(module, function);
        Self { function, counts, runs: block_counts(&outline, counts), outline }
    }

    fn annotate(&self) -> (FunctionHints, Activity) {
        let mut hints = self.counts.clone();
        self.blocks_that_ran().for_each(|id| self.annotate_block(id, &mut hints));
        self.mark_never_seen(&mut hints);
        (hints, self.activity())
    }

    fn blocks_that_ran(&self) -> impl Iterator<Item = BlockId> {
        self.outline.blocks.keys().filter(|&id| self.runs[id] > 0.0)
    }

    /// The callees of an indirect call with their calls, the most frequent first.
    fn callees(&self, call: &Call) -> &[[u64; 2]] {
        self.counts.counts(call.offset).unwrap_or_default().as_chunks().0
    }

    fn annotate_block(&self, id: BlockId, hints: &mut FunctionHints) {
        let (block, frequency) = (&self.outline.blocks[id], self.frequency(id));
        if let Some(start) = block.start
            && !block.is_directed
            && !self.outline.opens_function(id)
        {
            hints.set_frequency(start, frequency);
        }
        for call in &block.calls {
            if !call.is_directed {
                hints.set_frequency(call.offset, frequency);
            }
            let targets = call_targets(self.callees(call));
            if !targets.is_empty() {
                hints.set_call_targets(call.offset, targets);
            }
        }
        if let Ending::Split { offset, is_switch: false, .. } = block.ending
            && let Some(likely) = self.counts.counts(offset).and_then(likely_condition)
        {
            hints.set_branch(offset, likely);
        }
    }

    fn activity(&self) -> Activity {
        let blocks = || self.blocks_that_ran().map(|id| (&self.outline.blocks[id], self.runs[id]));
        let callees = blocks().flat_map(|(block, _)| &block.calls).flat_map(|call| {
            self.callees(call).iter().map(|&[callee, _]| callee as u32).chain(call.callee)
        });
        Activity {
            function: self.function,
            calls: calls(self.counts),
            instructions: blocks().map(|(block, runs)| runs * block.size as f64).sum(),
            most_runs: blocks().map(|(_, runs)| runs).fold(0.0, f64::max),
            callees: callees.collect(),
        }
    }

    fn frequency(&self, block: BlockId) -> Frequency {
        let frequency = Frequency::from_ratio(self.runs[block] / calls(self.counts));
        if frequency.is_never_seen() { SEEN } else { frequency }
    }

    /// Marks the first instruction on each path from code that ran into code that did not.
    fn mark_never_seen(&self, hints: &mut FunctionHints) {
        let ran = self.blocks_that_ran();
        let mut pending: Vec<_> = ran.flat_map(|id| self.outline.successors(id)).copied().collect();
        let mut visited = EntitySet::<BlockId>::new();
        while let Some(id) = pending.pop() {
            if self.runs[id] == 0.0 && visited.insert(id) {
                match self.outline.blocks[id].start {
                    Some(start) => hints.set_frequency(start, Frequency::NEVER_SEEN),
                    None => pending.extend(self.outline.successors(id)),
                }
            }
        }
    }
}

fn likely_condition(counts: &[u64]) -> Option<bool> {
    let &[yes, no] = counts else { return None };
    (u128::from(yes.max(no)) >= BIAS * u128::from(yes.min(no))).then_some(yes > no)
}

/// The shares of `callees`, which are listed with their calls, the most frequent first.
fn call_targets(callees: &[[u64; 2]]) -> Vec<CallTarget> {
    let total: u128 = callees.iter().map(|&[_, calls]| u128::from(calls)).sum();
    // Once the counters are full, this many of any callee's calls may have been others'.
    let doubtful = callees.get(CounterLayout::CALLEES - 1).map_or(0, |&[_, calls]| calls);
    let target = |&[function, calls]: &[u64; 2]| CallTarget {
        function: function as u32,
        percent: (u128::from(calls - doubtful) * 100 / total) as u8,
    };
    let frequent = callees.iter().take(MAX_CALL_TARGETS);
    frequent.map(target).take_while(|target| target.percent > 0).collect()
}
