//! The command line: a file for each subcommand, and what they share.

mod bench;
mod compile;
mod compiler_options;
mod completions;
mod destination;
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
mod streams;
mod target;
mod values;
mod wast;

use std::process::ExitCode;

use clap::Parser;
use sealift::{CompileError, RuntimeError};

/// The libraries' errors are typed; here they are only printed.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// An optimizing WebAssembly compiler
#[derive(Parser)]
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

/// Does what the process's arguments say.
pub fn execute() -> Result<ExitCode> {
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        Err(help) => return streams::check_printed(help.print()).map(|()| ExitCode::SUCCESS),
    };
    // As one of the workers, this thread can reuse the memory that they free.
    sealift::threads::start(rayon::ThreadPoolBuilder::new().use_current_thread())?;
    match command {
        Command::Run(command) => command.execute(),
        Command::Compile(command) => command.execute(),
        Command::Profile(command) => command.execute(),
        Command::Bench(command) => command.execute(),
        Command::Explain(command) => command.execute(),
        Command::Wast(command) => command.execute(),
        Command::Hints(command) => command.execute(),
        Command::Target(command) => command.execute(),
        Command::Completions(command) => command.execute(),
    }
}

/// Prints the error that ends the process, and returns its exit code. Lazy compilation fails in
/// the middle of a call, but that is no trap of the guest's.
pub fn report(error: &(dyn std::error::Error + 'static)) -> ExitCode {
    let exit_code = sealift::command::report(error);
    let is_the_compilers = error.downcast_ref::<RuntimeError>().is_some_and(|error| {
        error.downcast_ref::<CompileError>().is_some()
            || matches!(error.downcast_ref(), Some(RuntimeError::Allocation { .. }))
    });
    if is_the_compilers { ExitCode::FAILURE } else { exit_code }
}
