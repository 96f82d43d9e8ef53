//! The `sealift` command.

mod bench;
mod cli;

use std::process::ExitCode;

use mimalloc::MiMalloc;
use sealift_runtime::{ExitWhenExhausted, ignore_file_size_signal};

/// The compiler makes many small allocations on every core.
#[global_allocator]
static ALLOCATOR: ExitWhenExhausted<MiMalloc> = ExitWhenExhausted(MiMalloc);

fn main() -> ExitCode {
    ignore_file_size_signal();
    cli::execute().unwrap_or_else(|error| cli::report(&*error))
}
