//! What can go wrong between a module's bytes and its machine code.

use std::io;
use std::path::{Path, PathBuf};

use sealift_ir::ModuleError;
use sealift_ir::profile::TooManyCounters;
use sealift_runtime::Printable;
use sealift_targets::CompileError;
use sealift_targets::executable::ExecutableError;

use crate::text;

/// Why a module could not be read or compiled.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The module's file could not be read.
    #[error("cannot read {}: {error}", Printable(&path.to_string_lossy()))]
    Read {
        /// The file.
        path: PathBuf,
        /// The operating system's reason.
        error: io::Error,
    },
    /// A module in the text format is malformed.
    #[error(transparent)]
    Text(#[from] text::Error),
    /// The module is truncated, invalid or unsupported.
    #[error("{}{error}", prefix(path))]
    Module {
        /// Its file, if it came from one.
        path: Option<PathBuf>,
        /// What is wrong with it.
        error: ModuleError,
    },
    /// A precompiled module is damaged, unfit for this machine or out of place.
    #[error("{}{defect}", prefix(path))]
    Precompiled {
        /// Its file, if it came from one.
        path: Option<PathBuf>,
        /// What is wrong with it.
        defect: crate::precompiled::Defect,
    },
    /// The module is valid, but no code could be made for it.
    #[error(transparent)]
    Compile(#[from] CompileError),
    /// The operating system refused a thread, for this reason.
    #[error(
        "cannot start the compiler's threads: {0}; the process may have reached `ulimit -u` or a \
         limit on memory, and RAYON_NUM_THREADS asks for fewer"
    )]
    Threads(String),
    /// The code could not be loaded into this process, or into a store.
    #[error(transparent)]
    Load(sealift_runtime::Error),
    /// The module is too large to be profiled.
    #[error(transparent)]
    Profile(#[from] TooManyCounters),
    /// The module is not a WASI command, and so cannot become an executable.
    #[error(transparent)]
    NotACommand(sealift_runtime::Error),
    /// The runtime for the target is not available.
    #[error(transparent)]
    Runtime(#[from] crate::runtimes::Error),
    /// The executable could not be put together.
    #[error(transparent)]
    Executable(#[from] ExecutableError),
}

impl Error {
    /// Turns the reason why a file could not be read into an error that names the file.
    pub fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::Read { path: path.into(), error }
    }
}

fn prefix(path: &Option<PathBuf>) -> String {
    path.iter().map(|path| format!("{}: ", Printable(&path.to_string_lossy()))).collect()
}
