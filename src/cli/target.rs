//! `sealift target`

use std::process::ExitCode;

use sealift::{Cpu, runtimes};

use super::streams::print_lines;
use super::{Result, examples};

/// List the systems to compile for, or add the runtime for one
#[derive(clap::Subcommand)]
pub enum Target {
    /// Show each target, whether its runtime is there, and the names that --cpu takes for it
    #[command(after_help = examples::TARGET_LIST)]
    List,
    /// Build a target's runtime, which its executables contain
    ///
    /// This runs Cargo on sources that are part of Sealift, and keeps the result in
    /// ~/.cache/sealift. It takes `rustup target add TRIPLE` and a linker for the target, such as
    /// aarch64-linux-gnu-gcc.
    #[command(after_help = examples::TARGET_ADD)]
    Add {
        /// x86_64-unknown-linux-gnu or aarch64-unknown-linux-gnu
        #[arg(value_name = "TRIPLE")]
        target: sealift::Target,
    },
}

impl Target {
    pub fn execute(self) -> Result<ExitCode> {
        match self {
            Self::List => print_lines(sealift::Target::ALL.map(describe))?,
            Self::Add { target } => {
                runtimes::add(target)?;
                print_lines([format!("the runtime for {target} is ready")])?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn describe(target: sealift::Target) -> String {
    let runtime = match runtimes::check(target) {
        Ok(()) if target == sealift::Target::HOST => "built in".into(),
        Ok(()) => "added".into(),
        Err(error) => error.to_string(),
    };
    let cpus = Cpu::names_for(target).join(", ");
    format!("{target}\n  runtime: {runtime}\n  CPUs: {cpus}")
}
