//! What profilers and debuggers find in an executable, and the progress of a compilation.

use std::fs;
use std::process::Command;
use std::sync::{Arc, Mutex};

use sealift::{Options, Progress};
use tempfile::TempDir;

const MODULE: &str = r#"(module
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (func (@name "a<b>::c(d e)") (result i32) (i32.const STATUS))
  (func (@name "$\1b[2J\00\n") (result i32) (call 1))
  (func (result i32) (call 2))
  (func $start (export "_start") (call $exit (call 3))))"#;

/// A folder with the executable `out`, which exits with `status`.
fn compile(status: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("in.wat"), MODULE.replace("STATUS", status)).unwrap();
    let arguments = "compile in.wat -o out --disable-pass inline";
    output(&folder, env!("CARGO_BIN_EXE_sealift"), arguments);
    folder
}

fn output(folder: &TempDir, program: &str, arguments: &str) -> String {
    let mut command = Command::new(program);
    let output = command.args(arguments.split_whitespace()).current_dir(folder).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_body_and_thunk_has_a_printable_symbol() {
    let listing = output(&compile("0"), "nm", "--numeric-sort --just-symbols out");
    assert_eq!(
        Vec::from_iter(listing.lines()),
        ["exit.import", "a<b>::c(d e)", r"\u{1b}[2J\0\n", "function_3", "start", "type_2.entry"]
    );
}

#[test]
fn a_stripped_executable_still_runs() {
    let folder = compile("7");
    output(&folder, "strip", "out");
    assert_eq!(Command::new(folder.path().join("out")).status().unwrap().code(), Some(7));
}

#[test]
fn different_executables_have_different_build_ids() {
    let [one, same, other] = ["1", "1", "2"].map(|status| {
        let notes = output(&compile(status), "readelf", "--notes out");
        notes.lines().find(|line| line.contains("Build ID")).unwrap().to_owned()
    });
    assert!(one == same && one != other, "{one} {same} {other}");
}

#[test]
fn progress_reaches_its_total_when_every_function_gets_code() {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let shared = Arc::clone(&reports);
    let progress = Progress::new(move |done, total| shared.lock().unwrap().push((done, total)));
    let text = r#"(module (func (export "a") nop) (func (export "b") nop nop) (func $dead))"#;
    sealift::compile(text, &Options { progress, ..Options::default() }).unwrap();
    let mut reports = reports.lock().unwrap();
    reports.sort();
    assert!(matches!(reports[..], [(3 | 4, 7), (7, 7)]), "{reports:?}");
}
