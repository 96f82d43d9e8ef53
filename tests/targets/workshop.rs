//! A folder in which `sealift` makes executables.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use sealift::Target;
use tempfile::TempDir;

pub const HELLO: &str = include_str!("../../examples/hello.wat");

/// The target that is not this machine's.
pub const OTHER: Target = match Target::HOST {
    Target::X86_64 => Target::Aarch64,
    Target::Aarch64 => Target::X86_64,
};

pub struct Workshop {
    folder: TempDir,
    /// Where other targets' runtimes are kept.
    pub cache: PathBuf,
}

impl Workshop {
    /// A folder with `module` in the file `in.wat`, and an empty cache.
    pub fn new(module: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("in.wat"), module).unwrap();
        Self { cache: folder.path().join("cache"), folder }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn sealift(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sealift"));
        command.args(arguments.split_whitespace()).current_dir(&self.folder);
        command.env("XDG_CACHE_HOME", &self.cache).output().unwrap()
    }
}

#[track_caller]
pub fn assert_prints(output: &Output, part: &str) {
    assert!(output.status.success(), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stdout).contains(part), "{output:?}");
}

#[track_caller]
pub fn assert_fails(output: &Output, code: i32, part: &str) {
    assert_eq!(output.status.code(), Some(code), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains(part), "{output:?}");
}
