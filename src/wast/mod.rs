//! Running `.wast` scripts, the format of the specification's test suite.
//!
//! Each directive passes or fails; one that Sealift does not support fails. The messages of traps
//! and link errors are compared. Those of invalid and malformed modules are not, since validators
//! word them differently.

mod expect;
mod pattern;
mod reason;
mod runner;
mod spectest;
mod values;

use std::fmt;
use std::path::{Path, PathBuf};

use sealift_runtime::Printable;
use sealift_runtime::abi::Placement;
use sealift_targets::Options;
use wast::Wast;

use crate::text::{self, Document};
use crate::{Error, input};
pub use reason::Reason;
use runner::Runner;

/// A change to a module's binary.
pub type Transform<'a> = &'a dyn Fn(Vec<u8>) -> Vec<u8>;

/// The outcome of a script.
#[derive(Debug, Default)]
pub struct Report {
    /// The number of directives that passed.
    pub passed: usize,
    /// The directives that failed. A script that cannot be read counts as one failure.
    pub failures: Vec<Failure>,
    /// The number of frames that left speculative code.
    pub deoptimizations: u64,
    /// The graphs that the options asked for.
    pub dumps: String,
}

/// A directive that failed.
#[derive(Debug)]
pub struct Failure {
    /// The script.
    pub path: PathBuf,
    /// The directive's line, counted from 1; none if the file could not be read.
    pub line: Option<usize>,
    /// What went wrong.
    pub reason: Reason,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Without a line, the reason itself names the file.
        if let Some(line) = self.line {
            write!(f, "{}:{line}: ", Printable(&self.path.to_string_lossy()))?;
        }
        self.reason.fmt(f)
    }
}

impl Report {
    fn not_run(path: &Path, line: Option<usize>, reason: Reason) -> Self {
        let failure = Failure { path: path.into(), line, reason };
        Self { failures: vec![failure], ..Self::default() }
    }
}

/// Runs the script in a file; see [`run`].
pub fn run_file(path: &Path, options: &Options) -> Report {
    match input::read(path) {
        Ok(script) => run(path, &script, options),
        Err(error) => Report::not_run(path, None, Error::Read { path: path.into(), error }.into()),
    }
}

/// Runs a script in a store of its own. `path` only labels failures. A script has many instances,
/// so the placement is [`Placement::Relative`] whatever `options` say.
pub fn run(path: &Path, script: &[u8], options: &Options) -> Report {
    run_transformed(path, script, options, &|binary| binary)
}

/// Like [`run`], but each module that is to be run first goes through `transform`, which may give
/// it hints, for example.
pub fn run_transformed(
    path: &Path,
    script: &[u8],
    options: &Options,
    transform: Transform<'_>,
) -> Report {
    let options = Options { placement: Placement::Relative, ..options.clone() };
    parse_and_run(path, script, &options, transform).unwrap_or_else(|error| {
        Report::not_run(path, Some(error.line()), Error::Text(error).into())
    })
}

fn parse_and_run(
    path: &Path,
    script: &[u8],
    options: &Options,
    transform: Transform<'_>,
) -> Result<Report, text::Error> {
    let document = Document::new(Some(path), script)?;
    let buffer = document.buffer()?;
    let mut runner = match Runner::new(&document, options, transform) {
        Ok(runner) => runner,
        Err(reason) => return Ok(Report::not_run(path, Some(1), reason)),
    };
    let mut report = Report::default();
    for directive in document.parse::<Wast>(&buffer)?.directives {
        let span = directive.span();
        match runner.run(directive) {
            Ok(()) => report.passed += 1,
            Err(reason) => {
                let line = Some(document.line(span));
                report.failures.push(Failure { path: path.into(), line, reason });
            }
        }
    }
    Ok(Report { deoptimizations: runner.deoptimizations(), dumps: runner.dumps, ..report })
}
