//! The raw counts of one or more runs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::layout::sites;
use super::{CounterLayout, annotate};
use crate::Module;
use crate::hints::{Hint, Hints, Site};

/// How often a module's functions were called, its branches taken and its callees chosen.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// Holds only counts, which fit their sites and are not all zero.
    counts: Hints,
}

impl Profile {
    /// Adds the counters in the scratch area of an instrumented instance.
    ///
    /// # Panics
    ///
    /// If `scratch` is too small for `layout`.
    pub fn add_counters(&mut self, layout: &CounterLayout, scratch: &[u8]) {
        let (counters, _) = scratch.as_chunks();
        let mut counts = Vec::new();
        for (function, sites) in layout.functions() {
            for site in sites {
                counts.clear();
                counts.extend(counters[site.counters()].iter().copied().map(u64::from_ne_bytes));
                if site.site == Site::IndirectCall {
                    let callees = counts.as_chunks::<{ CounterLayout::COUNTERS_PER_CALLEE }>().0;
                    counts = callees.iter().flat_map(|&[_, index, calls]| [index, calls]).collect();
                }
                self.add(function, site.offset, site.site, &counts);
            }
        }
    }

    /// Adds the counts in a module's hints, except any that do not fit its code.
    pub fn add_recorded(&mut self, module: &Module) {
        let functions = module.functions.len();
        for (function, hints) in module.hints.functions() {
            if function as usize >= functions {
                continue;
            }
            for site in sites(module, function) {
                if let Some(counts) = hints.counts(site.offset)
                    && site.site.check(&Hint::Counts(counts.to_vec()), functions).is_ok()
                {
                    self.add(function, site.offset, site.site, counts);
                }
            }
        }
    }

    /// The counts, the hints that follow from them, and the module's own hints that turn
    /// optimization on or off. `module` must have the code that was counted.
    pub fn hints(&self, module: &Module) -> Hints {
        annotate::hints(module, &self.counts)
    }

    fn add(&mut self, function: u32, offset: u32, site: Site, counts: &[u64]) {
        if counts.iter().all(|&count| count == 0) {
            return;
        }
        let hints = self.counts.function_mut(function);
        let earlier = hints.counts(offset).unwrap_or_default();
        let sum = match site {
            Site::IndirectCall => add_callees(earlier, counts),
            _ => add_each(earlier, counts),
        };
        if !sum.is_empty() {
            hints.set_counts(offset, sum);
        }
    }
}

fn add_each(earlier: &[u64], counts: &[u64]) -> Vec<u64> {
    let earlier = earlier.iter().chain(std::iter::repeat(&0));
    counts.iter().zip(earlier).map(|(count, &earlier)| count.saturating_add(earlier)).collect()
}

/// Adds two lists of callees and their calls. The result lists the most frequent first.
fn add_callees(earlier: &[u64], counts: &[u64]) -> Vec<u64> {
    let mut totals = BTreeMap::<u64, u64>::new();
    for &[callee, calls] in earlier.as_chunks().0.iter().chain(counts.as_chunks().0) {
        let total = totals.entry(callee).or_default();
        *total = total.saturating_add(calls);
    }
    let mut callees: Vec<_> = totals.into_iter().filter(|&(_, calls)| calls > 0).collect();
    callees.sort_by_key(|&(_, calls)| Reverse(calls));
    callees.into_iter().flat_map(<[u64; 2]>::from).collect()
}
