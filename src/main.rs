//! The `sealift` command.

mod cli;

use std::process::ExitCode;

use clap::Parser;

/// The compiler makes many small allocations on every core.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    cli::Command::parse().execute().unwrap_or_else(|error| sealift::command::report(&*error))
}
