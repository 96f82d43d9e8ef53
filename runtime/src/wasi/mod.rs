//! WASI 0.1 (`wasi_snapshot_preview1`).
//!
//! A guest sees its [`Config`], standard streams, clocks and randomness, and nothing
//! else. Every function is a plain Rust function over a [`Wasi`] and the guest's memory;
//! [`FUNCTIONS`] lists them with the Wasm signatures that follow from their Rust types.

#![forbid(unsafe_code)]
#![allow(clippy::too_many_arguments, reason = "WASI fixes the signatures")]

mod buffer;
mod clock;
mod config;
mod confine;
mod descriptor;
mod errno;
mod file;
mod function;
mod memory;
mod metadata;
mod path;
mod poll;
mod process;
mod random;
mod readdir;
mod rights;
mod socket;
mod table;
#[cfg(test)]
mod tests;

pub use config::{Config, ConfigError, Preopen};
pub use function::{FUNCTIONS, Function};

use buffer::Buffers;
use descriptor::Descriptor;
use process::Strings;
use random::Entropy;
use table::Descriptors;

use crate::artifact::FunctionType;
use crate::{Error, Linker};

/// The module name under which guests import [`FUNCTIONS`].
pub const MODULE_NAME: &str = "wasi_snapshot_preview1";

/// Defines all of WASI's functions in a linker. `wasi` finds the guest's [`Wasi`] in a store's data.
///
/// A guest that calls `proc_exit` ends the call from the host with an [`Exit`], which
/// [`Error::downcast_ref`] finds.
pub fn add_to_linker<T>(
    linker: &mut Linker<T>,
    wasi: impl Fn(&mut T) -> &mut Wasi + Copy + Send + Sync + 'static,
) -> Result<(), Error> {
    for function in FUNCTIONS {
        let ty = FunctionType { params: function.params.into(), results: function.results.into() };
        linker.func_with_slots(MODULE_NAME, function.name, ty, move |caller, slots| {
            let (memory, data) = caller.memory_and_data();
            let memory = match memory {
                Some(memory) => memory,
                None if function.name == "proc_exit" => &mut [],
                None => return Err(Error::NoMemoryForWasi(function.name).into()),
            };
            Ok((function.call)(wasi(data), memory, slots)?)
        })?;
    }
    Ok(())
}

/// Whether a signal came to end the guest's call. Any other is meant for the host.
fn is_cancelled() -> bool {
    crate::cancel::reason().is_some()
}

/// The guest asked to end, with this exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("exited with code {0}")]
pub struct Exit(pub u32);

/// One guest's view of the system: its arguments, variables and open files.
#[derive(Debug)]
pub struct Wasi {
    args: Strings,
    env: Strings,
    descriptors: Descriptors,
    buffers: Buffers,
    entropy: Entropy,
}

impl Wasi {
    /// Opens the folders of `config`, which become descriptors 3 and up. The standard streams are
    /// the process's, until they are [replaced](Self::with_stdin) or [captured](Self::capture_stdout).
    pub fn new(config: &Config) -> Result<Self, ConfigError> {
        let mut descriptors = Descriptors::with_standard_streams();
        for preopen in &config.dirs {
            descriptors.insert(Descriptor::preopen(preopen)?);
        }
        let (args, env) = (config.encode_args()?, config.encode_env()?);
        Ok(Self {
            args,
            env,
            descriptors,
            buffers: Buffers::default(),
            entropy: Entropy::default(),
        })
    }
}
