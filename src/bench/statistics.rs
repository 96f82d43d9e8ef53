//! Estimates and ratios, with their confidence intervals.
//!
//! Every function takes one value for each process: samples from one process share its luck with
//! addresses and cores, so they are not independent. Noise multiplies times, so the work is done on
//! logarithms. Disturbances are common, so the estimator is the trimmed mean, with the interval of
//! Tukey and McLaughlin, and Yuen's for two separate runs.

use distrs::StudentsT;
use serde::Serialize;

/// A comparison judges about five metrics. At 95% each, one in four would cry wolf somewhere.
pub const CONFIDENCE: f64 = 0.99;
/// One value in this many is trimmed from each end, the usual balance of robustness and precision.
const TRIMMED_ONE_IN: usize = 5;
/// With fewer, an interval spans many orders of magnitude.
pub const FEWEST_FOR_INTERVAL: usize = 3;
/// Tukey's fence for values that are "far out", in interquartile ranges.
const FENCE: f64 = 3.0;
/// In a very steady run, the fence would be so tight that harmless values fell outside.
const SMALLEST_OUTLIER: f64 = 1.1;

/// The best guess at a quantity, and where the truth lies with [`CONFIDENCE`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub estimate: f64,
    /// Too few processes give none.
    pub interval: Option<[f64; 2]>,
}

impl Estimate {
    /// A quantity that does not vary.
    pub fn exact(value: f64) -> Self {
        Self { estimate: value, interval: Some([value; 2]) }
    }

    /// The typical one of some positive values.
    pub fn of(values: &[f64]) -> Self {
        TrimmedMean::of(logarithms(values)).exponential()
    }

    /// The ratio of values that were measured in pairs, so that what slowed both cancels.
    pub fn paired_ratio(numerators: &[f64], denominators: &[f64]) -> Self {
        let differences = logarithms(numerators).zip(logarithms(denominators)).map(|(a, b)| a - b);
        TrimmedMean::of(differences).exponential()
    }

    /// The ratio of values from two separate runs.
    pub fn unpaired_ratio(numerators: &[f64], denominators: &[f64]) -> Self {
        let [a, b] = [numerators, denominators].map(|values| TrimmedMean::of(logarithms(values)));
        a.minus(b).exponential()
    }

    /// Moves both ends of the interval outward by a factor.
    pub fn widened(self, factor: f64) -> Self {
        Self { interval: self.interval.map(|[low, high]| [low / factor, high * factor]), ..self }
    }

    /// The factor by which the interval reaches to either side.
    pub fn margin(&self) -> Option<f64> {
        self.interval.map(|[low, high]| (high / low).sqrt())
    }

    /// Whether the interval rules out a value.
    pub fn excludes(&self, value: f64) -> bool {
        self.interval.is_some_and(|[low, high]| value < low || high < value)
    }
}

/// For each value, whether it lies far from the others.
pub fn outliers(values: &[f64]) -> Vec<bool> {
    let sorted = sorted(logarithms(values));
    let quarter = sorted.len() / 4;
    let (low, high) = (sorted[quarter], sorted[sorted.len() - 1 - quarter]);
    let reach = (FENCE * (high - low)).max(SMALLEST_OUTLIER.ln());
    logarithms(values).map(|value| value < low - reach || high + reach < value).collect()
}

/// The arithmetic mean.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn logarithms(values: &[f64]) -> impl Iterator<Item = f64> {
    values.iter().map(|value| value.ln())
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}

#[derive(Clone, Copy)]
struct TrimmedMean {
    mean: f64,
    /// The square of the standard error.
    variance: f64,
    degrees_of_freedom: usize,
}

impl TrimmedMean {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let values = sorted(values);
        let trimmed = values.len() / TRIMMED_ONE_IN;
        let kept = &values[trimmed..values.len() - trimmed];
        let degrees_of_freedom = kept.len() - 1;

        let winsorized: Vec<_> =
            values.iter().map(|value| value.clamp(kept[0], kept[kept.len() - 1])).collect();
        let center = mean(&winsorized);
        let squares: f64 = winsorized.iter().map(|value| (value - center).powi(2)).sum();
        let variance = squares / (kept.len() * degrees_of_freedom) as f64;
        Self { mean: mean(kept), variance, degrees_of_freedom }
    }

    /// Takes the smaller of the degrees of freedom, which errs toward a wide interval.
    fn minus(self, other: Self) -> Self {
        Self {
            mean: self.mean - other.mean,
            variance: self.variance + other.variance,
            degrees_of_freedom: self.degrees_of_freedom.min(other.degrees_of_freedom),
        }
    }

    fn exponential(self) -> Estimate {
        let interval = (self.degrees_of_freedom + 1 >= FEWEST_FOR_INTERVAL).then(|| {
            let margin = critical_t(self.degrees_of_freedom) * self.variance.sqrt();
            [self.mean - margin, self.mean + margin].map(f64::exp)
        });
        Estimate { estimate: self.mean.exp(), interval }
    }
}

