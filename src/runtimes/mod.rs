//! The runtime for each target: the launcher that executables contain, and the library that
//! objects are linked with.
//!
//! This machine's launcher is built in. So are the runtime's sources, from which [`library`] builds
//! the library, and [`add`] builds another target's launcher into the user's cache:
//!
//! ```text
//! ~/.cache/sealift/runtimes/HASH OF THE SOURCES/TRIPLE/sealift-launcher
//! ```
//!
//! That file ends in a seal: a hash of the sources, the target and its own contents. So one that is
//! stale, damaged or in the wrong place is never used.

mod part;

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use sealift_runtime::Printable;
use sealift_runtime::abi::Target;
use tempfile::TempDir;
use twox_hash::XxHash64;

use part::{LAUNCHER, Part};

/// The path and text of each file in a workspace that holds only the runtime.
const SOURCES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/sources.rs"));

const HOST_LAUNCHER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sealift-launcher"));

/// The C API without the compiler. It turns a panic into an error, so panics must unwind.
const LIBRARY: Part = Part {
    file_name: "libsealift_rt.a",
    cargo_arguments: &["rustc", "--package=sealift-rt", "--crate-type=staticlib"],
    panic: "unwind",
};

/// The contents of `sealift.h`, which declares the C API.
pub const HEADER: &str =
    include_str!(concat!(env!("OUT_DIR"), "/workspace/c/runtime/include/sealift.h"));

/// Why a target's runtime is not available.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It was never built, or only by another version of Sealift.
    #[error("this version of Sealift has no runtime for {0} yet; run `sealift target add {0}`")]
    Missing(Target),
    /// A file in the cache is not what [`add`] wrote there.
    #[error(
        "{} is damaged, or is for another version or target; run `sealift target add {target}`",
        Printable(&path.to_string_lossy())
    )]
    Mismatched {
        /// The file.
        path: PathBuf,
        /// The target that it should be for.
        target: Target,
    },
    /// The user has no cache.
    #[error("cannot find a folder for runtimes; set XDG_CACHE_HOME or HOME")]
    NoCache,
    /// The cache cannot be read or written.
    #[error("cannot use {}: {error}", Printable(&path.to_string_lossy()))]
    Cache {
        /// A file or folder in it.
        path: PathBuf,
        /// The operating system's reason.
        error: io::Error,
    },
    /// Cargo did not start.
    #[error("cannot run `cargo`, which builds the runtime: {0}")]
    NoCargo(io::Error),
    /// Cargo failed, and has printed why.
    #[error(
        "cannot build the runtime for {0}; that takes `rustup target add {0}` and the linker `{linker}`",
        linker = linker(*.0)
    )]
    Build(Target),
}

/// The start of every executable for `target`.
pub(crate) fn launcher(target: Target) -> Result<Cow<'static, [u8]>, Error> {
    if target == Target::HOST {
        return Ok(HOST_LAUNCHER.into());
    }
    let path = folder(target)?.join(LAUNCHER.file_name);
    let mut bytes = fs::read(&path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::Missing(target),
        _ => using(&path)(error),
    })?;
    match bytes.split_last_chunk() {
        Some((contents, &found)) if found == seal(target, contents) => {
            bytes.truncate(contents.len());
            Ok(bytes.into())
        }
        _ => Err(Error::Mismatched { path, target }),
    }
}

/// Checks that executables can be made for `target`.
pub fn check(target: Target) -> Result<(), Error> {
    launcher(target).map(drop)
}

/// Builds the launcher for `target`, unless it is there. That runs `cargo`, which prints its
/// progress and needs Rust's standard library and a linker for the target.
pub fn add(target: Target) -> Result<(), Error> {
    if check(target).is_ok() {
        return Ok(());
    }
    let folder = folder(target)?;
    store(&build(&LAUNCHER, target)?, &folder, target).map_err(using(&folder))
}

/// Builds the contents of `libsealift_rt.a` for `target`, with which this version's objects are
/// linked. That runs `cargo`, as [`add`] does.
pub fn library(target: Target) -> Result<Vec<u8>, Error> {
    build(&LIBRARY, target)
}

/// Works in the cache, since the system's temporary folder may not let build scripts run.
fn build(part: &Part, target: Target) -> Result<Vec<u8>, Error> {
    let folder = folder(target)?;
    let workspace = unpack_sources(&folder, target).map_err(using(&folder))?;
    let work = workspace.path().join("target");
    let (mut cargo, built) = part.recipe("cargo", workspace.path(), target.triple(), &work);
    if !cargo.current_dir(&workspace).status().map_err(Error::NoCargo)?.success() {
        return Err(Error::Build(target));
    }
    fs::read(&built).map_err(using(&built))
}

/// The name that distributions give to the C compiler which links for `target`.
fn linker(target: Target) -> String {
    match target {
        Target::HOST => "cc".into(),
        _ => target.triple().replace("-unknown", "") + "-gcc",
    }
}

fn folder(target: Target) -> Result<PathBuf, Error> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let usual = env::home_dir().map(|home| home.join(".cache"));
    let cache = chosen.into_iter().chain(usual).find(|path| path.is_absolute());
    let runtimes = cache.ok_or(Error::NoCache)?.join("sealift/runtimes");
    Ok(runtimes.join(format!("{:016x}", hash(SOURCES))).join(target.triple()))
}

fn seal(target: Target, contents: &[u8]) -> [u8; 8] {
    hash((SOURCES, target.triple(), contents)).to_le_bytes()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = XxHash64::default();
    value.hash(&mut hasher);
    hasher.finish()
}

fn unpack_sources(folder: &Path, target: Target) -> io::Result<TempDir> {
    fs::create_dir_all(folder)?;
    let workspace = TempDir::new_in(folder)?;
    // Cargo's variable for the linker takes precedence over this.
    let config = format!("target.{target}.linker = {:?}\n", linker(target));
    for &(name, text) in SOURCES.iter().chain([&(".cargo/config.toml", &*config)]) {
        part::unpack(workspace.path(), name, text)?;
    }
    Ok(workspace)
}

/// Others may be reading the cache, so the file appears whole.
fn store(launcher: &[u8], folder: &Path, target: Target) -> io::Result<()> {
    let readable = fs::Permissions::from_mode(0o644);
    let mut file = tempfile::Builder::new().permissions(readable).tempfile_in(folder)?;
    file.write_all(launcher)?;
    file.write_all(&seal(target, launcher))?;
    file.persist(folder.join(LAUNCHER.file_name))?;
    Ok(())
}

fn using(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::Cache { path: path.into(), error }
}
