//! `sealift explain`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use sealift::explain::{self, Explanation};
use sealift::{Options, Target};

use super::Result;
use super::destination::{Destinations, deliver};
use super::run::Run;
use super::streams::print;

/// Show what the compiler did with a module and its hints, and where a run's time goes
///
/// The guest runs only with --run, ARGS, --invoke, or a folder or variable for it. The exit code is
/// then the same as for `run`.
#[derive(clap::Args)]
#[command(
    override_usage = "sealift explain [OPTIONS] <MODULE> [--] [ARGS]...",
    mut_arg("command_line", |words| words.trailing_var_arg(false).allow_negative_numbers(true)
        .help("A .wasm or .wat file, and arguments for a run; those like options go after --")),
    mut_arg("allow_precompiled", |flag| flag.hide(true)),
    mut_arg("eager", |flag| flag.hide(true)),
    mut_arg("perf_map", |flag| flag.hide(true)),
)]
pub struct Explain {
    /// Go into the function with this name or index, instead of the hottest (repeatable)
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// Write a self-contained HTML page; here and for --dot, - is standard output
    #[arg(short, long, value_name = "REPORT.html")]
    output: Option<PathBuf>,
    /// Write the graph of each --function, or of the hottest, in Graphviz's Dot language
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
    /// The pass or stage after which --dot shows the graph
    #[arg(long, value_name = "NAME", default_value = "schedule", requires = "dot")]
    dot_after: String,
    /// Explain the code for this system: x86_64-unknown-linux-gnu or aarch64-unknown-linux-gnu
    #[arg(long, value_name = "TRIPLE", default_value_t)]
    target: Target,
    /// Run the guest, sampling its time and counting failed guards
    #[arg(long = "run")]
    runs: bool,
    #[command(flatten)]
    run: Run,
}

impl Explain {
    pub fn execute(self) -> Result<ExitCode> {
        let path = self.run.module_path();
        let module = sealift::read_module(path)?;
        let mut taken = Destinations::default();
        let page = self.output.as_deref().map(|it| taken.take(it, &[path])).transpose()?;
        let dot = self.dot.as_deref().map(|it| taken.take(it, &[path])).transpose()?;

        let title = path.file_name().unwrap_or_default().to_string_lossy();
        let options = Options { target: self.target, ..self.run.compiler.options()? };
        let step = explain::step_with_graph(&self.dot_after, &options)?;
        let (mut explanation, code) = Explanation::new(&title, module, &self.function, &options)?;
        self.run.compiler.report(&code.warnings, &code.dumps)?;

        let mut exit_code = ExitCode::SUCCESS;
        if self.runs || self.run.mentions_guest() {
            let (code, mut has_started) = (code.load()?, false);
            let (ending, run) = explain::Run::watch(&code, |run| {
                self.run.run(&code, |store, instance| {
                    has_started = true;
                    run.inspect(store, instance);
                })
            })
            .map_err(|error| format!("cannot sample the run: {error}"))?;
            if !has_started {
                return ending;
            }
            exit_code = ending.unwrap_or_else(|error| super::report(&*error));
            explanation.add_run(run);
        }

        let summary = explanation.summary();
        let mut reports = Vec::new();
        if let Some(page) = &page {
            reports.push((page, explanation.page()?));
        }
        if let Some(dot) = &dot {
            reports.push((dot, explanation.dot(step)?));
        }
        deliver(&reports)?;
        match taken.has_standard_output() {
            true => io::stderr().write_all(summary.as_bytes())?,
            false => print(io::stdout(), summary.as_bytes())?,
        }
        Ok(exit_code)
    }
}
