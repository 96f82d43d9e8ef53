//! What a report says, apart from how a format shows it.

use sealift::Printable;
use sealift::command::START;

use crate::bench::comparison::{Comparison, Ratio, Verdict};
use crate::bench::metric::{Metric, show_ratio};
use crate::bench::record::{Failure, Variant};
use crate::bench::report::Report;
use crate::bench::sentence::Sentence;
use crate::bench::statistics::{CONFIDENCE, Estimate};

/// A column for the metric's label, three for figures, and one for a verdict if there is a ratio.
pub struct Table {
    pub title: Sentence,
    pub header: [String; 3],
    pub rows: Vec<Row>,
}

pub struct Row {
    pub metric: Metric,
    pub figures: [String; 3],
    pub ratio: Option<Ratio>,
}

impl Row {
    pub fn verdict(&self) -> Option<(Verdict, &'static str)> {
        self.ratio.map(|ratio| (ratio.verdict, ratio.verdict.label(self.metric)))
    }
}

/// The subject's figures, and then each comparison.
pub fn tables(report: &Report) -> impl Iterator<Item = Table> {
    report.subject().map(figures).into_iter().chain(report.comparisons.iter().map(ratios))
}

fn figures(subject: &Variant) -> Table {
    let row = |metric: Metric| {
        let (value, show) = (subject.estimate(metric), |value| metric.unit().show(value));
        let processes = subject.samples[&metric].len().to_string();
        let figures = [show(value.estimate), interval(metric, value, show), processes];
        Row { metric, figures, ratio: None }
    };
    Table {
        title: Sentence::new("@", &[&subject.name]),
        header: ["estimate".into(), interval_title(), "processes".into()],
        rows: subject.metrics().map(row).collect(),
    }
}

fn ratios(comparison: &Comparison) -> Table {
    let row = |(&metric, &ratio): (&Metric, &Ratio)| {
        let other = comparison.other.estimate(metric);
        let figures = [
            format!("{} {}", metric.unit().show(other.estimate), margin(metric, other)),
            show_ratio(ratio.value.estimate),
            interval(metric, ratio.value, show_ratio),
        ];
        Row { metric, figures: figures.map(|figure| figure.trim_end().into()), ratio: Some(ratio) }
    };
    Table {
        title: Sentence::new("@ against @", &[&comparison.subject.name, &comparison.other.name]),
        header: ["the latter".into(), "ratio".into(), interval_title()],
        rows: comparison.ratios.iter().map(row).collect(),
    }
}

fn interval_title() -> String {
    format!("{:.0}% interval", 100.0 * CONFIDENCE)
}

fn interval(metric: Metric, value: Estimate, show: impl Fn(f64) -> String) -> String {
    match value.interval {
        _ if metric == Metric::CodeSize => "exact".into(),
        Some(ends) => ends.map(show).join(" to "),
        None => "none".into(),
    }
}

/// How far the interval reaches above the estimate, which is the longer way. From 100% on, a
/// percentage would suggest that it reaches below zero.
pub fn margin(metric: Metric, value: Estimate) -> String {
    let interval = value.interval.filter(|_| metric != Metric::CodeSize);
    interval.map_or_else(String::new, |[_, high]| match high / value.estimate {
        factor @ ..2.0 => format!("± {:.1}%", 100.0 * (factor - 1.0)),
        factor => format!("within {}", show_ratio(factor)),
    })
}

/// What exactly was timed.
pub fn method(report: &Report) -> Vec<Sentence> {
    let (Some(subject), Some(plan)) = (report.subject(), report.record.plan) else {
        return Vec::new();
    };
    let workload = &report.record.workload;
    let call: Vec<_> = [&workload.export].into_iter().chain(&workload.arguments).collect();
    let run = format!(
        "A run is a call of @ {}{}. Each process did {} to warm up, and took {} of {}.",
        if workload.export == START { "in a new instance" } else { "in its process's instance" },
        if subject.marked { ", timed from bench.start to bench.end" } else { "" },
        counted(plan.warmup, "run"),
        counted(plan.samples, "sample"),
        counted(plan.batch, "run"),
    );
    let mut sentences = vec![Sentence::new(run, &[&shell_words::join(call)])];
    sentences.extend(report.comparisons.iter().filter_map(|comparison| {
        let whole = "is timed from its start to its exit, and so is a process of Sealift that";
        let words = match (comparison.drift, comparison.main_ratio().0) {
            (Some(drift), _) => format!(
                "@ comes from a separate run, so its intervals allow {:.1}% more for drift.",
                100.0 * drift
            ),
            (_, Metric::Process) => format!("@ {whole} loads precompiled code and runs it once."),
            (_, Metric::CompilingProcess) => format!("@ {whole} compiles and runs the module."),
            _ => return None,
        };
        Some(Sentence::new(words, &[&comparison.other.name]))
    }));
    sentences
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn provenance(report: &Report) -> Sentence {
    let record = report.record;
    let cores = counted(record.machine.cores as u64, "core");
    let words = format!("Sealift {}, {}, on {cores} of @.", record.sealift, record.date);
    Sentence::new(words, &[&record.machine.cpu])
}

pub fn failure_title(failure: &Failure) -> Sentence {
    Sentence::new("@ failed, so no times are reported.", &[&failure.variant])
}

/// The cause and the end of standard error, as lines without control characters.
pub fn failure_details(failure: &Failure) -> Vec<String> {
    let heading = (!failure.stderr.is_empty()).then_some("Its standard error ends with:");
    let own = failure.reason.lines().chain(heading).map(|line| Printable(line).to_string());
    own.chain(failure.stderr.lines().map(|line| format!("    {}", Printable(line)))).collect()
}
