//! The options that say where a report goes.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::bench::render;
use crate::bench::report::Report;
use crate::cli::Result;
use crate::cli::destination::{Destination, Destinations, deliver};
use crate::cli::streams::print;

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
    /// Write a file for --baseline, if the exit code is 0
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
}

/// Places that were found to be writable before anything was measured.
pub struct Outputs<'a> {
    reports: Vec<(Destination<'a>, Render)>,
    new_baseline: Option<Destination<'a>>,
    has_standard_output: bool,
}

impl Reports {
    /// No report may replace an input or another report, and only a new baseline the old one.
    pub fn prepare(&self, inputs: &[&Path], baseline: Option<&Path>) -> Result<Outputs<'_>> {
        let wanted: [(_, Render); _] = [
            (&self.json, render::json),
            (&self.markdown, render::markdown),
            (&self.html, render::html),
        ];
        let (mut taken, mut reports) = (Destinations::default(), Vec::new());
        let all_inputs = [inputs, baseline.as_slice()].concat();
        for (path, render) in wanted {
            if let Some(path) = path {
                reports.push((taken.take(path, &all_inputs)?, render));
            }
        }
        let new_baseline = self.save_baseline.as_ref().map(|path| taken.take(path, inputs));
        let has_standard_output = taken.has_standard_output();
        Ok(Outputs { reports, new_baseline: new_baseline.transpose()?, has_standard_output })
    }
}

impl Outputs<'_> {
    /// A failure replaces the reports too, so that old figures are not taken for new ones.
    pub fn write(&self, report: &Report, has_passed: bool) -> Result<()> {
        let text = render::terminal(report);
        if report.record.failure.is_some() || self.has_standard_output {
            anstream::stderr().write_all(text.as_bytes())?;
        } else {
            print(anstream::stdout(), text.as_bytes())?;
        }
        let mut all = Vec::from_iter(self.reports.iter().map(|(to, render)| (to, render(report))));
        let new_baseline = self.new_baseline.as_ref().filter(|_| has_passed);
        all.extend(new_baseline.map(|to| (to, render::json(report))));
        deliver(&all)
    }
}
