//! How much to measure.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::statistics::{Estimate, FEWEST_FOR_INTERVAL};

/// Short runs are batched up to this, so that reading the clock costs nothing in comparison.
pub const SAMPLE_TIME: Duration = Duration::from_micros(2500);
/// Processes differ more than the samples in one do, so time is better spent on more processes.
const SAMPLES: u64 = 10;
/// Enough for caches, predictors and the first touch of each page.
const WARMUP_TIME: Duration = Duration::from_millis(5);
/// What is cold at the start of so long a run is a negligible part of it.
pub const LONG_RUN: Duration = Duration::from_millis(250);

/// What each measuring process does. It is the same for all variants, so that none is warmer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// Runs that are not counted.
    pub warmup: u64,
    pub samples: u64,
    /// Runs in each sample.
    pub batch: u64,
}

impl Plan {
    /// The plan for runs that each take about so many seconds.
    pub fn for_runs_of(seconds: f64) -> Self {
        let runs_in = |time: Duration| (time.as_secs_f64() / seconds).ceil() as u64;
        let batch = runs_in(SAMPLE_TIME);
        Self {
            warmup: if seconds < LONG_RUN.as_secs_f64() { runs_in(WARMUP_TIME) } else { 0 },
            samples: runs_in(SAMPLE_TIME * SAMPLES as u32).div_ceil(batch),
            batch,
        }
    }

    /// Warms up if and only if an earlier plan did, so that no cold run is set against a warm one.
    pub fn as_warm_as(self, earlier: Self) -> Self {
        Self { warmup: if earlier.warmup == 0 { 0 } else { self.warmup.max(1) }, ..self }
    }
}

/// A ratio that is known to within this factor shows a change of a tenth nearly always.
const PRECISE_ENOUGH: f64 = 1.04;
/// Rounds are added this many at a time, since looking after each would favour lucky intervals.
const ADDED_ROUNDS: u32 = 10;

/// How many rounds a stage has. In a round, each variant gets one process.
#[derive(Clone, Copy, Debug)]
pub struct Rounds {
    least: u32,
    most: u32,
    /// Between those, as many as fit in this time for each variant.
    time: Duration,
    /// While a ratio is imprecise, rounds are added until they have taken this for each variant.
    patience: Duration,
}

impl Rounds {
    pub const ONE: Self =
        Self { least: 1, most: 1, time: Duration::ZERO, patience: Duration::ZERO };
    /// The code is kept, so a slow compilation need happen only once.
    pub const COMPILING: Self = Self { most: 10, time: Duration::from_secs(3), ..Self::ONE };
    /// Thirty resolve a few percent on a shared machine, and ten still give a usable interval.
    pub const RUNNING: Self = Self {
        least: 10,
        most: 30,
        time: Duration::from_secs(5),
        patience: Duration::from_secs(20),
    };
    /// Each of these processes gives only one sample, so short ones need more.
    pub const WHOLE_PROCESSES: Self = Self { most: 100, ..Self::RUNNING };

    /// Exactly `count` rounds, if it is given.
    pub fn overridden(self, count: Option<u32>) -> Self {
        count.map_or(self, |count| Self { least: count, most: count, ..Self::ONE })
    }

    /// The number of rounds, if a process takes `pace` on average.
    pub fn count(self, pace: Duration) -> u32 {
        match self.time.div_duration_f64(pace) as u32 {
            fitting if (fitting as usize) < FEWEST_FOR_INTERVAL => self.least,
            fitting => fitting.clamp(self.least, self.most),
        }
    }

    /// What follows `done` rounds that took `time` for each variant and gave these ratios, if
    /// anything does. Only the widths of their intervals count: to stop at a chance difference
    /// would void them.
    pub fn extended(
        self,
        done: u32,
        time: Duration,
        mut ratios: impl Iterator<Item = Estimate>,
    ) -> Option<Self> {
        let count = done + ADDED_ROUNDS;
        let is_affordable = time * count / done < self.patience;
        (is_affordable && ratios.any(|ratio| ratio.margin().is_some_and(|it| it > PRECISE_ENOUGH)))
            .then_some(Self { least: count, most: count, ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_runs_are_batched_and_long_ones_are_not_repeated() {
        let tiny = Plan::for_runs_of(7e-9);
        assert_eq!(tiny, Plan { warmup: 714_286, samples: 10, batch: 357_143 });
        assert_eq!(Plan::for_runs_of(0.01), Plan { warmup: 1, samples: 3, batch: 1 });
        assert_eq!(Plan::for_runs_of(0.1), Plan { warmup: 1, samples: 1, batch: 1 });
        assert_eq!(Plan::for_runs_of(60.0), Plan { warmup: 0, samples: 1, batch: 1 });
    }

    #[test]
    fn a_baseline_decides_whether_to_warm_up() {
        let [warm, cold] = [0.24, 0.26].map(Plan::for_runs_of);
        assert_eq!([cold.as_warm_as(warm).warmup, warm.as_warm_as(cold).warmup], [1, 0]);
    }

    #[test]
    fn rounds_are_added_only_for_a_wide_interval_and_within_the_time() {
        let after = |rounds: Rounds, seconds, margin: f64| {
            let ratio = Estimate::exact(1.5).widened(margin);
            let more = rounds.extended(30, Duration::from_secs(seconds), [ratio].into_iter());
            more.map(|more| more.count(Duration::from_millis(1)))
        };
        assert_eq!(after(Rounds::RUNNING, 1, 1.1), Some(40));
        assert_eq!(after(Rounds::RUNNING, 1, 1.02), None);
        assert_eq!(after(Rounds::RUNNING, 16, 1.1), None);
        assert_eq!(after(Rounds::RUNNING.overridden(Some(30)), 1, 1.1), None);
    }

    #[test]
    fn a_slow_compilation_happens_once() {
        let counts =
            [1, 900, 1200, 30_000].map(|ms| Rounds::COMPILING.count(Duration::from_millis(ms)));
        assert_eq!(counts, [10, 3, 1, 1]);
    }
}
