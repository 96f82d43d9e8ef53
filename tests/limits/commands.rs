//! Each command, when memory, threads, disk or descriptors run out.

use std::fs;

use wasm_encoder::SectionId::Global;

use crate::common::{Finished, Folder};
use crate::repeated;

const HELLO: &str = include_str!("../../examples/hello.wat");

const WRITERS: [&str; 8] = [
    "compile in -o out",
    "compile in --emit obj -o out",
    "compile in --emit module -o out",
    "profile -o out --invoke quiet in",
    "explain in -o out",
    "hints strip in -o out",
    "hints merge in -o out",
    "hints apply in hints -o out",
];

const PRINTERS: [&str; 7] = [
    "run --invoke seven in",
    "explain in",
    "wast script",
    "hints show --all in",
    "target list",
    "completions bash",
    "--help",
];

fn folder() -> Folder {
    let more = r#"(func (export "quiet")) (func (export "seven") (result i32) i32.const 7)"#;
    let padding = format!(r#"(data "{}")"#, "x".repeat(2000));
    let (fields, _) = HELLO.rsplit_once(')').unwrap();
    let folder = Folder::with("in", wat::parse_str(format!("{fields} {more} {padding})")).unwrap());
    folder.write("hints", "sealift-hints 1");
    folder.write("script", "(module)");
    folder.write("out", "old");
    folder
}

/// Runs `sealift` after `setup`, and checks that it changes no file.
#[track_caller]
fn leaving_no_trace(folder: &Folder, setup: &str, arguments: &str) -> Finished {
    let files = || fs::read_dir(folder.path(".")).unwrap().count();
    let before = files();
    let script = format!(r#"export RAYON_NUM_THREADS=2; {setup}; exec "$0" {arguments}"#);
    let mut finished = folder.shell(&script);
    assert_eq!((files(), &*folder.text("out")), (before, "old"), "{arguments}");
    let lines = finished.stderr.lines().filter(|line| !line.starts_with("warning: "));
    finished.stderr = lines.collect();
    finished
}

#[test]
fn an_output_that_does_not_fit_leaves_the_old_one() {
    let folder = folder();
    for arguments in WRITERS {
        leaving_no_trace(&folder, "ulimit -f 1", arguments).assert_error(1, "File too large");
    }
}

#[test]
fn an_object_that_does_not_fit_gets_no_header() {
    let folder = Folder::with("in", format!(r#"(data "{}")"#, "x".repeat(100_000)));
    folder.write("out", "old");
    leaving_no_trace(&folder, "ulimit -f 50", "compile in --emit obj -o out")
        .assert_error(1, "cannot write out: File too large");
}

#[test]
fn a_full_standard_output_is_named() {
    let folder = folder();
    for arguments in PRINTERS {
        leaving_no_trace(&folder, "exec >/dev/full", arguments)
            .assert_error(1, "cannot write to standard output: No space left");
    }
}

#[test]
fn a_standard_output_that_nobody_reads_is_no_error() {
    let folder = folder();
    for setup in ["exec >&-", "exec > >(true); wait $!"] {
        for arguments in PRINTERS {
            assert_eq!(leaving_no_trace(&folder, setup, arguments).output(), "");
        }
    }
}

#[test]
fn a_full_standard_error_changes_no_exit_code() {
    let folder = folder();
    for (arguments, code) in
        [("run --fail-guards 1 in", 0), ("hints show in", 0), ("run absent", 1)]
    {
        assert_eq!(leaving_no_trace(&folder, "exec 2>/dev/full", arguments).code, code);
    }
}

#[test]
fn memory_runs_out_in_the_compiler() {
    let folder = folder();
    folder.write("in", repeated("(global i32 (i32.const 0))", &[Global], 1_000_000));
    for arguments in WRITERS.into_iter().chain(["run in", "run --eager in", "hints show in"]) {
        leaving_no_trace(&folder, "ulimit -d 50000", arguments).assert_error(1, "out of memory");
    }
}

/// The guest's stack and the lazy compiler's are the last large allocations, so some cap lies between.
#[test]
fn lazy_compilation_that_runs_out_is_no_trap() {
    let folder = folder();
    let run = |megabytes: u32| {
        let setup = format!("export RAYON_NUM_THREADS=1; ulimit -d {}", megabytes << 10);
        leaving_no_trace(&folder, &setup, "run in")
    };
    let failures: Vec<_> = (16..64).step_by(4).map(run).take_while(|it| it.code != 0).collect();
    failures.iter().for_each(|failure| failure.assert_error(1, "memory"));
    assert!(failures.iter().any(|it| it.stderr.contains("for the compiler")), "{failures:?}");
}

#[test]
fn address_space_runs_out() {
    let folder = folder();
    for arguments in ["run in", "run --eager in", "profile -o out in", "explain --run in -o out"] {
        for setup in ["ulimit -v 2000000", "ulimit -v 2000000 -f 1"] {
            leaving_no_trace(&folder, setup, arguments).assert_error(1, "`ulimit -v`");
        }
    }
}

#[test]
fn a_guest_goes_on_when_it_cannot_grow() {
    let folder = Folder::with(
        "in",
        r#"(memory 0) (table 0 externref)
           (func (export "f") (result i32 i32)
             (memory.grow (i32.const 2000)) (table.grow (ref.null extern) (i32.const 10000000)))"#,
    );
    folder.write("out", "old");
    assert_eq!(
        leaving_no_trace(&folder, "ulimit -d 70000", "run --invoke f in").output(),
        "-1\n-1\n"
    );
}

/// `ulimit -u` does not bind root, so a stack that no thread can get stands in for it.
#[test]
fn threads_run_out() {
    let (folder, no_threads) = (folder(), format!("export RUST_MIN_STACK={}", 1u64 << 60));
    for arguments in WRITERS.into_iter().chain(["run in", "wast script"]) {
        leaving_no_trace(&folder, &no_threads, arguments).assert_error(1, "RAYON_NUM_THREADS");
    }
    leaving_no_trace(&folder, &no_threads, "--help").assert_prints("Usage:");

    let alone = no_threads + " RAYON_NUM_THREADS=1";
    assert_eq!(leaving_no_trace(&folder, &alone, "run in").output(), "Hello, world!\n");
    leaving_no_trace(&folder, &alone, "run --timeout 1h in").assert_error(1, "keep timeouts");
}

#[test]
fn descriptors_run_out() {
    let arguments = format!("run {} in", "--dir . ".repeat(20));
    leaving_no_trace(&folder(), "ulimit -n 16", &arguments).assert_error(1, "Too many open files");
}
