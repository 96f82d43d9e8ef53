//! `sealift target`

use std::io::{self, Write};
use std::process::ExitCode;

use sealift::{Cpu, runtimes};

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
        let mut stdout = io::stdout().lock();
        match self {
            Self::List => {
                for target in sealift::Target::ALL {
                    let runtime = match runtimes::check(target) {
                        Ok(()) if target == sealift::Target::HOST => "built in".into(),
                        Ok(()) => "added".into(),
                        Err(error) => error.to_string(),
                    };
                    let cpus = Cpu::names_for(target).join(", ");
                    writeln!(stdout, "{target}\n  runtime: {runtime}\n  CPUs: {cpus}")?;
                }
            }
            Self::Add { target } => {
                runtimes::add(target)?;
                writeln!(stdout, "the runtime for {target} is ready")?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
