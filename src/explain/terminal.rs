//! The summary for a terminal. All text that gets here is printable.

use sealift_passes::Journal;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Explanation;
use super::overview::{Overview, passes};
use super::sites::{Finding, Site};
use super::table::{self, Cell, Table};
use crate::report::align;

/// The rows of each table, so that the summary fits on a screen or two.
const ROWS: usize = 10;
/// The columns that a name or a list of hints may take.
const MAX_WIDTH: usize = 60;

pub(super) fn summary(explanation: &Explanation) -> String {
    let overview = Overview::new(explanation);
    let figures = overview.figures().into_iter().map(|(value, what)| format!("{value} {what}"));
    let mut parts =
        vec![format!("{}: {}\n", explanation.title, Vec::from_iter(figures).join(", "))];
    parts.extend(explanation.notes().map(|note| format!("{note}\n")));
    let requested = explanation.requested_bodies();
    let journals = || requested.iter().map(|&index| &explanation.journals[index]);
    if requested.is_empty() || explanation.run.is_some() {
        parts.push(show(&overview.functions(ROWS)));
    }
    parts.extend(overview.failed_guards(ROWS).as_ref().map(show));
    if requested.is_empty() {
        parts.push(show(&overview.hot_sites(ROWS)));
        parts.push(show(&passes(&explanation.journals, ROWS)));
    } else {
        parts.extend(journals().map(|it| body(explanation, it, &overview.sites.all(it))));
        parts.push(show(&passes(journals(), ROWS)));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn body(explanation: &Explanation, journal: &Journal, sites: &[Site]) -> String {
    let (name, size) = (explanation.body_name(journal), table::bytes(journal.code.extent.len()));
    let mut text = format!("{name}: function {}, {size} of machine code\n", journal.function);
    for Site { place, instruction, hints, frequency, findings } in sites {
        let indent = "    ".repeat(place.frames.len() - 1);
        let offset = explanation.body_offset(place.frames[place.frames.len() - 1]);
        let frequency = frequency.map(|it| format!("({} per call)", table::frequency(it)));
        let parts = [shorten(instruction), shorten(hints), frequency.unwrap_or_default()];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        text += &format!("{indent}{offset:6} {}\n", parts.join(" "));
        for finding in findings {
            text += &format!("{indent}         {}\n", sentence(finding));
        }
    }
    text
}

fn show(table: &Table) -> String {
    let heading = [table.title, &table.note].join(if table.note.is_empty() { "" } else { "\n  " });
    let Some(first) = table.rows.first() else {
        return if table.note.is_empty() { String::new() } else { heading + "\n" };
    };
    let titles = table.columns.iter().map(|&title| title.to_owned()).collect();
    let rows = table.rows.iter().map(|row| row.iter().map(cell).collect());
    let lines = align([titles].into_iter().chain(rows), |column| first[column].is_numeric());
    format!("{heading}\n{}\n", lines.join("\n"))
}

fn cell(cell: &Cell) -> String {
    match cell {
        Cell::Text(text) | Cell::Number(text, _) => text.clone(),
        Cell::Code(text, _) => shorten(text),
        Cell::Share(share) => table::percent(*share),
        Cell::Findings(findings) => findings.iter().map(sentence).collect::<Vec<_>>().join("\n"),
    }
}

fn sentence(Finding { label, callee, detail, .. }: &Finding) -> String {
    let space = if callee.is_empty() { "" } else { " " };
    format!("{label}{space}{}: {detail}", shorten(callee))
}

fn shorten(text: &str) -> String {
    if text.width() <= MAX_WIDTH {
        return text.to_owned();
    }
    let mut width = 0;
    let fits = |character: &char| {
        width += character.width().unwrap_or(0);
        width < MAX_WIDTH
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
