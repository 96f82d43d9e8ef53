//! How the runtime's sources become files. The build script shares these recipes.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

/// Each part is small and fast however Sealift itself is being built.
const PROFILE: [(&str, &str); 5] = [
    ("OPT_LEVEL", "3"),
    ("LTO", "fat"),
    ("CODEGEN_UNITS", "1"),
    ("DEBUG", "false"),
    ("STRIP", "symbols"),
];

/// A build of the runtime that goes with compiled code.
pub struct Part {
    pub file_name: &'static str,
    pub cargo_arguments: &'static [&'static str],
    /// Cargo's name for what a panic does.
    pub panic: &'static str,
}

/// The start of every standalone executable.
pub const LAUNCHER: Part = Part {
    file_name: "sealift-launcher",
    cargo_arguments: &["build", "--package=sealift-runtime", "--bin=sealift-launcher"],
    panic: "abort",
};

impl Part {
    /// The command that builds the part from the sources in `workspace`, with `folder` for its
    /// work, and the file that it makes.
    pub fn recipe(
        &self,
        cargo: impl AsRef<OsStr>,
        workspace: &Path,
        triple: &str,
        folder: &Path,
    ) -> (Command, PathBuf) {
        let mut command = Command::new(cargo);
        command
            .args(self.cargo_arguments)
            .args(["--release", "--target", triple, "--manifest-path"])
            .arg(workspace.join("Cargo.toml"))
            // A Cargo that runs the build script holds the locks on its own folders.
            .env("CARGO_TARGET_DIR", folder)
            .env("CARGO_BUILD_BUILD_DIR", folder)
            .envs(PROFILE.map(|(key, value)| (format!("CARGO_PROFILE_RELEASE_{key}"), value)))
            .env("CARGO_PROFILE_RELEASE_PANIC", self.panic)
            // Neither Clippy nor flags such as `target-cpu=native` belong in users' executables.
            .env_remove("RUSTC_WORKSPACE_WRAPPER")
            .env("CARGO_ENCODED_RUSTFLAGS", "");
        (command, folder.join(triple).join("release").join(self.file_name))
    }
}

/// Writes a source file, unless it has this text already: Cargo would build it again.
pub fn unpack(workspace: &Path, name: impl AsRef<Path>, text: &str) -> io::Result<()> {
    let path = workspace.join(name);
    if fs::read_to_string(&path).is_ok_and(|old| old == text) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().expect("it lies in the workspace"))?;
    fs::write(path, text)
}
