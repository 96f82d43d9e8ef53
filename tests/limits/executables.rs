//! The limits that an executable is given, and those that it meets.

use wasm_encoder::SectionId::Global;

use crate::common::Folder;
use crate::repeated;

/// A folder with the executable `out`.
fn executable(module: impl AsRef<[u8]>, options: &str) -> Folder {
    let folder = Folder::with("in", module);
    folder.sealift(&format!("compile in -o out {options}")).output();
    folder
}

#[test]
fn an_executable_keeps_its_limits() {
    let endless = r#"(memory 2) (table 2 funcref) (func (export "_start") (loop br 0))"#;
    for (options, code, message) in [
        ("--timeout 10ms", 124, "timed out"),
        ("--max-memory 64K", 1, "131072 bytes of memory are needed"),
        ("--max-table-elements 1", 1, "2 table elements are needed"),
    ] {
        executable(endless, options).execute("./out", "").assert_error(code, message);
    }
    let object = Folder::with("in", endless).sealift("compile in --emit obj -o x.o --timeout 1");
    object.assert_error(1, "only an executable");
}

#[test]
fn memory_and_address_space_run_out() {
    let start = r#"(memory 1) (global i32 (i32.const 0)) (func (export "_start"))"#;
    let folder = executable(repeated(start, &[Global], 100_000), "");
    folder.shell("ulimit -d 4000; exec ./out").assert_error(1, "out of memory");
    folder.shell("ulimit -v 2000000; exec ./out").assert_error(1, "`ulimit -v`");
}

#[test]
fn a_write_past_the_limit_on_files_is_an_error_for_the_guest() {
    const EFBIG: i32 = 22;
    let folder = executable(
        r#"(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
           (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
           (memory (export "memory") 1) (data (i32.const 4) "\01")
           (func (export "_start")
             (call $exit (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))"#,
        "",
    );
    for program in ["./out", r#""$0" run in"#] {
        assert_eq!(folder.shell(&format!("ulimit -f 0; exec {program} >log")).code, EFBIG);
    }
}
