//! `sealift bench`

mod comparisons;
mod reports;
mod worker;

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, io};

use clap::Args;
use sealift::command::START;

use self::comparisons::Comparisons;
use self::reports::Reports;
use super::Result;
use super::compiler_options::CompilerOptions;
use super::grants::Grants;
use super::limits::Limits;
use super::streams::warn;
use crate::bench::contender::Conditions;
use crate::bench::process::Scratch;
use crate::bench::protocol::JOB_VARIABLE;
use crate::bench::record::Workload;
use crate::bench::report::Report;
use crate::bench::session::{Effort, Session};
use crate::bench::timeout::Timeout;

/// Apart from 1 and 2, so that a script can tell a slow module from a broken one.
const REGRESSION_STATUS: u8 = 3;
/// Apart from a regression, since measuring again may settle it.
const UNDECIDED_STATUS: u8 = 4;

/// Measure a module, and compare it with others
///
/// Times compiling, instantiating and running, each in several processes. If the guest calls the
/// imports bench.start and bench.end, the run time is that between them. The exit code is 1 if a
/// guest traps, times out or exits with an error, and 3 after a regression.
#[derive(clap::Args)]
#[command(override_usage = "sealift bench [OPTIONS] <MODULE> [ARGS]...")]
#[command(mut_arg("timeout", |time| time.help("Fail if a run takes longer, such as 500ms or 2m")))]
pub struct Bench {
    /// A .wasm or .wat file; everything after it goes to the guest
    #[arg(value_name = "MODULE", required = true, trailing_var_arg = true)]
    command_line: Vec<OsString>,
    /// Time calls of this export with ARGS, on one instance, instead of `_start`
    #[arg(long, value_name = "NAME", default_value = START, hide_default_value = true)]
    invoke: String,
    /// Give each run this file as its standard input, which is otherwise empty
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    #[command(flatten)]
    comparisons: Comparisons,
    #[command(flatten)]
    reports: Reports,
    #[command(flatten)]
    effort: Effort,
    #[command(flatten)]
    grants: Grants,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    compiler: CompilerOptions,
}

impl Bench {
    pub fn execute(self) -> Result<ExitCode> {
        if let Ok(job) = env::var(JOB_VARIABLE) {
            return worker::work(self, serde_json::from_str(&job)?);
        }
        let misplaced = |option| format!("--{option} follows MODULE, so it goes to the guest");
        warn(self.misplaced_options().into_iter().map(misplaced));
        let literal =
            |word| format!("no shell runs a command, so `{word}` is one of its arguments");
        warn(self.comparisons.shell_operator().map(literal));

        let module = self.module_path();
        let inputs = [module].into_iter().chain(self.input.as_deref());
        let inputs: Vec<_> = inputs.chain(self.comparisons.modules()).collect();
        let outputs = self.reports.prepare(&inputs, self.comparisons.baseline_path())?;
        let baseline = self.comparisons.read_baseline()?;
        let contenders = self.comparisons.contenders(module, self.compiler.passes()?)?;
        let thresholds = self.comparisons.thresholds(&contenders, baseline.as_ref())?;

        let input = self.input.as_deref().map(copy).transpose()?;
        let timeout = self.limits.bounds().timeout.map(Timeout::new).transpose()?;
        let conditions = Conditions { input: input.as_ref(), timeout: timeout.as_ref() };
        let baseline_plan = baseline.as_ref().and_then(|baseline| baseline.record.plan);
        let record = Session { contenders, conditions, effort: &self.effort, baseline_plan }
            .run(self.workload())?;

        let report = Report::new(&record, baseline.as_ref(), thresholds);
        let exit_code = if record.failure.is_some() {
            ExitCode::FAILURE
        } else if !report.regressions.is_empty() {
            REGRESSION_STATUS.into()
        } else if self.comparisons.fail_undecided && !report.undecided.is_empty() {
            UNDECIDED_STATUS.into()
        } else {
            ExitCode::SUCCESS
        };
        outputs.write(&report, exit_code == ExitCode::SUCCESS)?;
        Ok(exit_code)
    }

    /// The guest's arguments that name a comparison or a report. A threshold there never fails.
    fn misplaced_options(&self) -> Vec<String> {
        let known = Reports::augment_args(Comparisons::augment_args(clap::Command::default()));
        let words = self.workload().arguments;
        let given: Vec<_> =
            words.iter().filter_map(|word| word.strip_prefix("--")?.split('=').next()).collect();
        let names = known.get_arguments().filter_map(clap::Arg::get_long);
        names.filter(|name| given.contains(name)).map(str::to_owned).collect()
    }

    fn module_path(&self) -> &Path {
        Path::new(self.command_line.first().expect("clap requires MODULE"))
    }

    fn workload(&self) -> Workload {
        let mut words = self.command_line.iter().map(|word| word.to_string_lossy().into_owned());
        let module = words.next().unwrap_or_default();
        Workload { module, export: self.invoke.clone(), arguments: words.collect() }
    }
}

/// Every run must read the same, even if the input is a pipe.
fn copy(path: &Path) -> Result<Scratch> {
    let mut copy = Scratch::new()?;
    File::open(path)
        .and_then(|file| {
            // Anything but a regular file may never end.
            let most = file.metadata()?.len().max(sealift::input::MAX_BYTES);
            let copied = io::copy(&mut io::Read::take(file, most + 1), &mut copy.0)?;
            if copied > most { Err(sealift::input::too_large()) } else { Ok(()) }
        })
        .map_err(sealift::Error::reading(path))?;
    Ok(copy)
}
