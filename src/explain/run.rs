//! What a run of the compiled code showed.

use std::collections::BTreeMap;
use std::io;
use std::time::{Duration, Instant};

use sealift_runtime::{GuardFailures, Samples};

use super::Explanation;
use crate::{Instance, Module, StoreCore};

/// Where a run spent its CPU time, and which of its guards failed.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub(super) time: Duration,
    pub(super) samples: Samples,
    failures: Vec<GuardFailures>,
}

/// The failures of the guards that resume at one point, between which a run cannot tell.
pub(super) struct FailedGuards {
    /// A function and an offset in the module for each guard, sorted.
    pub guards: Vec<(u32, u32)>,
    pub failures: GuardFailures,
}

impl Run {
    /// Samples this thread while `work` runs `module`. When the guest has ended, `work` is to pass
    /// its instance to [`Self::inspect`].
    pub fn watch<R>(module: &Module, work: impl FnOnce(&mut Self) -> R) -> io::Result<(R, Self)> {
        let mut run = Self::default();
        let ((result, time), samples) = sealift_runtime::sample(module, || {
            let start = Instant::now();
            (work(&mut run), start.elapsed())
        })?;
        Ok((result, Self { time, samples, ..run }))
    }

    /// Reads which of an instance's guards have failed. One of another store has none.
    pub fn inspect(&mut self, store: &StoreCore, instance: Instance) {
        self.failures = store.guard_failures(instance).unwrap_or_default();
    }

    pub(super) fn sample_count(&self) -> u32 {
        self.samples.in_code.iter().map(|&(_, count)| count).sum::<u32>() + self.samples.elsewhere
    }

    /// The samples in a range of the module's code.
    pub(super) fn samples_in(&self, start: u32, end: u32) -> u32 {
        let all = &self.samples.in_code;
        let index = |bound| all.partition_point(|&(offset, _)| offset < bound);
        all[index(start)..index(end)].iter().map(|&(_, count)| count).sum()
    }
}

impl Explanation {
    /// The guards that failed, the most often first.
    pub(super) fn failed_guards(&self) -> Vec<FailedGuards> {
        let failures = self.run.iter().flat_map(|run| &run.failures);
        let mut by_point: BTreeMap<_, _> = failures
            .map(|&it| ((it.function, it.block), FailedGuards { guards: Vec::new(), failures: it }))
            .collect();
        for guard in self.journals.iter().flat_map(|journal| &journal.guards) {
            if let Some(failed) = by_point.get_mut(&guard.resumes_at) {
                failed.guards.extend(guard.place.frames.last());
            }
        }
        let mut failed: Vec<_> = by_point.into_values().collect();
        for FailedGuards { guards, .. } in &mut failed {
            guards.sort_unstable();
            guards.dedup();
        }
        failed.sort_by_key(|it| std::cmp::Reverse(it.failures.count));
        failed
    }
}
