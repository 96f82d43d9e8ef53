//! Limits and timeouts on the command line.

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// Each of the first five exports never returns, and would exit with 7 if WASI did.
const MODULE: &str = r#"(module
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_open"
    (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 64)
  (table 10 funcref)
  ;; A list of one buffer of 3 MiB, a path, and a subscription to a clock.
  (data (i32.const 0) "\00\10\00\00\00\00\30\00fifo")
  (data (i32.const 80) "\01\00\00\00\00\00\00\00\00\00\00\00\00\00\00\10")
  (func $spin (export "spin") (loop (br 0)))
  (func (export "read")
    (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 16)) (call $exit (i32.const 7)) (drop))
  (func (export "write")
    (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16)) (call $exit (i32.const 7)) (drop))
  (func (export "sleep")
    (call $poll (i32.const 64) (i32.const 128) (i32.const 1) (i32.const 16)) (call $exit (i32.const 7)) (drop))
  (func (export "open")
    (call $open (i32.const 3) (i32.const 0) (i32.const 8) (i32.const 4) (i32.const 0)
      (i64.const 2) (i64.const 0) (i32.const 0) (i32.const 16))
    (call $exit (i32.const 7)) (drop))
  (func (export "memory.grow") (param i32) (result i32) (memory.grow (local.get 0)))
  (func (export "table.grow") (param i32) (result i32) (table.grow (ref.null func) (local.get 0)))
  (func $descend (export "descend") (param i32) (result i32)
    (if (local.get 0) (then (i32.store (i32.const 16) (call $descend (i32.sub (local.get 0) (i32.const 1))))))
    (local.get 0)))"#;

/// Runs a command line in a folder that holds `in.wat` and `fifo`, with pipes that nobody serves
/// until it ends. Gives the exit code, then standard error followed by standard output.
fn sealift(folder: &TempDir, line: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sealift"));
    command.args(line.split(' ')).current_dir(folder);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let _stdin = child.stdin.take();
    let (code, mut text) = (child.wait().unwrap().code().unwrap(), String::new());
    child.stderr.unwrap().chain(child.stdout.unwrap()).read_to_string(&mut text).unwrap();
    (code, text)
}

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("in.wat"), MODULE).unwrap();
    assert!(Command::new("mkfifo").arg(folder.path().join("fifo")).status().unwrap().success());
    folder
}

#[test]
fn a_timeout_ends_a_guest_that_spins_or_blocks() {
    let folder = folder();
    for name in ["spin", "read", "write", "sleep", "open"] {
        let (code, text) =
            sealift(&folder, &format!("run --timeout 50ms --dir . --invoke {name} in.wat"));
        assert_eq!(
            (code, text.lines().next()),
            (124, Some("error: wasm trap: timed out")),
            "{name}"
        );
    }
}

#[test]
fn a_run_that_times_out_is_still_profiled() {
    let folder = folder();
    assert_eq!(sealift(&folder, "profile -o out.wasm --timeout 0.5 --invoke spin in.wat").0, 124);
    assert_eq!(sealift(&folder, "run --timeout 1h --invoke descend out.wasm 3"), (0, "3\n".into()));
}

#[test]
fn options_set_the_limits() {
    let folder = folder();
    for (options, name, argument, code, start) in [
        ("--max-memory 5M", "memory.grow", 16, 0, "64"),
        ("--max-memory 5M", "memory.grow", 17, 0, "-1"),
        ("--max-memory 1m", "memory.grow", 0, 1, "error: 4194304 bytes of memory are needed"),
        ("--max-table-elements 12", "table.grow", 2, 0, "10"),
        ("--max-table-elements 12", "table.grow", 3, 0, "-1"),
        ("--max-table-elements 9", "table.grow", 0, 1, "error: 10 table elements are needed"),
        ("--max-stack 64K", "descend", 200_000, 134, "error: wasm trap: call stack exhausted"),
        ("--max-stack 256M", "descend", 3_000_000, 0, "3000000"),
        ("--max-stack 5G", "descend", 0, 2, "error: invalid value"),
        ("--max-memory lots", "descend", 0, 2, "error: invalid value"),
        ("--timeout 5parsecs", "descend", 0, 2, "error: invalid value"),
        ("--timeout=-1", "descend", 0, 2, "error: invalid value"),
        ("--timeout 0", "descend", 0, 2, "error: invalid value"),
    ] {
        let found = sealift(&folder, &format!("run {options} --invoke {name} in.wat {argument}"));
        assert!(found.0 == code && found.1.starts_with(start), "{options}: {found:?}");
    }
}
