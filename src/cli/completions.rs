//! `sealift completions`

use std::io;
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{Arg, CommandFactory, ValueHint};
use clap_complete::Shell;
use sealift::PassOptions;

use super::streams::print;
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
        let (mut command, mut script) = (suggesting(Command::command()), Vec::new());
        clap_complete::generate(self.shell, &mut command, "sealift", &mut script);
        print(io::stdout(), &script)?;
        Ok(ExitCode::SUCCESS)
    }
}

fn suggesting(command: clap::Command) -> clap::Command {
    command.mut_args(with_suggestions).mut_subcommands(suggesting)
}

/// Tells the shell what it cannot learn from an argument's type.
fn with_suggestions(argument: Arg) -> Arg {
    match argument.get_id().as_str() {
        "command_line" => argument.value_hint(ValueHint::AnyPath),
        "dir" | "dir_readonly" => argument.value_hint(ValueHint::DirPath),
        "vs_command" | "vs_engine" => argument.value_hint(ValueHint::CommandString),
        "disable_pass" | "vs_no_pass" => {
            argument.value_parser(PossibleValuesParser::new(PassOptions::names_to_disable()))
        }
        "dump_after" | "dot_after" => {
            argument.value_parser(PossibleValuesParser::new(PassOptions::names_to_dump()))
        }
        _ => argument,
    }
}
