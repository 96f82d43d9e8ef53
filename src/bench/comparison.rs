//! The subject's figures divided by another variant's, and what the ratios mean.

use std::collections::BTreeMap;

use serde::Serialize;

use super::baseline::Baseline;
use super::metric::{Metric, Unit, show_ratio};
use super::record::Variant;
use super::sentence::Sentence;
use super::statistics::Estimate;

#[derive(Debug, Serialize)]
pub struct Comparison<'a> {
    #[serde(skip)]
    pub subject: &'a Variant,
    #[serde(rename = "against", serialize_with = "name_of")]
    pub other: &'a Variant,
    /// The allowance for drift, if the other is a baseline.
    pub drift: Option<f64>,
    /// Unknown if either one's output varies by itself.
    pub same_output: Option<bool>,
    /// For each metric that both have.
    pub ratios: BTreeMap<Metric, Ratio>,
}

fn name_of<S: serde::Serializer>(variant: &&Variant, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&variant.name)
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Ratio {
    #[serde(flatten)]
    pub value: Estimate,
    pub verdict: Verdict,
}

/// How the subject stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Better,
    Worse,
    NoSignificantDifference,
    /// There is no interval to judge by.
    Unknown,
}

impl<'a> Comparison<'a> {
    /// For variants that were measured in the same rounds.
    pub fn interleaved(subject: &'a Variant, other: &'a Variant) -> Self {
        Self::new(subject, other, None)
    }

    pub fn with_baseline(subject: &'a Variant, baseline: &'a Baseline) -> Self {
        Self::new(subject, baseline.subject(), Some(baseline.drift))
    }

    fn new(subject: &'a Variant, other: &'a Variant, drift: Option<f64>) -> Self {
        let ratio = |metric| {
            let (own, others) = (subject.values(metric), other.values(metric));
            Ratio::judge(match drift {
                _ if metric == Metric::CodeSize => Estimate::exact(own[0] / others[0]),
                Some(drift) => Estimate::unpaired_ratio(&own, &others).widened(1.0 + drift),
                None => Estimate::paired_ratio(&own, &others),
            })
        };
        let shared = subject.metrics().filter(|metric| other.samples.contains_key(metric));
        let ratios = shared.map(|metric| (metric, ratio(metric))).collect();
        let same_output = subject.output.as_ref().zip(other.output.as_ref()).map(|(a, b)| a == b);
        Self { subject, other, drift, same_output, ratios }
    }

    /// The factor by which its intervals were widened for drift.
    pub fn allowance(&self) -> f64 {
        1.0 + self.drift.unwrap_or(0.0)
    }

    /// The run time, or for an outside command the time of the process.
    pub fn main_ratio(&self) -> (Metric, Ratio) {
        let (&metric, &ratio) = self.ratios.first_key_value().expect("variants share a metric");
        (metric, ratio)
    }

    pub fn conclusion(&self) -> Sentence {
        let (metric, Ratio { value, verdict }) = self.main_ratio();
        let ratio = show_ratio(value.estimate);
        let interval = value.interval.map(|ends| ends.map(show_ratio).join(" to "));
        let interval = interval.as_deref().unwrap_or("no interval");
        let claim = match verdict {
            Verdict::Better => "@ is faster than @",
            Verdict::Worse => "@ is slower than @",
            Verdict::NoSignificantDifference => "No significant difference between @ and @",
            Verdict::Unknown => "Too few processes to tell @ from @",
        };
        let what = if metric == Metric::Run { "a run" } else { "its process" };
        let words = format!("{claim}: {what} takes {ratio} as long ({interval}).");
        Sentence::new(words, &[&self.subject.name, &self.other.name])
    }
}

impl Ratio {
    pub fn judge(value: Estimate) -> Self {
        let verdict = match value.interval {
            None => Verdict::Unknown,
            Some(_) if !value.excludes(1.0) => Verdict::NoSignificantDifference,
            Some(_) if value.estimate < 1.0 => Verdict::Better,
            Some(_) => Verdict::Worse,
        };
        Self { value, verdict }
    }
}

impl Verdict {
    pub fn label(self, metric: Metric) -> &'static str {
        match (self, metric.unit()) {
            (Self::Better, Unit::Seconds) => "faster",
            (Self::Better, Unit::Bytes) => "smaller",
            (Self::Worse, Unit::Seconds) => "slower",
            (Self::Worse, Unit::Bytes) => "larger",
            (Self::NoSignificantDifference, _) if metric == Metric::CodeSize => "the same",
            (Self::NoSignificantDifference, _) => "no significant difference",
            (Self::Unknown, _) => "too few processes to tell",
        }
    }
}
