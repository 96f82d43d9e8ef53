//! A report as text with colours, which `anstream` removes unless they are wanted.

use anstyle::{AnsiColor, Style};
use sealift::Printable;
use sealift::report::align;

use super::wording::{self, Table};
use crate::bench::comparison::Verdict;
use crate::bench::report::Report;
use crate::bench::sentence::Sentence;

const NAME: Style = Style::new().bold();
const QUIET: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const DOUBT: Style = AnsiColor::Yellow.on_default().bold();

pub fn terminal(report: &Report) -> String {
    if let Some(failure) = &report.record.failure {
        let title = say(&wording::failure_title(failure));
        let details = wording::failure_details(failure).join("\n  ");
        return format!("{BAD}error:{BAD:#} {title}\n  {details}\n");
    }
    let tagged = |style: Style, tag: &str, sentences: &[Sentence]| -> Vec<_> {
        sentences.iter().map(|one| format!("{style}{tag}:{style:#} {}", say(one))).collect()
    };
    let mut paragraphs: Vec<_> = wording::tables(report).map(|table| lines(&table)).collect();
    paragraphs.extend([
        wording::method(report).iter().map(say).collect(),
        tagged(DOUBT, "warning", &report.warnings),
        report.comparisons.iter().map(|comparison| say(&comparison.conclusion())).collect(),
        tagged(BAD, "undecided", &report.undecided),
        tagged(BAD, "regression", &report.regressions),
    ]);
    paragraphs.retain(|lines| !lines.is_empty());
    paragraphs.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

fn say(sentence: &Sentence) -> String {
    sentence.show(|name| format!("{NAME}{}{NAME:#}", Printable(name)))
}

fn lines(table: &Table) -> Vec<String> {
    let cells = |label: &str, figures: &[String; 3]| [&[label.to_owned()][..], figures].concat();
    let rows = table.rows.iter().map(|row| cells(row.metric.label(), &row.figures));
    let rows = [cells("", &table.header)].into_iter().chain(rows);
    let aligned = align(rows, |column| column > 0);
    let rows = table.rows.iter().zip(&aligned[1..]).map(|(row, line)| {
        let verdict = row.verdict().map(|(verdict, label)| {
            let style = match verdict {
                Verdict::Better => GOOD,
                Verdict::Worse => BAD,
                _ => QUIET,
            };
            format!("  {style}{label}{style:#}")
        });
        line.clone() + &verdict.unwrap_or_default()
    });
    let header = format!("{QUIET}{}{QUIET:#}", aligned[0]);
    [say(&table.title), header].into_iter().chain(rows).collect()
}
