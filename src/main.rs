//! The `sealift` command.

mod bench;
mod cli;

use std::process::ExitCode;

use clap::Parser;

/// The compiler makes many small allocations on every core.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // As one of the workers, this thread can reuse the memory that they free.
    let pool = rayon::ThreadPoolBuilder::new().use_current_thread().build_global();
    if let Err(error) = pool {
        return sealift::command::report(&error);
    }
    cli::Command::parse().execute().unwrap_or_else(|error| sealift::command::report(&*error))
}
