//! `sealift bench`, as a user meets it. No test depends on how fast anything is.

#[path = "../common/mod.rs"]
mod common;

mod baselines;
mod comparisons;
mod failures;
mod measuring;
mod names;

use std::ops::Deref;

use common::{Finished, Folder, SEALIFT};
use serde_json::Value;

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

impl Folder {
    /// A folder that holds a module in the file `in.wat`.
    fn new(items: &str) -> Self {
        Self::with("in.wat", module(items))
    }

    fn bench(&self, arguments: &str) -> Benchmark {
        self.bench_words(&shell_words::split(arguments).unwrap())
    }

    fn bench_words(&self, words: &[impl AsRef<std::ffi::OsStr>]) -> Benchmark {
        let start = ["bench", "--processes=5", "--compiles=3", "--json=report.json"];
        let finished = Finished::run(self.command(SEALIFT).args(start).args(words));
        let json = self.has("report.json").then(|| self.text("report.json").parse().unwrap());
        Benchmark { finished, json: json.unwrap_or_default() }
    }
}

fn module(items: &str) -> String {
    format!("(module {PRELUDE} {items})")
}

#[derive(Debug)]
struct Benchmark {
    finished: Finished,
    /// What `--json` wrote, or null.
    json: Value,
}

impl Benchmark {
    #[track_caller]
    fn succeeded(self) -> Self {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self
    }

    /// A variant's samples, by process.
    fn samples(&self, variant: usize, metric: &str) -> Vec<Vec<f64>> {
        serde_json::from_value(self.json["variants"][variant]["samples"][metric].clone()).unwrap()
    }
}

impl Deref for Benchmark {
    type Target = Finished;

    fn deref(&self) -> &Finished {
        &self.finished
    }
}
