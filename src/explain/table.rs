//! The tables of an explanation, apart from how a terminal or a page shows them.

use std::time::Duration;

use super::Link;
use super::sites::Finding;
use crate::report::units::Unit;

pub(super) struct Table {
    pub title: &'static str,
    /// How to read the table, or why it is empty.
    pub note: String,
    pub columns: Vec<&'static str>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Clone)]
pub(super) enum Cell {
    /// Printable text.
    Text(String),
    /// Printable text that names a function or a place in one.
    Code(String, Option<Link>),
    /// A number as it is shown, and its value.
    Number(String, f64),
    /// A part of the whole.
    Share(f64),
    Findings(Vec<Finding>),
}

impl Cell {
    pub fn count(count: usize) -> Self {
        Self::Number(count.to_string(), count as f64)
    }

    /// What stands for the figures of a function without code.
    pub fn nothing() -> Self {
        Self::Number("–".into(), 0.0)
    }

    pub fn bytes(count: usize) -> Self {
        if count == 0 { Self::nothing() } else { Self::Number(bytes(count), count as f64) }
    }

    pub fn time(time: Duration) -> Self {
        if time.is_zero() {
            Self::nothing()
        } else {
            Self::Number(duration(time), time.as_secs_f64())
        }
    }

    pub fn frequency(per_call: f64) -> Self {
        Self::Number(frequency(per_call), per_call)
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self, Self::Number(..) | Self::Share(_))
    }
}

pub(super) fn bytes(count: usize) -> String {
    Unit::Bytes.show(count as f64)
}

pub(super) fn duration(time: Duration) -> String {
    Unit::Seconds.show(time.as_secs_f64())
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// Executions per call, to about two digits.
pub(super) fn frequency(per_call: f64) -> String {
    match per_call {
        ..1e-9 => "0".to_owned(),
        0.01..0.995 => format!("{per_call:.2}"),
        0.995..9.95 => format!("{per_call:.1}"),
        9.95..1e5 => format!("{per_call:.0}"),
        1e5..1e6 => format!("{:.0}k", per_call / 1e3),
        1e6..1e9 => format!("{:.1}M", per_call / 1e6),
        _ => format!("{per_call:.1e}"),
    }
}
