//! What profilers and debuggers find in an executable, and the progress of a compilation.

use std::sync::{Arc, Mutex};

use sealift::{Options, Progress};

use crate::common::Folder;

const MODULE: &str = r#"(module
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (func (@name "a<b>::c(d e)") (result i32) (i32.const STATUS))
  (func (@name "$\1b[2J\00\n") (result i32) (call 1))
  (func (result i32) (call 2))
  (func $start (export "_start") (call $exit (call 3))))"#;

/// A folder with the executable `out`, which exits with `status`.
fn compile(status: &str) -> Folder {
    let folder = Folder::with("in.wat", MODULE.replace("STATUS", status));
    folder.sealift("compile in.wat -o out --disable-pass inline").output();
    folder
}

#[test]
fn every_body_and_thunk_has_a_printable_symbol() {
    let listing = compile("0").execute("nm", "--numeric-sort out").output();
    assert_eq!(
        Vec::from_iter(listing.lines().filter_map(|line| line.splitn(3, ' ').nth(2))),
        ["exit.import", "a<b>::c(d e)", r"\u{1b}[2J\0\n", "function_3", "start", "type_2.entry"]
    );
}

#[test]
fn a_stripped_executable_still_runs() {
    let folder = compile("7");
    folder.execute("strip", "out").output();
    assert_eq!(folder.execute("./out", "").code, 7);
}

#[test]
fn different_executables_have_different_build_ids() {
    let [one, same, other] = ["1", "1", "2"].map(|status| {
        let notes = compile(status).execute("readelf", "--notes out").output();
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
