//! `sealift profile`

use std::path::PathBuf;
use std::process::ExitCode;

use sealift::profile::{self, Profiler};

use super::Result;
use super::hints::warn_unless_profiled;
use super::output::Output;
use super::run::Run;
use super::streams::warn;

/// Run a module and write it with hints that describe the run
///
/// The hints are also written if the guest exits or traps. The exit code is the same as for `run`.
#[derive(clap::Args)]
#[command(
    override_usage = "sealift profile -o <OUT> [OPTIONS] <MODULE> [ARGS]...",
    mut_arg("allow_precompiled", |flag| flag.hide(true)),
)]
pub struct Profile {
    /// Where to write the binary module; it may be MODULE
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Add this run to the counts that MODULE already has, instead of replacing them
    #[arg(long)]
    merge: bool,
    #[command(flatten)]
    run: Run,
}

impl Profile {
    pub fn execute(self) -> Result<ExitCode> {
        let path = self.run.module_path();
        let module = sealift::read_module(path)?;
        let output = Output::for_update(&self.output, path, module.bytes())?;
        warn(&module.warnings);
        let mut counts = profile::Profile::default();
        if self.merge {
            warn_unless_profiled(path, &module);
            counts.add_recorded(&module);
        }

        let profiler = Profiler::new(&module)?;
        let code = self.run.load(|options| profiler.load(options))?;
        let mut written = Ok(());
        let ending = self.run.run(&code, |store, instance| {
            profiler.collect(store, instance, &mut counts).expect("it ran the profiler's code");
            written = output.write(&profile::write(&module, &counts));
        });
        let exit_code = ending.unwrap_or_else(|error| super::report(&*error));
        written.map(|()| exit_code)
    }
}
