//! Precompiled modules: machine code in a file that is mapped instead of compiled.
//!
//! [`Compilation::precompiled`] makes one. It also holds the Wasm, so a release other than the one
//! that made it compiles that again.
//!
//! ```
//! use sealift::{Options, precompiled};
//!
//! let bytes = sealift::compile("(module)", &Options::default())?.precompiled();
//! // SAFETY: Sealift has just made these bytes.
//! let loaded = unsafe { precompiled::from_bytes(&bytes) }?;
//! assert!(!loaded.recompiled);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod container;
mod options;

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use sealift_runtime::abi::Target;
use sealift_runtime::stored::{self, Mapped};
use sealift_runtime::{Module, Printable};

use self::container::{Container, MAGIC, VERSION};
use crate::{Compilation, Error, Options};

/// A precompiled module that is ready to be instantiated.
#[derive(Debug)]
pub struct Loaded {
    /// The module.
    pub module: Module,
    /// Whether another release made the file, so that its Wasm had to be compiled again.
    pub recompiled: bool,
}

/// Why a precompiled module was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Defect {
    /// The bytes are something else.
    #[error("this is not a precompiled module")]
    OtherFormat,
    /// The file ends early.
    #[error("the precompiled module is truncated: it ends at byte {found} of {expected}")]
    Truncated {
        /// Its size.
        found: usize,
        /// The size that its header calls for, or that of the header.
        expected: usize,
    },
    /// The file's format has a version that this release does not know.
    #[error("the precompiled module has format version {0}; this release reads version {VERSION}")]
    Version(u64),
    /// The contents are not those that were written.
    #[error("the precompiled module is damaged: it does not match its checksum")]
    Altered,
    /// The code is for another kind of machine.
    #[error("the module was precompiled for {}, but this machine is {}", Printable(.0), Target::HOST)]
    Target(String),
    /// The file was given where Wasm is expected.
    #[error(
        "this is a precompiled module, whose native code is outside the sandbox; if you trust it, \
         use `sealift run --allow-precompiled`"
    )]
    NotAllowed,
    /// This machine cannot take the code.
    #[error(transparent)]
    Load(Box<sealift_runtime::Error>),
}

impl Compilation {
    /// The bytes of a precompiled module, which [`from_file`] and [`from_bytes`] load.
    pub fn precompiled(&self) -> Vec<u8> {
        let container = Container {
            abi: abi(),
            target: self.options.target.triple().as_bytes(),
            options: &options::write(&self.options).into_bytes(),
            wasm: &self.wasm,
            description: &stored::describe(self.artifact()),
            code: &self.artifact().code,
        };
        container.write()
    }
}

/// Whether `bytes` start as a precompiled module does.
pub fn is_precompiled(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC)
}

/// Whether `path` names a regular file that starts as a precompiled module does.
pub fn is_precompiled_file(path: impl AsRef<Path>) -> bool {
    let mut start = [0; MAGIC.len()];
    // A look into a pipe would take the bytes away from whoever reads it next.
    path.as_ref().is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && is_precompiled(&start)
}

/// Maps a precompiled module.
///
/// # Safety
///
/// The file holds native code. Its checksum finds accidents, not forgeries, so it must come from a
/// source that is trusted like a shared library's. It may be replaced or removed while the module
/// exists, but not written to.
pub unsafe fn from_file(path: impl AsRef<Path>) -> Result<Loaded, Error> {
    let path = path.as_ref();
    // SAFETY: the caller promises that the file does not change.
    let mapped = File::open(path).and_then(|file| unsafe { Mapped::file(&file) });
    let mapped = mapped.map_err(Error::reading(path))?;
    load(mapped, Mapped::bytes, Some(path), |mapped, description, code| {
        // SAFETY: the caller trusts the file, so this compiler wrote it for this kind of machine.
        unsafe { mapped.load(description, code.start) }
    })
}

/// Loads a copy of a precompiled module.
///
/// # Safety
///
/// The bytes must be trusted, as for [`from_file`].
pub unsafe fn from_bytes(bytes: &[u8]) -> Result<Loaded, Error> {
    load(
        bytes,
        |bytes| bytes,
        None,
        |bytes, description, code| {
            // SAFETY: the caller trusts the bytes, so this compiler wrote them for this kind of machine.
            unsafe { stored::load_copy(&bytes[code], &bytes[description]) }
        },
    )
}

/// Checks a file. If it is this release's, `load_code` gets the places of its description and code.
fn load<F>(
    file: F,
    contents: impl Fn(&F) -> &[u8],
    path: Option<&Path>,
    load_code: impl FnOnce(F, Range<usize>, Range<usize>) -> Result<Module, sealift_runtime::Error>,
) -> Result<Loaded, Error> {
    let refuse = |defect| Error::Precompiled { path: path.map(Into::into), defect };
    let bytes = contents(&file);
    let container = Container::read(bytes).map_err(refuse)?;
    let target = String::from_utf8_lossy(&bytes[container.target]);
    if target != Target::HOST.triple() {
        return Err(refuse(Defect::Target(target.into())));
    }
    let recompiled = container.abi != abi();
    let module = if recompiled {
        let options = options::read(&bytes[container.options]).ok_or(refuse(Defect::Altered))?;
        // Whoever precompiles wants a quick start.
        let options = Options { lazy: true, ..options };
        crate::load(crate::parse_module(&bytes[container.wasm])?, &options)?.module
    } else {
        let module = load_code(file, container.description, container.code);
        module.map_err(|error| refuse(Defect::Load(error.into())))?
    };
    Ok(Loaded { module, recompiled })
}

/// Changes with the runtime, and also with the compiler, so that no fixed bug lives on in a file.
fn abi() -> u64 {
    static ABI: LazyLock<u64> = LazyLock::new(|| {
        let parts = (stored::FINGERPRINT, sealift_targets::FINGERPRINT);
        twox_hash::XxHash3_64::oneshot(format!("{parts:?}").as_bytes())
    });
    *ABI
}
