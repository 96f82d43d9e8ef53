//! Runs `sealift` and other programs in a folder of a test's own.

#![allow(dead_code, reason = "each test binary uses a part of this module")]

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub const SEALIFT: &str = env!("CARGO_BIN_EXE_sealift");

/// A temporary working directory.
pub struct Folder(TempDir);

impl Folder {
    /// A folder that holds one file.
    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write(name, contents);
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    #[track_caller]
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).expect(name);
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).expect(name)
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).expect(name)
    }

    /// A command that starts in this folder, and has its `cache` in place of the user's.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.0).env("XDG_CACHE_HOME", self.path("cache"));
        command
    }

    /// Runs a program, with `arguments` split into words as a shell would split them.
    #[track_caller]
    pub fn execute(&self, program: &str, arguments: &str) -> Finished {
        Finished::run(self.command(program).args(shell_words::split(arguments).unwrap()))
    }

    #[track_caller]
    pub fn sealift(&self, arguments: &str) -> Finished {
        self.execute(SEALIFT, arguments)
    }

    /// Runs a script of bash's, in which `$0` is `sealift`.
    #[track_caller]
    pub fn shell(&self, script: &str) -> Finished {
        Finished::run(self.command("bash").args(["-c", script, SEALIFT]))
    }
}

/// How a process ended, and what it printed.
#[derive(Debug, PartialEq)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Runs a command to its end, which must not be a signal.
    #[track_caller]
    pub fn run(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let Some(code) = output.status.code() else { panic!("{command:?}: {output:?}") };
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code, stdout, stderr }
    }

    /// The standard output of a process that succeeded without a warning.
    #[track_caller]
    pub fn output(self) -> String {
        assert_eq!((self.code, &*self.stderr), (0, ""), "{self:?}");
        self.stdout
    }

    /// Checks for success, with `part` in the standard output.
    #[track_caller]
    pub fn assert_prints(&self, part: &str) {
        assert!(self.code == 0 && self.stdout.contains(part), "no {part:?} in {self:?}");
    }

    /// Checks for success, with `part` in the standard error.
    #[track_caller]
    pub fn assert_warns(&self, part: &str) {
        assert!(self.code == 0 && self.stderr.contains(part), "no {part:?} in {self:?}");
    }

    /// Checks that the process printed nothing but one error, which holds `part`.
    #[track_caller]
    pub fn assert_error(&self, code: i32, part: &str) {
        assert_eq!((self.code, &*self.stdout), (code, ""), "no {part:?} in {self:?}");
        assert!(self.stderr.starts_with("error: "), "{self:?}");
        assert!(self.stderr.contains(part), "no {part:?} in {self:?}");
        assert_eq!(self.stderr.matches("error: ").count(), 1, "{self:?}");
    }
}
