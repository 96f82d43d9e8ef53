//! The files that are built from the runtime's sources. The build script shares this recipe.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Each part is small and fast however Sealift itself is being built.
const PROFILE: [(&str, &str); 6] = [
    ("OPT_LEVEL", "3"),
    ("LTO", "fat"),
    ("CODEGEN_UNITS", "1"),
    ("PANIC", "abort"),
    ("DEBUG", "false"),
    ("STRIP", "symbols"),
];

/// A piece of the runtime that goes with compiled code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// The start of every standalone executable.
    Launcher,
}

impl Part {
    /// Every part.
    pub const ALL: [Self; 1] = [Self::Launcher];

    /// The name of the part's file.
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Launcher => "sealift-launcher",
        }
    }

    fn cargo_arguments(self) -> &'static [&'static str] {
        match self {
            Self::Launcher => &["build", "--package=sealift-runtime", "--bin=sealift-launcher"],
        }
    }

    /// The command that builds the part from the workspace of `manifest`, with `folder` for its
    /// work, and the file that it makes.
    pub(crate) fn recipe(
        self,
        cargo: impl AsRef<OsStr>,
        manifest: &Path,
        triple: &str,
        folder: &Path,
    ) -> (Command, PathBuf) {
        let mut command = Command::new(cargo);
        command
            .args(self.cargo_arguments())
            .args(["--release", "--target", triple, "--manifest-path"])
            .arg(manifest)
            // A Cargo that runs the build script holds the locks on its own folders.
            .env("CARGO_TARGET_DIR", folder)
            .env("CARGO_BUILD_BUILD_DIR", folder)
            .envs(PROFILE.map(|(key, value)| (format!("CARGO_PROFILE_RELEASE_{key}"), value)))
            // Neither Clippy nor flags such as `target-cpu=native` belong in users' executables.
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .env("CARGO_ENCODED_RUSTFLAGS", "");
        (command, folder.join(triple).join("release").join(self.file_name()))
    }
}
