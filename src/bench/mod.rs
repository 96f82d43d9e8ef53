//! Measuring a module, comparing it with others, and reporting the result.
//!
//! ```text
//! session ── starts, in shuffled rounds ──▶ workers and outside commands
//!    │
//! record ──▶ comparisons, warnings, regressions ──▶ report ──▶ terminal, Markdown, HTML, JSON
//! ```
//!
//! A record holds only what was observed. All else is derived from it, so a saved one can be judged
//! anew by any later release.

pub mod baseline;
pub mod contender;
pub mod guest;
pub mod metric;
pub mod plan;
pub mod process;
pub mod protocol;
pub mod record;
pub mod regression;
pub mod render;
pub mod report;
pub mod session;
pub mod system;
pub mod timeout;

mod comparison;
mod sentence;
mod statistics;
mod stopwatch;
mod streams;
mod warnings;
