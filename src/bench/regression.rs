//! The thresholds past which a benchmark fails.

use std::str::FromStr;

use clap::ValueEnum;

use super::comparison::{Comparison, Verdict};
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

impl Threshold {
    /// Describes the subject's loss, if it is past this threshold and is not shown to be noise.
    pub fn check(self, comparison: &Comparison) -> Option<Sentence> {
        let metric = self.metric.unwrap_or(comparison.main_ratio().0);
        let ratio = comparison.ratios.get(&metric)?;
        let loss = ratio.value.estimate - 1.0;
        (loss > self.fraction && ratio.verdict != Verdict::NoSignificantDifference).then(|| {
            let words = format!(
                "The {} of @ is {:.1}% above that of @, and the limit is {:.1}%.",
                metric.label(),
                100.0 * loss,
                100.0 * self.fraction,
            );
            Sentence::new(words, &[&comparison.subject.name, &comparison.other.name])
        })
    }
}
