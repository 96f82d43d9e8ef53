//! The thresholds past which a benchmark fails.

use std::str::FromStr;

use clap::ValueEnum;
use sealift::report::units::decimals;

use super::comparison::{Comparison, Ratio, Verdict};
use super::metric::Metric;
use super::sentence::Sentence;

/// `[METRIC=]PERCENT`
#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    /// Without one, it is for each comparison's main metric.
    pub metric: Option<Metric>,
    fraction: f64,
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((name, percent)) = text.split_once('=') else {
            return Ok(Self { metric: None, fraction: parse_percent(text)? });
        };
        let metric = Metric::from_str(name, true).map_err(|_| {
            let names = Metric::value_variants().iter().filter_map(Metric::to_possible_value);
            let names: Vec<_> = names.map(|value| value.get_name().to_owned()).collect();
            format!("the metrics are {}", names.join(", "))
        })?;
        Ok(Self { metric: Some(metric), fraction: parse_percent(percent)? })
    }
}

/// Reads `5%` as 0.05. The sign is required, since `0.05` could mean either.
pub fn parse_percent(text: &str) -> Result<f64, String> {
    let percent = text.strip_suffix('%').and_then(|number| number.parse::<f64>().ok());
    let percent = percent.filter(|percent| percent.is_finite() && *percent >= 0.0);
    Ok(percent.ok_or("expected a percentage, such as 5%")? / 100.0)
}

/// Why a comparison is not known to be within a threshold.
pub enum Objection {
    /// The loss is past the threshold, and is not shown to be noise.
    Regression(Sentence),
    /// It may be past the threshold, or it may not.
    Undecided(Sentence),
}

impl Threshold {
    pub fn check(self, comparison: &Comparison) -> Option<Objection> {
        let metric = self.metric.unwrap_or(comparison.main_ratio().0);
        let Ratio { value, verdict } = *comparison.ratios.get(&metric)?;
        let describe = |verb: &str, ratio: f64, advice: &str| {
            let (what, loss, limit) =
                (metric.label(), percent(ratio - 1.0), percent(self.fraction));
            let words = format!(
                "The {what} of @ {verb} {loss} above that of @, and the limit is {limit}.{advice}"
            );
            Sentence::new(words, &[&comparison.subject.name, &comparison.other.name])
        };
        let is_past = |ratio: f64| ratio - 1.0 > self.fraction;
        if is_past(value.estimate) && verdict != Verdict::NoSignificantDifference {
            return Some(Objection::Regression(describe("is", value.estimate, "")));
        }
        // No number of processes narrows the allowance for drift, so it alone leaves nothing open.
        let [_, high] = value.interval.filter(|_| metric != Metric::CodeSize)?;
        is_past(high / comparison.allowance()).then(|| {
            let advice = " The interval is too wide to judge that; use more processes.";
            Objection::Undecided(describe("may be up to", high, advice))
        })
    }
}

/// A few bytes more code are a tiny fraction, which must not be shown as zero.
fn percent(fraction: f64) -> String {
    let percent = 100.0 * fraction;
    let decimals = if 0.0 < percent && percent < 1.0 { decimals(percent) - 1 } else { 1 };
    format!("{percent:.decimals$}%")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::record::Variant;
    use crate::bench::statistics::Estimate;

    /// What a threshold says about a ratio whose interval reaches this factor to either side.
    fn judge(threshold: &str, ratio: f64, margin: f64, drift: Option<f64>) -> String {
        let variant = Variant { name: "x".into(), ..Variant::default() };
        let mut comparison = Comparison::interleaved(&variant, &variant);
        comparison.drift = drift;
        let value = Estimate::exact(ratio).widened(margin * comparison.allowance());
        comparison.ratios.insert(Metric::Run, Ratio::judge(value));
        match threshold.parse::<Threshold>().unwrap().check(&comparison) {
            None => "within".into(),
            Some(Objection::Regression(why)) => format!("regression: {}", why.show(str::to_owned)),
            Some(Objection::Undecided(why)) => format!("undecided: {}", why.show(str::to_owned)),
        }
    }

    #[test]
    fn only_an_interval_below_the_threshold_is_within_it() {
        for (ratio, margin, drift, expected) in [
            (1.0, 1.04, None, "within"),
            (1.03, 1.01, None, "within"),
            (0.5, 1.5, None, "within"),
            (1.03, 1.025, None, "undecided"),
            (1.0, 1.1, None, "undecided"),
            (1.5, 1.6, None, "undecided"),
            (1.06, 1.05, None, "regression"),
            (1.0, 1.04, Some(0.05), "within"),
            (1.06, 1.02, Some(0.05), "undecided"),
            (1.08, 1.02, Some(0.05), "regression"),
        ] {
            let found = judge("5%", ratio, margin, drift);
            assert!(found.starts_with(expected), "{ratio} and {margin}: {found}");
        }
    }

    #[test]
    fn a_tiny_loss_is_not_shown_as_none() {
        let found = judge("0%", 1.000016, 1.0, None);
        assert!(found.ends_with("is 0.0016% above that of x, and the limit is 0.0%."), "{found}");
    }
}
