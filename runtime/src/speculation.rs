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

/// The record of one instance's failed guards.
#[derive(Default)]
pub(crate) struct Failures {
    total: Cell<u64>,
    /// For each function, when its failures so far would be due at the tolerated rate.
    paid_off_at: RefCell<BTreeMap<u32, Instant>>,
}

impl Failures {
    /// Counts a frame of `function` that resumes at time `now`, and says whether that is too many.
    pub(crate) fn note(&self, function: u32, now: Instant) -> bool {
        self.total.set(self.total.get() + 1);
        let mut functions = self.paid_off_at.borrow_mut();
        let paid_off_at = functions.entry(function).or_insert(now);
        *paid_off_at = now.max(*paid_off_at) + TOLERATED_INTERVAL;
        *paid_off_at > now + TOLERATED_INTERVAL * TOLERATED_BURST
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
        (1..100_000).find(|&count| failures.note(0, start + interval * count))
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