/// The bound within which Student's t lies with [`CONFIDENCE`].
fn critical_t(degrees_of_freedom: usize) -> f64 {
    StudentsT::ppf(f64::midpoint(CONFIDENCE, 1.0), degrees_of_freedom as f64)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;
    use std::time::Duration;

    use fastrand::Rng;

    use super::*;
    use crate::bench::plan::Rounds;

    const TRIALS: usize = 1000;

    /// A factor around 1, with a standard deviation of about `spread`.
    fn noise(rng: &mut Rng, spread: f64) -> f64 {
        let normal = (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (2.0 * PI * rng.f64()).cos();
        (spread * normal).exp()
    }

    /// One process's time on a busy machine: some are unlucky, and a few are badly disturbed.
    fn process(rng: &mut Rng) -> f64 {
        let layout = if rng.f64() < 0.3 { 1.04 } else { 1.0 };
        let disturbance = if rng.f64() < 0.05 { 1.0 + 3.0 * rng.f64() } else { 1.0 };
        noise(rng, 0.02) * layout * disturbance
    }

    /// Two interleaved variants, on a machine whose speed wanders.
    fn interleaved(rng: &mut Rng, rounds: usize, ratio: f64) -> Estimate {
        let mut speed = 1e-3;
        let (a, b): (Vec<_>, Vec<_>) = (0..rounds)
            .map(|_| {
                speed *= noise(rng, 0.05);
                (speed * ratio * process(rng), speed * process(rng))
            })
            .unzip();
        Estimate::paired_ratio(&a, &b)
    }

    fn share(mut trial: impl FnMut(&mut Rng) -> bool) -> f64 {
        let mut rng = Rng::with_seed(8);
        (0..TRIALS).filter(|_| trial(&mut rng)).count() as f64 / TRIALS as f64
    }

    #[test]
    fn critical_values_match_the_tables() {
        let table = [(1, 63.657), (2, 9.925), (3, 5.841), (4, 4.604), (17, 2.898), (120, 2.617)];
        for (degrees, expected) in table {
            assert!((critical_t(degrees) - expected).abs() < 1e-3, "{degrees}");
        }
    }

    #[test]
    fn an_interval_matches_one_worked_by_hand() {
        // Winsorized, these are 2, 2, 3, 4, 4, so the standard error is √(4 / (3 · 2)).
        let found = Estimate::of(&[50.0, 2.0, 4.0, 1.0, 3.0].map(f64::exp));
        let [low, high] = found.interval.unwrap().map(f64::ln);
        assert!((found.estimate.ln() - 3.0).abs() < 1e-9);
        assert!((low + 5.104).abs() < 1e-3 && (high - 11.104).abs() < 1e-3, "{low} {high}");
    }

    #[test]
    fn intervals_cover_the_true_ratio() {
        for (rounds, ratio) in [(3, 1.0), (10, 1.0), (30, 1.0), (30, 1.5), (100, 0.9)] {
            let misses = share(|rng| interleaved(rng, rounds, ratio).excludes(ratio));
            assert!(misses < 0.025, "{misses} with {rounds} rounds");
        }
    }

    #[test]
    fn intervals_of_separate_runs_cover_the_true_ratio() {
        let run = |rng: &mut Rng, count| (0..count).map(|_| process(rng)).collect::<Vec<_>>();
        let misses =
            share(|rng| Estimate::unpaired_ratio(&run(rng, 10), &run(rng, 30)).excludes(1.0));
        assert!(misses < 0.025, "{misses}");
    }

    #[test]
    fn a_slowdown_of_a_tenth_is_found() {
        let found = share(|rng| interleaved(rng, 30, 1.1).interval.unwrap()[0] > 1.0);
        assert!(found > 0.97, "{found}");
    }

    /// Two variants on a very noisy machine, with rounds added as a session adds them.
    fn until_precise(rng: &mut Rng, ratio: f64) -> Estimate {
        let (pace, mut rounds, mut ratios) = (Duration::from_millis(30), Rounds::RUNNING, vec![]);
        loop {
            let count = rounds.count(pace);
            ratios.resize_with(count as usize, || ratio * noise(rng, 0.15));
            let found = Estimate::of(&ratios);
            let Some(more) = rounds.extended(count, pace * count, [found].into_iter()) else {
                return found;
            };
            rounds = more;
        }
    }

    #[test]
    fn added_rounds_find_a_slowdown_in_noise_and_raise_no_false_alarms() {
        let found = share(|rng| until_precise(rng, 1.1).excludes(1.0));
        let false_alarms = share(|rng| until_precise(rng, 1.0).excludes(1.0));
        assert!(found > 0.99 && false_alarms < 0.025, "{found} {false_alarms}");
    }

    #[test]
    fn too_few_processes_give_no_interval() {
        assert_eq!(Estimate::of(&[1.0, 1.0]), Estimate { estimate: 1.0, interval: None });
        assert_eq!(Estimate::unpaired_ratio(&[1.0, 2.0, 3.0], &[1.0]).interval, None);
    }

    #[test]
    fn only_values_far_out_are_outliers() {
        let mut values = [1.0, 1.001, 1.002, 1.0, 1.05, 1.001, 1.0, 1.002];
        assert!(!outliers(&values).contains(&true));
        values[4] = 1.5;
        assert_eq!(outliers(&values).iter().position(|&outlier| outlier), Some(4));
    }
}
