//! The start of every standalone executable. `sealift compile` appends a module to a copy of it.

use std::alloc::System;
use std::env;
use std::process::ExitCode;

use sealift_runtime::command::{self, Outcome};
use sealift_runtime::{Error, ExitWhenExhausted, ignore_file_size_signal, standalone};

// With the unwinder linked in statically, the only shared library needed is libc.
#[cfg(target_env = "gnu")]
#[link(name = "gcc_eh", kind = "static", modifiers = "+whole-archive")]
unsafe extern "C" {}

#[global_allocator]
static ALLOCATOR: ExitWhenExhausted<System> = ExitWhenExhausted(System);

fn main() -> ExitCode {
    ignore_file_size_signal();
    launch().map_or_else(|error| command::report(&error), |outcome| outcome.exit_code())
}

fn launch() -> Result<Outcome, Error> {
    let (module, mut config, bounds) = standalone::load()?;
    config.args = env::args_os().collect();
    command::run_and_inspect(&module, &config, bounds, command::START, &[], |_, _| {})
}
