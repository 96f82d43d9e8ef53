//! What a module's hints say about whole functions.

use sealift_ir::Module;
use sealift_ir::hints::{Hint, HintKind};

use crate::Reason;

/// Speculating costs a second body, which a function must earn with this share of all branches.
const MIN_SHARE: f64 = 1.0 / 2000.0;

/// A function that gave up speculating pays a few nanoseconds on each call. It must be this busy,
/// in branches or loop iterations per call, for a wrong profile to cost little.
const MIN_WORK_PER_CALL: f64 = 12.0;

/// The totals of a profile's counts.
pub(crate) struct Profile {
    functions: Vec<Totals>,
    branches: f64,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    /// How often the function was called, if it has counts.
    calls: Option<f64>,
    branches: f64,
    /// The highest frequency hint in it.
    peak_frequency: f64,
}

impl Profile {
    pub fn new(module: &Module) -> Self {
        let mut functions = vec![Totals::default(); module.functions.len()];
        for (index, hints) in module.hints.functions() {
            let Some(totals) = functions.get_mut(index as usize) else { continue };
            totals.branches = hints.total_count();
            totals.calls = hints.counts(0).map(|calls| calls.iter().map(|&it| it as f64).sum());
            for (_, hint) in hints.of_kind(HintKind::Frequency) {
                if let Hint::Frequency(frequency) = hint {
                    let per_call = frequency.per_call().unwrap_or(0.0);
                    totals.peak_frequency = totals.peak_frequency.max(per_call);
                }
            }
        }
        let branches = functions.iter().map(|totals| totals.branches).sum::<f64>().max(1.0);
        Self { functions, branches }
    }

    /// How often something ran that runs `per_call` times in each call of `function`.
    pub fn executions(&self, function: u32, per_call: f64) -> Option<f64> {
        Some(self.functions[function as usize].calls? * per_call)
    }

    /// The same, for each branch that the whole program took.
    pub fn share(&self, function: u32, per_call: f64) -> Option<f64> {
        Some(self.executions(function, per_call)? / self.branches)
    }

    /// Whether the function's own body is worth guards.
    pub fn favours_speculation(&self, function: u32) -> Result<(), Reason> {
        let Totals { calls, branches, peak_frequency } = self.functions[function as usize];
        match calls {
            Some(_) if branches < MIN_SHARE * self.branches => Err(Reason::ColdFunction),
            Some(calls) if branches >= MIN_WORK_PER_CALL * calls => Ok(()),
            None if peak_frequency >= MIN_WORK_PER_CALL => Ok(()),
            _ => Err(Reason::ShortFunction),
        }
    }
}
