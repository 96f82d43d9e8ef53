//! The options that say where a report goes.

use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use sealift::Printable;

use crate::bench::render;
use crate::bench::report::Report;
use crate::cli::Result;
use crate::cli::output::Output;
use crate::cli::streams::print;

const STANDARD_OUTPUT: &str = "-";

type Render = fn(&Report) -> String;

#[derive(clap::Args)]
#[command(next_help_heading = "Reports (a FILE of - is standard output)")]
pub struct Reports {
    /// Write all samples, estimates and ratios as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the tables as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Write a self-contained page with plots
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a file for --baseline, unless there is a failure or a regression
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
}

/// Places that were found to be writable before anything was measured.
pub struct Outputs<'a>(Vec<Destination<'a>>);

struct Destination<'a> {
    /// Without one, it is standard output.
    file: Option<Output<'a>>,
    render: Render,
    is_baseline: bool,
}

impl Reports {
    /// No report may replace an input or another report, and only a new baseline the old one.
    pub fn prepare(&self, inputs: &[&Path], baseline: Option<&Path>) -> Result<Outputs<'_>> {
        let wanted: [(_, Render, _); _] = [
            (&self.json, render::json, false),
            (&self.markdown, render::markdown, false),
            (&self.html, render::html, false),
            (&self.save_baseline, render::json, true),
        ];
        let (mut destinations, mut taken) = (Vec::new(), Vec::new());
        for (path, render, is_baseline) in wanted {
            let Some(path) = path else { continue };
            let absolute = path::absolute(path)?;
            if taken.contains(&absolute) {
                let name = path.to_string_lossy();
                return Err(format!("two reports would go to {}", Printable(&name)).into());
            }
            taken.push(absolute);
            let mut file = None;
            if path != STANDARD_OUTPUT {
                for input in inputs.iter().copied().chain(baseline.filter(|_| !is_baseline)) {
                    file = Some(Output::new(path, input)?);
                }
            }
            destinations.push(Destination { file, render, is_baseline });
        }
        Ok(Outputs(destinations))
    }
}

impl Outputs<'_> {
    /// A failure replaces the reports too, so that old figures are not taken for new ones.
    pub fn write(&self, report: &Report) -> Result<()> {
        let has_failed = report.record.failure.is_some();
        let text = render::terminal(report);
        if has_failed || self.0.iter().any(|destination| destination.file.is_none()) {
            anstream::stderr().write_all(text.as_bytes())?;
        } else {
            print(anstream::stdout(), text.as_bytes())?;
        }
        let is_good = !has_failed && report.regressions.is_empty();
        for Destination { file, render, .. } in
            self.0.iter().filter(|one| is_good || !one.is_baseline)
        {
            match file {
                Some(file) => file.write(render(report).as_bytes())?,
                None => print(io::stdout(), render(report).as_bytes())?,
            }
        }
        Ok(())
    }
}
