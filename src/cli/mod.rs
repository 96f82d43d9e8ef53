//! The command line: a file for each subcommand, and what they share.

mod bench;
mod compile;
mod compiler_options;
mod completions;
mod examples;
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
#[command(name = "sealift", version, max_term_width = 100, after_help = examples::SEALIFT)]
pub enum Command {
    #[command(after_help = examples::RUN)]
    Run(run::Run),
    #[command(after_help = examples::COMPILE)]
    Compile(compile::Compile),
    #[command(after_help = examples::PROFILE)]
    Profile(profile::Profile),
    #[command(after_help = examples::BENCH)]
    Bench(Box<bench::Bench>),
    #[command(after_help = examples::EXPLAIN)]
    Explain(explain::Explain),
    #[command(after_help = examples::WAST)]
    Wast(wast::Wast),
    #[command(subcommand, after_help = examples::HINTS)]
    Hints(hints::Hints),
    #[command(subcommand, after_help = examples::TARGET)]
    Target(target::Target),
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::Completions),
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
