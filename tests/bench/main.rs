//! `sealift bench`, as a user meets it. No test depends on how fast anything is.

mod baselines;
mod comparisons;
mod failures;
mod measuring;
mod names;

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// Imports, a memory, `$print`, which writes from its start, and `$sleep`, in nanoseconds.
const PRELUDE: &str = r#"
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (import "bench" "start" (func $start))
  (import "bench" "end" (func $end))
  (memory (export "memory") 1)
  (func $print (param $fd i32) (param $length i32)
    (i32.store (i32.const 1004) (local.get $length))
    (drop (call $write (local.get $fd) (i32.const 1000) (i32.const 1) (i32.const 1008))))
  (func $sleep (param $time i64)
    (i32.store (i32.const 2016) (i32.const 1))
    (i64.store (i32.const 2024) (local.get $time))
    (drop (call $poll (i32.const 2000) (i32.const 3000) (i32.const 1) (i32.const 3100))))"#;

const HELLO: &str = r#"(data (i32.const 0) "hello\n") (func (export "_start") (call $print (i32.const 1) (i32.const 6)))"#;

/// A working directory that holds a module in the file `in.wat`.
struct Folder(TempDir);

#[derive(Debug)]
struct Finished {
    code: i32,
    stdout: String,
    stderr: String,
    /// What `--json` wrote, or null.
    json: Value,
}

impl Folder {
    fn new(items: &str) -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.add_module("in.wat", items);
        folder
    }

    fn add_module(&self, name: &str, items: &str) {
        self.write(name, &format!("(module {PRELUDE} {items})"));
    }

    fn write(&self, name: &str, contents: &str) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.0.path().join(name)).ok()
    }

    fn bench(&self, arguments: &str) -> Finished {
        self.bench_words(&shell_words::split(arguments).unwrap())
    }

    fn bench_words(&self, words: &[impl AsRef<std::ffi::OsStr>]) -> Finished {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sealift"));
        command.args(["bench", "--processes=5", "--compiles=3", "--json=report.json"]);
        let output = command.args(words).current_dir(&self.0).output().unwrap();
        Finished {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
            json: self.read("report.json").map_or(Value::Null, |text| text.parse().unwrap()),
        }
    }
}

impl Finished {
    #[track_caller]
    fn succeeded(self) -> Self {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self
    }

    /// A variant's samples, by process.
    fn samples(&self, variant: usize, metric: &str) -> Vec<Vec<f64>> {
        serde_json::from_value(self.json["variants"][variant]["samples"][metric].clone()).unwrap()
    }

    #[track_caller]
    fn assert_says(&self, part: &str) {
        assert!(self.stdout.contains(part), "{}", self.stdout);
    }

    #[track_caller]
    fn assert_error(&self, part: &str) {
        assert_eq!((self.code, &*self.stdout), (1, ""), "{}", self.stderr);
        assert!(
            self.stderr.starts_with("error: ") && self.stderr.contains(part),
            "{}",
            self.stderr
        );
    }
}
