//! A report as GitHub's Markdown, for a pull request or a job's summary.

use sealift::Printable;

use super::wording::{self, Table};
use crate::bench::comparison::Verdict;
use crate::bench::report::Report;
use crate::bench::sentence::Sentence;

pub fn markdown(report: &Report) -> String {
    let mut blocks = Vec::new();
    if let Some(failure) = &report.record.failure {
        blocks.push(format!("**Error:** {}", say(&wording::failure_title(failure))));
        // Nothing in an indented block is markup, and nothing in it can end it.
        blocks.push(format!("    {}", wording::failure_details(failure).join("\n    ")));
    }
    let mut findings = Vec::new();
    findings.extend(report.comparisons.iter().map(|one| format!("- {}", say(&one.conclusion()))));
    for (tag, sentences) in [
        ("Regression", &report.regressions),
        ("Undecided", &report.undecided),
        ("Warning", &report.warnings),
    ] {
        findings.extend(sentences.iter().map(|one| format!("- **{tag}:** {}", say(one))));
    }
    blocks.extend((!findings.is_empty()).then(|| findings.join("\n")));
    blocks.extend(wording::tables(report).map(|table| section(&table)));
    let notes = wording::method(report).into_iter().chain([wording::provenance(report)]);
    blocks.push(notes.map(|note| say(&note)).collect::<Vec<_>>().join(" "));
    blocks.join("\n\n") + "\n"
}

fn say(sentence: &Sentence) -> String {
    sentence.show(code_span)
}

/// In a code span there are no links, mentions or tags. No name is put in a table, where `|` would
/// end the cell even so.
fn code_span(name: &str) -> String {
    let name = Printable(name).to_string();
    let longest_run = name.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 { " " } else { "" };
    format!("{fence}{padding}{name}{padding}{fence}")
}

fn section(table: &Table) -> String {
    let has_verdicts = table.rows.iter().any(|row| row.ratio.is_some());
    let (title, rule) = if has_verdicts { (" verdict |", "---|") } else { ("", "") };
    let mut lines = vec![
        format!("### {}\n", say(&table.title)),
        format!("| metric | {} |{title}", table.header.join(" | ")),
        format!("|---|--:|--:|--:|{rule}"),
    ];
    lines.extend(table.rows.iter().map(|row| {
        let verdict = match row.verdict() {
            Some((Verdict::Better | Verdict::Worse, label)) => format!(" **{label}** |"),
            Some((_, label)) => format!(" {label} |"),
            None => String::new(),
        };
        format!("| {} | {} |{verdict}", row.metric.label(), row.figures.join(" | "))
    }));
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_ends_its_code_span() {
        assert_eq!(code_span("[a](b)\n# c"), r"`[a](b)\n# c`");
        assert_eq!(code_span("`a`` <b>`"), "``` `a`` <b>` ```");
    }
}
