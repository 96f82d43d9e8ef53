//! A report in each of its forms. The three for people share their words and tables.

mod html;
mod markdown;
mod plot;
mod terminal;
mod wording;

pub use html::html;
pub use markdown::markdown;
pub use terminal::terminal;

use super::report::Report;

pub fn json(report: &Report) -> String {
    serde_json::to_string_pretty(report).expect("every map has names as keys") + "\n"
}
