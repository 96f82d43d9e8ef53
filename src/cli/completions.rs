//! `sealift completions`

use std::io;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::output::print;
use super::{Command, Result};

/// Print a script that makes a shell complete Sealift's commands and options
#[derive(clap::Args)]
pub struct Completions {
    /// The shell that will read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Command::command(), "sealift", &mut script);
        print(io::stdout(), &script)?;
        Ok(ExitCode::SUCCESS)
    }
}
