//! A report as one page with plots.

use maud::{Markup, html};
use sealift::report::{Page, text};

use super::plot::{self, RatioAxis, Series};
use super::wording::{self, Table};
use crate::bench::comparison::{Comparison, Verdict};
use crate::bench::metric::{Metric, Unit, show_ratio};
use crate::bench::record::{Failure, Variant};
use crate::bench::report::Report;
use crate::bench::sentence::Sentence;

pub fn html(report: &Report) -> String {
    let content = html! {
        @if let Some(failure) = &report.record.failure { (failed(failure)) }
        @if let Some(subject) = report.subject() {
            (tiles(subject))
            (findings(report))
            (plots(report, Metric::Run))
            @for table in wording::tables(report) { (section(&table)) }
            @for metric in subject.metrics().filter(|&metric| metric != Metric::Run) {
                @if metric.unit() == Unit::Seconds { (plots(report, metric)) }
            }
        }
        footer.muted {
            @for note in wording::method(report) { p { (say(&note)) } }
            p { (say(&wording::provenance(report))) }
        }
    };
    let subject = &report.record.workload.module;
    Page { command: "bench", subject, style: include_str!("style.css"), script: "" }
        .render(&content)
}

fn say(sentence: &Sentence) -> Markup {
    html! {
        @for (words, name) in sentence.parts() {
            (words)
            @if let Some(name) = name { span.name { (text(name)) } }
        }
    }
}

fn tone(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Better => "good",
        Verdict::Worse => "bad",
        _ => "muted",
    }
}

fn failed(failure: &Failure) -> Markup {
    html! {
        section.card {
            h2.bad { (say(&wording::failure_title(failure))) }
            pre { (wording::failure_details(failure).join("\n")) }
        }
    }
}

fn tiles(subject: &Variant) -> Markup {
    use Metric::{CodeSize, Compile, Instantiate, Run, RunMemory};
    html! {
        section.tiles {
            @for metric in [Run, Instantiate, Compile, CodeSize, RunMemory] {
                @let value = subject.estimate(metric);
                div.card {
                    div.muted { (metric.label()) }
                    strong { (metric.unit().show(value.estimate)) }
                    " " small.muted { (wording::margin(metric, value)) }
                }
            }
        }
    }
}

fn findings(report: &Report) -> Markup {
    let conclusion = |comparison: &Comparison| {
        let (_, ratio) = comparison.main_ratio();
        html! {
            span.badge.ratio.(tone(ratio.verdict)) { (show_ratio(ratio.value.estimate)) }
            span { (say(&comparison.conclusion())) }
        }
    };
    html! {
        @if !(report.comparisons.is_empty() && report.warnings.is_empty()) {
            section.card.findings {
                @for comparison in &report.comparisons { (conclusion(comparison)) }
                @for one in &report.regressions { span.badge.bad { "regression" } span { (say(one)) } }
                @for one in &report.undecided { span.badge.bad { "undecided" } span { (say(one)) } }
                @for one in &report.warnings { span.badge.warn { "warning" } span { (say(one)) } }
            }
        }
    }
}

fn section(table: &Table) -> Markup {
    let ratios: Vec<_> = table.rows.iter().filter_map(|row| Some(row.ratio?.value)).collect();
    let axis = (!ratios.is_empty()).then(|| RatioAxis::around(&ratios));
    html! {
        section.card {
            h2 { (say(&table.title)) }
            table {
                thead { tr {
                    th {}
                    @for title in &table.header { th.number { (title) } }
                    @if let Some(axis) = &axis { th.forest { (axis.labels()) } th {} }
                } }
                tbody { @for row in &table.rows { tr {
                    td.metric { (row.metric.label()) }
                    @for figure in &row.figures { td.number { (figure) } }
                    @if let (Some(axis), Some(ratio)) = (&axis, row.ratio) {
                        td.forest.(tone(ratio.verdict)) { (axis.mark(ratio.value)) }
                        td { span.badge.(tone(ratio.verdict)) { (ratio.verdict.label(row.metric)) } }
                    }
                } } }
            }
        }
    }
}

fn plots(report: &Report, metric: Metric) -> Markup {
    let variants = report.variants().enumerate();
    let series: Vec<_> = variants
        .filter(|(_, variant)| variant.samples.contains_key(&metric))
        .map(|(index, variant)| Series::new(index, variant, metric))
        .collect();
    html! {
        @if series.iter().any(|series| series.values.len() > 1) {
            section.card {
                h2.metric-title { (metric.label()) }
                p.legend { @for one in &series { span.(one.class()) { span.name { (text(one.name)) } } } }
                (plot::processes(&series, metric.unit()))
            }
        }
    }
}
