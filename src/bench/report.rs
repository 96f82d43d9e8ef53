//! A record with all that follows from it. Its JSON form is also that of a baseline.

use std::collections::BTreeMap;

use serde::Serialize;

use super::baseline::{self, Baseline};
use super::comparison::Comparison;
use super::metric::Metric;
use super::record::{Record, Variant};
use super::regression::{Objection, Threshold};
use super::sentence::Sentence;
use super::statistics::{CONFIDENCE, Estimate};
use super::warnings;

#[derive(Debug, Serialize)]
pub struct Report<'a> {
    format: &'static str,
    version: u32,
    confidence: f64,
    /// For each variant.
    estimates: Vec<BTreeMap<Metric, Estimate>>,
    pub comparisons: Vec<Comparison<'a>>,
    pub warnings: Vec<Sentence>,
    pub regressions: Vec<Sentence>,
    /// The thresholds that an interval is too wide to judge.
    pub undecided: Vec<Sentence>,
    #[serde(flatten)]
    pub record: &'a Record,
}

impl<'a> Report<'a> {
    pub fn new(record: &'a Record, baseline: Option<&'a Baseline>, limits: &[Threshold]) -> Self {
        let mut comparisons = Vec::new();
        let mut warnings = Vec::new();
        if let Some((subject, others)) = record.variants.split_first() {
            comparisons.extend(others.iter().map(|other| Comparison::interleaved(subject, other)));
            if let Some(baseline) = baseline {
                comparisons.push(Comparison::with_baseline(subject, baseline));
                warnings = warnings::about_baseline(record, baseline);
            }
        }
        warnings.extend(comparisons.iter().flat_map(warnings::about_comparison));
        warnings.extend(record.variants.iter().flat_map(warnings::about_variant));
        let (mut regressions, mut undecided) = (Vec::new(), Vec::new());
        for comparison in &comparisons {
            for objection in limits.iter().filter_map(|limit| limit.check(comparison)) {
                match objection {
                    Objection::Regression(why) => regressions.push(why),
                    Objection::Undecided(why) => undecided.push(why),
                }
            }
        }
        let estimates = |variant: &Variant| {
            variant.metrics().map(|metric| (metric, variant.estimate(metric))).collect()
        };
        Self {
            format: baseline::FORMAT,
            version: baseline::VERSION,
            confidence: CONFIDENCE,
            estimates: record.variants.iter().map(estimates).collect(),
            comparisons,
            warnings,
            regressions,
            undecided,
            record,
        }
    }

    /// The module that was measured, unless something failed.
    pub fn subject(&self) -> Option<&'a Variant> {
        self.record.variants.first()
    }

    /// The subject and all that it is compared with.
    pub fn variants(&self) -> impl Iterator<Item = &'a Variant> {
        self.subject().into_iter().chain(self.comparisons.iter().map(|comparison| comparison.other))
    }
}
