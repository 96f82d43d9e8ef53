//! Gathers the runtime's sources into a workspace of their own, from which `sealift target` builds
//! them later, and builds the launcher for this target from it.
//!
//! Stable Cargo cannot depend on a binary, so that takes a second Cargo. The workspace names only
//! outside crates by version, so it builds whether Sealift came from a checkout or from packages.

#[path = "src/runtimes/part.rs"]
mod part;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use toml::{Table, toml};
use walkdir::WalkDir;

use part::LAUNCHER;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The text of each file, by its path in the workspace.
type Sources = BTreeMap<PathBuf, String>;

/// What a package needs to be built, and its C header.
const PACKAGE_CONTENTS: [&str; 4] = ["Cargo.toml", "build.rs", "src", "include"];

fn main() -> Result<()> {
    let (out, sources) = (PathBuf::from(env::var("OUT_DIR")?), sources()?);
    fs::write(out.join("sources.rs"), format!("{:?}", Vec::from_iter(&sources)))?;

    let workspace = out.join("workspace");
    mirror(&sources, &workspace)?;
    let (mut cargo, launcher) =
        LAUNCHER.recipe(env::var("CARGO")?, &workspace, &env::var("TARGET")?, &out.join("target"));
    if !cargo.status()?.success() {
        return Err("cannot build the launcher".into());
    }
    fs::copy(launcher, out.join(LAUNCHER.file_name))?;
    Ok(())
}

fn sources() -> Result<Sources> {
    let packages = [
        ("fingerprint", sealift_fingerprint::FOLDER.into()),
        ("runtime", env::var("DEP_SEALIFT_RUNTIME_FOLDER")?),
        ("c/runtime", env::var("DEP_SEALIFT_RT_FOLDER")?),
    ];
    let mut sources = Sources::from([
        ("Cargo.toml".into(), workspace_manifest(&packages.each_ref().map(|&(name, _)| name))?),
        ("Cargo.lock".into(), fs::read_to_string(watched("Cargo.lock"))?),
    ]);
    for (name, folder) in packages {
        // Those paths are stale in a checkout that has been moved or copied.
        let folder = if Path::new(name).exists() { name } else { &folder };
        let contents = PACKAGE_CONTENTS.map(|item| Path::new(folder).join(item));
        for entry in
            contents.iter().filter(|path| path.exists()).map(watched).flat_map(WalkDir::new)
        {
            let path = entry?.into_path();
            if is_source(&path) {
                let place = Path::new(name).join(path.strip_prefix(folder)?);
                sources.insert(place, fs::read_to_string(path)?);
            }
        }
    }
    Ok(sources)
}

/// In a checkout the members inherit from this package's workspace, and name each other by path.
/// Packages inherit nothing, and name each other as if they were in the registry.
fn workspace_manifest(members: &[&str]) -> Result<String> {
    let mut own: Table = fs::read_to_string(watched("Cargo.toml"))?.parse()?;
    let mut workspace: Table =
        own.remove("workspace").map_or(Ok(Table::new()), |it| it.try_into())?;
    workspace.insert("members".into(), members.to_vec().into());
    workspace.insert("resolver".into(), "3".into());
    let manifest = toml! {
        workspace = workspace

        [patch.crates-io]
        sealift-fingerprint = { path = "fingerprint" }
        sealift-runtime = { path = "runtime" }
    };
    Ok(manifest.to_string())
}

/// Editors and file managers leave other files around.
fn is_source(path: &Path) -> bool {
    path.is_file() && path.extension().is_some_and(|it| it == "rs" || it == "toml" || it == "h")
}

fn watched<P: AsRef<Path>>(path: P) -> P {
    println!("cargo::rerun-if-changed={}", path.as_ref().display());
    path
}

/// A file that is left from an earlier build would count toward the runtime's fingerprint.
fn mirror(sources: &Sources, workspace: &Path) -> Result<()> {
    sources.iter().try_for_each(|(name, text)| part::unpack(workspace, name, text))?;
    for entry in WalkDir::new(workspace) {
        let path = entry?.into_path();
        if path.is_file() && !sources.contains_key(path.strip_prefix(workspace)?) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
