//! The command line: a file for each subcommand, and what they share.

mod bench;
mod compile;
mod compiler_options;
mod completions;
mod explain;
mod grants;
mod hints;
mod limits;
mod output;
mod precompiled;
mod profile;
mod progress;
mod run;
mod target;
mod values;
mod wast;

use std::process::ExitCode;

/// The libraries' errors are typed; here they are only printed.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// An optimizing WebAssembly compiler
#[derive(clap::Parser)]
#[command(name = "sealift", version)]
pub enum Command {
    Run(run::Run),
    Compile(compile::Compile),
    Profile(profile::Profile),
    Bench(Box<bench::Bench>),
    Explain(explain::Explain),
    Wast(wast::Wast),
    #[command(subcommand)]
    Hints(hints::Hints),
    Completions(completions::Completions),
    #[command(subcommand)]
    Target(target::Target),
}

impl Command {
    pub fn execute(self) -> Result<ExitCode> {
        match self {
            Self::Run(command) => command.execute(),
            Self::Compile(command) => command.execute(),
            Self::Profile(command) => command.execute(),
            Self::Bench(command) => command.execute(),
            Self::Completions(command) => command.execute(),
            Self::Explain(command) => command.execute(),
            Self::Target(command) => command.execute(),
            Self::Wast(command) => command.execute(),
            Self::Hints(command) => command.execute(),
        }
    }
}
