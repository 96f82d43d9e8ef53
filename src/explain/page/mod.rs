//! The HTML page: the module's tables, and for some bodies the data from which a script fills panes.

mod view;

use maud::{Markup, PreEscaped, html};
use rayon::prelude::*;

use super::overview::{Overview, passes};
use super::sites::Tone;
use super::table::{self, Cell, Table};
use super::{Explanation, Link};
use crate::report::{Page, text};

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = concat!(
    "'use strict';\n",
    include_str!("list.js"),
    include_str!("graph.js"),
    include_str!("layout.js"),
    include_str!("picture.js"),
    include_str!("panes.js"),
    include_str!("main.js"),
);

/// Enough rows to hold all that matters in a large module, and few enough to lay out at once.
const FUNCTION_ROWS: usize = 500;
const SITE_ROWS: usize = 60;

/// The panes' names and titles.
const PANES: [(&str, &str); 6] = [
    ("wasm", "Wasm"),
    ("graph", "Graph"),
    ("picture", "Picture"),
    ("clif", "Cranelift IR"),
    ("machine", "Machine code"),
    ("verdicts", "Verdicts"),
];

/// Gives the address of a place, if the page has panes for its body.
type Address<'a> = &'a dyn Fn(&Link) -> Option<String>;

/// The page, with panes for the journals whose indices are `shown`.
pub(super) fn render(explanation: &Explanation, shown: &[usize]) -> String {
    let (overview, journals) = (Overview::new(explanation), &explanation.journals);
    let data = |&index: &usize| view::json(explanation, &overview.sites, &journals[index]);
    let data: Vec<_> = shown.par_iter().map(data).collect();
    let address = |(index, place): &Link| {
        let offsets = place.frames.iter().map(|&it| format!("+{}", explanation.body_offset(it)));
        shown.contains(index).then(|| format!("#{index}{}", String::from_iter(offsets)))
    };
    let card = |table| card(&table, &address);
    let start = match explanation.inlined_requests.first() {
        Some((_, call)) => address(call),
        None => explanation.requested_bodies().first().map(|index| format!("#{index}")),
    };
    let content = html! {
        nav data-start=[start] {
            a href="#module" { "Module" }
            @for &index in shown {
                @let name = explanation.body_name(&journals[index]);
                a href={ "#" (index) } title=(name) { (text(&name)) }
            }
        }
        @for note in explanation.notes() { p.note { (text(&note)) } }
        div #module {
            section.figures {
                @for (value, what) in overview.figures() { div.card { b { (value) } (what) } }
            }
            div.wide {
                (card(overview.functions(FUNCTION_ROWS)))
                @if let Some(guards) = overview.failed_guards(SITE_ROWS) { (card(guards)) }
                (card(overview.hot_sites(SITE_ROWS)))
            }
            div { (card(passes(journals, usize::MAX))) (card(overview.decisions())) }
        }
        (panes())
        @for (index, json) in shown.iter().zip(&data) {
            // Without a `<`, nothing in the data can end its element.
            script type="application/json" #{ "body-" (index) } { (PreEscaped(json.replace('<', r"\u003c"))) }
        }
    };
    Page { command: "explain", subject: &explanation.title, style: STYLE, script: SCRIPT }
        .render(&content)
}

fn panes() -> Markup {
    html! {
        div #body hidden {
            div #steps role="group" aria-label="The graph after" {}
            div #panes {
                @for (name, title) in PANES {
                    section.pane #(name) {
                        div.bar {
                            h2 { (title) }
                            span.info {}
                            @if name == "picture" {
                                button.zoom data-factor="0.8" title="Zoom out" { "−" }
                                button.zoom data-factor="1.25" title="Zoom in" { "+" }
                            } @else {
                                input type="search" placeholder="Find" aria-label={ "Find in " (title) };
                                button.next title="Go to the next highlighted line" { "↓" }
                            }
                            button.grow title="Enlarge or restore this pane" { "⤢" }
                        }
                        div.content tabindex="0" {}
                    }
                }
            }
            p #status role="status" {}
        }
    }
}

fn card(table: &Table, address: Address<'_>) -> Markup {
    let Some(first) = table.rows.first() else {
        return html! { @if !table.note.is_empty() { section.card { (heading(table)) } } };
    };
    html! {
        section.card {
            (heading(table))
            div.rows { table {
                thead { tr {
                    @for (title, model) in table.columns.iter().zip(first) {
                        th.number[model.is_numeric()] { (title) }
                    }
                } }
                tbody { @for row in &table.rows { tr { @for it in row { (cell(it, address)) } } } }
            } }
        }
    }
}

fn heading(table: &Table) -> Markup {
    html! { h2 { (table.title) } @if !table.note.is_empty() { p.muted { (table.note) } } }
}

fn cell(cell: &Cell, address: Address<'_>) -> Markup {
    html! {
        @match cell {
            Cell::Text(content) => td { (text(content)) },
            Cell::Code(content, link) => td.code title=(content) {
                @match link.as_ref().and_then(address) {
                    Some(address) => a href=(address) { (text(content)) },
                    None => (text(content)),
                }
            },
            Cell::Number(content, value) => td.number data-value=(value) { (content) },
            Cell::Share(share) => {
                @let percent = table::percent(*share);
                td.number.share data-value=(share) style={ "--share:" (percent) } { (percent) }
            },
            Cell::Findings(findings) => td {
                @for finding in findings {
                    div {
                        span.badge.good[finding.tone == Tone::Good].bad[finding.tone == Tone::Bad] { (finding.label) }
                        " "
                        @if !finding.callee.is_empty() { code { (text(&finding.callee)) } ": " }
                        (finding.detail)
                    }
                }
            },
        }
    }
}
