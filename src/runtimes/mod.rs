//! The runtime for each target, which executables contain.
//!
//! This machine's is built in. So are the runtime's sources, from which [`add`] builds it for
//! another target into the user's cache:
//!
//! ```text
//! ~/.cache/sealift/runtimes/HASH OF THE SOURCES/TRIPLE/PART
//! ```
//!
//! Each file there ends in a seal: a hash of the sources, the target and its own contents. So one
//! that is stale, damaged or in the wrong place is never used.

mod part;

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use sealift_runtime::Printable;
use sealift_runtime::abi::Target;
use tempfile::{NamedTempFile, TempDir};
use twox_hash::XxHash64;

pub use part::Part;

/// The path and text of each file in a workspace that holds only the runtime.
const SOURCES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/sources.rs"));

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
    #[error("cannot find a folder for other targets' runtimes; set XDG_CACHE_HOME or HOME")]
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

/// A part of the runtime for `target`.
pub fn get(target: Target, part: Part) -> Result<Cow<'static, [u8]>, Error> {
    if target == Target::HOST {
        return Ok(built_in(part).into());
    }
    let path = folder(target)?.join(part.file_name());
    let mut bytes = fs::read(&path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::Missing(target),
        _ => using(&path)(error),
    })?;
    match bytes.split_last_chunk() {
        Some((contents, &found)) if found == seal(target, part, contents) => {
            bytes.truncate(contents.len());
            Ok(bytes.into())
        }
        _ => Err(Error::Mismatched { path, target }),
    }
}

/// Checks that [`get`] has every part for `target`.
pub fn check(target: Target) -> Result<(), Error> {
    Part::ALL.into_iter().try_for_each(|part| get(target, part).map(drop))
}

/// Builds the runtime for `target`, unless it is there. That runs `cargo`, which prints its
/// progress and needs Rust's standard library and a linker for the target.
pub fn add(target: Target) -> Result<(), Error> {
    if check(target).is_ok() {
        return Ok(());
    }
    let folder = folder(target)?;
    let workspace = unpack_sources(&folder, target).map_err(using(&folder))?;
    let (manifest, work) = (workspace.path().join("Cargo.toml"), workspace.path().join("target"));
    for part in Part::ALL {
        let (mut cargo, built) = part.recipe("cargo", &manifest, target.triple(), &work);
        if !cargo.current_dir(&workspace).status().map_err(Error::NoCargo)?.success() {
            return Err(Error::Build(target));
        }
        store(&built, &folder, target, part).map_err(using(&folder))?;
    }
    Ok(())
}

fn built_in(part: Part) -> &'static [u8] {
    match part {
        Part::Launcher => include_bytes!(concat!(env!("OUT_DIR"), "/sealift-launcher")),
    }
}

/// The name that distributions give to the C compiler which links for `target`.
fn linker(target: Target) -> String {
    target.triple().replace("-unknown", "") + "-gcc"
}

fn folder(target: Target) -> Result<PathBuf, Error> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let usual = env::home_dir().map(|home| home.join(".cache"));
    let cache = chosen.into_iter().chain(usual).find(|path| path.is_absolute());
    let runtimes = cache.ok_or(Error::NoCache)?.join("sealift/runtimes");
    Ok(runtimes.join(format!("{:016x}", hash(SOURCES))).join(target.triple()))
}

fn seal(target: Target, part: Part, contents: &[u8]) -> [u8; 8] {
    hash((SOURCES, target.triple(), part.file_name(), contents)).to_le_bytes()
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
        let path = workspace.path().join(name);
        fs::create_dir_all(path.parent().expect("it lies in the workspace"))?;
        fs::write(path, text)?;
    }
    Ok(workspace)
}

/// Others may be reading the cache, so the file appears whole.
fn store(built: &Path, folder: &Path, target: Target, part: Part) -> io::Result<()> {
    let contents = fs::read(built)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(&contents)?;
    file.write_all(&seal(target, part, &contents))?;
    file.as_file().set_permissions(fs::metadata(built)?.permissions())?;
    file.persist(folder.join(part.file_name()))?;
    Ok(())
}

fn using(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::Cache { path: path.into(), error }
}
