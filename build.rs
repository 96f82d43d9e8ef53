//! Builds the runtime's parts for this target, and lists its sources, from which
//! `sealift target add` builds them for another.
//!
//! Stable Cargo cannot depend on a binary, so this runs a second Cargo on those sources.

#[path = "src/runtimes/part.rs"]
mod part;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use part::Part;

/// The packages beside the runtime that its parts need. They are there only in a checkout;
/// otherwise Cargo takes them from the registry.
const NEIGHBORS: [&str; 1] = ["fingerprint"];

/// What a package needs to be built.
const PACKAGE_CONTENTS: [&str; 3] = ["Cargo.toml", "build.rs", "src"];

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn main() -> io::Result<()> {
    let manifest = PathBuf::from(variable("DEP_SEALIFT_RUNTIME_MANIFEST"));
    let (out, target) = (PathBuf::from(variable("OUT_DIR")), variable("TARGET"));
    for part in Part::ALL {
        let (mut cargo, file) =
            part.recipe(variable("CARGO"), &manifest, &target, &out.join("launcher"));
        assert!(cargo.status()?.success(), "building {} failed", part.file_name());
        fs::copy(file, out.join(part.file_name()))?;
    }
    let runtime = manifest.parent().expect("a manifest lies in its package");
    fs::write(out.join("sources.rs"), sources(runtime)?)
}

/// An array of the paths and texts of a workspace that holds only the runtime.
fn sources(runtime: &Path) -> io::Result<String> {
    let mut packages = vec![("runtime", runtime.to_owned())];
    let neighbors = NEIGHBORS.map(|name| (name, runtime.with_file_name(name)));
    packages.extend(neighbors.into_iter().filter(|(_, folder)| folder.exists()));

    let members: Vec<_> = packages.iter().map(|&(name, _)| name).collect();
    let mut files = vec![
        ("Cargo.toml".into(), workspace_manifest(&members, &read(Path::new("Cargo.toml"))?)),
        ("Cargo.lock".into(), read(Path::new("Cargo.lock"))?),
    ];
    for (name, folder) in packages {
        let mut pending = Vec::from(PACKAGE_CONTENTS.map(PathBuf::from));
        while let Some(relative) = pending.pop() {
            let path = folder.join(&relative);
            if path.is_dir() {
                println!("cargo::rerun-if-changed={}", path.display());
                for entry in fs::read_dir(path)? {
                    pending.push(relative.join(entry?.file_name()));
                }
            } else if path.is_file() && is_source(&path) {
                files.push((Path::new(name).join(relative), read(&path)?));
            }
        }
    }
    files.sort();
    Ok(format!("{files:?}"))
}

/// Editors and file managers leave other files around.
fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|it| ["h", "rs", "toml"].iter().any(|&known| it == known))
}

fn read(path: &Path) -> io::Result<String> {
    println!("cargo::rerun-if-changed={}", path.display());
    fs::read_to_string(path)
}

/// The manifest of a workspace of `members`, with the tables that they inherit from `original`.
fn workspace_manifest(members: &[&str], original: &str) -> String {
    let mut manifest = format!("[workspace]\nresolver = \"3\"\nmembers = {members:?}\n");
    for table in original.split("\n[").filter(|table| table.starts_with("workspace.")) {
        manifest.extend(["\n[", table]);
    }
    manifest
}
