//! Reasons to doubt the figures.

use super::baseline::Baseline;
use super::comparison::Comparison;
use super::metric::{Metric, Unit, show_ratio};
use super::record::{Record, Variant};
use super::sentence::Sentence;
use super::statistics::{Estimate, outliers};

/// Any machine disturbs fewer processes than one in this many.
const NOTABLE_OUTLIERS_ONE_IN: usize = 20;
/// A trend within this factor changes few conclusions.
const NOTABLE_TREND: f64 = 1.05;
/// With an interval that reaches further than this factor, a change of a tenth would go unseen.
const NOTABLE_UNCERTAINTY: f64 = 1.1;
/// Below this many seconds, calling the export is a visible part of its time.
const TINY_RUN: f64 = 100e-9;

pub fn about_variant(variant: &Variant) -> Vec<Sentence> {
    let metrics = variant.metrics().filter(|&metric| metric == metric.leader());
    let mut warnings: Vec<_> = metrics
        .flat_map(|metric| {
            [outlying, drifting, unsettled, tiny].map(|check| check(variant, metric))
        })
        .flatten()
        .collect();
    if variant.output.is_none() {
        warnings.push("@ does not print the same each time, so its output is not compared.".into());
    }
    warnings.into_iter().map(|words| Sentence::new(words, &[&variant.name])).collect()
}

fn outlying(variant: &Variant, metric: Metric) -> Option<String> {
    let values = variant.values(metric);
    let count = outliers(&values).into_iter().filter(|&is_outlier| is_outlier).count();
    (count * NOTABLE_OUTLIERS_ONE_IN > values.len()).then(|| {
        format!(
            "{count} of {} processes of @ had an outlying {}. Estimates leave out the extremes, \
             but something may have disturbed the machine.",
            values.len(),
            metric.label(),
        )
    })
}

fn drifting(variant: &Variant, metric: Metric) -> Option<String> {
    let values = variant.values(metric);
    let (early, late) = values.split_at(values.len() / 2);
    let trend = notable((!early.is_empty()).then(|| Estimate::unpaired_ratio(late, early))?)?;
    Some(format!(
        "The later processes of @ had {trend} the {} of the earlier ones. Interleaved ratios \
         cancel such drift, but the time itself is uncertain.",
        metric.label(),
    ))
}

fn unsettled(variant: &Variant, metric: Metric) -> Option<String> {
    let ends = variant.samples[&metric].iter().map(|all| (all[0], all[all.len() - 1]));
    let (first, last): (Vec<_>, Vec<_>) = ends.unzip();
    let trend = notable(Estimate::paired_ratio(&last, &first))?;
    Some(format!(
        "In a process of @, the last sample takes {trend} as long as the first. It needs a longer \
         warm-up, or its work changes from call to call."
    ))
}

fn notable(trend: Estimate) -> Option<String> {
    trend.widened(NOTABLE_TREND).excludes(1.0).then(|| show_ratio(trend.estimate))
}

fn tiny(variant: &Variant, metric: Metric) -> Option<String> {
    (variant.estimate(metric).estimate < TINY_RUN).then(|| {
        format!(
            "A run of @ takes under {}, so the cost of calling it shows. Time an empty export to \
             see how much that is.",
            Unit::Seconds.show(TINY_RUN),
        )
    })
}

pub fn about_comparison(comparison: &Comparison) -> Vec<Sentence> {
    let Comparison { subject, other, .. } = comparison;
    let (metric, ratio) = comparison.main_ratio();
    let is_vague = ratio.value.margin().is_some_and(|margin| {
        margin / comparison.allowance() > NOTABLE_UNCERTAINTY && !ratio.value.excludes(1.0)
    });
    let checks = [
        (
            comparison.same_output == Some(false),
            "The outputs of @ and @ differ, so they may not be doing the same work.",
        ),
        (
            metric == Metric::Run && subject.marked != other.marked,
            "Only one of @ and @ calls bench.start, so different parts of them are timed.",
        ),
        (
            subject.code == other.code && comparison.drift.is_none(),
            "The machine code of @ and @ is identical.",
        ),
        (
            is_vague,
            "The interval is too wide to tell @ from @. Use more processes or a quieter machine.",
        ),
    ];
    failing(checks, &[&subject.name, &other.name])
}

pub fn about_baseline(record: &Record, baseline: &Baseline) -> Vec<Sentence> {
    let (now, then) = (&record.workload, &baseline.record.workload);
    let checks = [
        (record.machine != baseline.record.machine, "@ was measured on another kind of machine."),
        (
            (&now.export, &now.arguments) != (&then.export, &then.arguments),
            "@ was measured with another export or other arguments.",
        ),
    ];
    failing(checks, &[&baseline.subject().name])
}

fn failing<const N: usize>(checks: [(bool, &str); N], names: &[&str]) -> Vec<Sentence> {
    let failing = checks.into_iter().filter(|&(fails, _)| fails);
    failing.map(|(_, words)| Sentence::new(words, names)).collect()
}
