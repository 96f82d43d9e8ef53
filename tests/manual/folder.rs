//! The folder in which a page's commands run, with the files that the manual speaks of.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

use crate::ROOT;

const APP: &str = include_str!("app.wat");

/// The names under which the manual knows that module.
const MODULES: [&str; 5] =
    ["app.wasm", "hinted.wasm", "lib.wasm", "new.wasm", "benchmarks/bz2/benchmark.wasm"];

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let app = wat::parse_str(APP).unwrap();
        MODULES.iter().for_each(|name| folder.write(name, &app));
        // So much slower and larger that no noise makes `new.wasm` a regression.
        let slow =
            APP.replace("(; work ;)", "(i32.store (i32.const 64) (call $sum (i32.const 3000000)))");
        folder.write("old.wasm", wat::parse_str(slow).unwrap());
        folder.write("data/input.txt", "1 2 3\n");

        for name in ["examples", "tests", "c"] {
            folder.link(name, &Path::new(ROOT).join(name));
        }
        folder.link("app-native", Path::new("/bin/true"));
        // The C libraries lie beside this test.
        folder.link("target/release", env::current_exe().unwrap().parent().unwrap());
        folder
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.place(name), contents).unwrap();
    }

    fn link(&self, name: &str, target: &Path) {
        symlink(target, self.place(name)).unwrap();
    }

    fn place(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    /// Whether the script succeeded, and what it wrote to both of its streams.
    pub fn run(&self, script: &str) -> (bool, String) {
        let sealift = Path::new(env!("CARGO_BIN_EXE_sealift")).parent().unwrap();
        let output = Command::new("bash")
            .args(["-e", "-o", "pipefail", "-c", &format!("exec 2>&1\n{script}")])
            .current_dir(&self.0)
            .env("PATH", format!("{}:{}", sealift.display(), env::var("PATH").unwrap()))
            // The test `cross` keeps the other target's runtime there too.
            .env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
            .stdin(Stdio::null())
            .output()
            .unwrap();
        (output.status.success(), String::from_utf8_lossy(&output.stdout).into())
    }
}
