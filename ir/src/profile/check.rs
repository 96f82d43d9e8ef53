//! Tells a profile that no run could have given, such as one that a tool has garbled.
//!
//! Hints never change results, but wrong ones cost time, and a module is better off with none.

use super::blocks::block_counts;
use crate::Module;
use crate::lift::{Ending, outline};

/// Fewer contradictions than this may well be someone's edits, or the noise of a tiny run.
const MIN_CONTRADICTIONS: f64 = 16.0;

/// The share of branch executions that may come from nowhere. A real run has next to none.
const MAX_UNEXPLAINED: f64 = 0.1;

/// Why a profile is not to be believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FalseProfile {
    /// Flow can be lost to traps, exits and exceptions, but never gained.
    #[error("its branches ran more often than they were reached")]
    ImpossibleCounts,
    /// The hints were derived from the counts, so one of the two was changed wholesale.
    #[error("most of its branch hints contradict its counts")]
    ContradictedCounts,
}

/// Checks that the module's counts, if it has any, agree with one another and with its hints.
pub fn check(module: &Module) -> Result<(), FalseProfile> {
    let (mut executions, mut unexplained, mut hinted, mut contradicted) = (0.0, 0.0, 0.0, 0.0);
    for (function, hints) in module.hints.functions() {
        let is_defined =
            module.functions.get(function as usize).is_some_and(|it| it.body.is_some());
        if !is_defined || hints.counts(0).is_none() {
            continue;
        }
        let outline = outline(module, function);
        let reached = block_counts(&outline, hints);
        for (id, block) in &outline.blocks {
            let Ending::Split { offset, .. } = block.ending else { continue };
            let counts = hints.counts(offset).unwrap_or_default();
            let ran: f64 = counts.iter().map(|&count| count as f64).sum();
            executions += ran;
            unexplained += (ran - reached[id]).max(0.0);
            if let (&[yes, no], Some(likely)) = (counts, hints.branch(offset)) {
                hinted += 1.0;
                contradicted += f64::from(likely != (yes >= no));
            }
        }
    }
    if unexplained > MIN_CONTRADICTIONS.max(MAX_UNEXPLAINED * executions) {
        return Err(FalseProfile::ImpossibleCounts);
    }
    if contradicted > MIN_CONTRADICTIONS.max(hinted / 2.0) {
        return Err(FalseProfile::ContradictedCounts);
    }
    Ok(())
}
