//! Decides when a function's guards fail so often that it should stop speculating.
//!
//! What matters is the rate of failures, not their number: a failure costs a fixed, short time on
//! top of running generic code. Measuring that rate by the clock costs the fast path nothing.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// A failure costs about a hundredth of this, so rarer failures than one in this time are free.
const TOLERATED_INTERVAL: Duration = Duration::from_micros(10);

/// How many failures beyond the tolerated rate may pile up.
const TOLERATED_BURST: u32 = 100;

/// The failures of the guards that resume at one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GuardFailures {
    /// The function that holds the guards.
    pub function: u32,
    /// The compiler's number for the block of it at which they resume.
    pub block: u32,
    /// How often they failed.
    pub count: u64,
    /// Whether the function's guards have failed too often for it to go on speculating.
    pub gave_up: bool,
}

/// The record of one instance's failed guards.
#[derive(Default)]
pub(crate) struct Failures {
    total: Cell<u64>,
    functions: RefCell<BTreeMap<u32, Record>>,
}

/// The failures in one function.
struct Record {
    /// When those so far would be due at the tolerated rate.
    paid_off_at: Instant,
    gave_up: bool,
    by_block: BTreeMap<u32, u64>,
}

impl Failures {
    /// Counts a frame of `function` that resumes at time `now`, and says whether that is too many.
    pub(crate) fn note(&self, function: u32, block: u32, now: Instant) -> bool {
        self.total.set(self.total.get() + 1);
        let mut functions = self.functions.borrow_mut();
        let fresh = || Record { paid_off_at: now, gave_up: false, by_block: BTreeMap::new() };
        let record = functions.entry(function).or_insert_with(fresh);
        *record.by_block.entry(block).or_default() += 1;
        record.paid_off_at = now.max(record.paid_off_at) + TOLERATED_INTERVAL;
        record.gave_up |= record.paid_off_at > now + TOLERATED_INTERVAL * TOLERATED_BURST;
        record.gave_up
    }

    pub(crate) fn by_guard(&self) -> Vec<GuardFailures> {
        let mut all = Vec::new();
        for (&function, Record { gave_up, by_block, .. }) in self.functions.borrow().iter() {
            // Block zero stands for the frames of callers.
            for (&block, &count) in by_block.range(1..) {
                all.push(GuardFailures { function, block, count, gave_up: *gave_up });
            }
        }
        all
    }

    pub(crate) fn total(&self) -> u64 {
        self.total.get()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failures_until_giving_up(interval: Duration) -> Option<u32> {
        let (failures, start) = (Failures::default(), Instant::now());
        (1..100_000).find(|&count| failures.note(0, 1, start + interval * count))
    }

    #[test]
    fn rare_failures_are_tolerated_for_ever() {
        assert_eq!(failures_until_giving_up(TOLERATED_INTERVAL), None);
    }

    #[test]
    fn a_burst_of_failures_is_not() {
        assert_eq!(failures_until_giving_up(Duration::ZERO), Some(TOLERATED_BURST + 1));
    }
}
