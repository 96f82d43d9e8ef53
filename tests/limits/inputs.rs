//! Input that is deeply nested, too long or endless.

use std::fs::File;

use crate::common::Folder;

/// Far more levels than any recursion would survive.
const DEPTH: usize = 100_000;

fn nested(open: &str, inside: &str, close: &str) -> String {
    open.repeat(DEPTH) + inside + &close.repeat(DEPTH)
}

#[test]
fn deep_nesting_in_a_module_is_assembled() {
    for body in [
        nested("(block ", "", ")"),
        format!("(drop {})", nested("(i32.eqz ", "(i32.const 0)", ")")),
        nested("(@other ", "", ")"),
        nested("(; ", "", ";)"),
    ] {
        let folder = Folder::with("in.wat", format!("(func {body})"));
        assert_eq!(folder.sealift("hints strip in.wat -o out").output(), "");
    }
}

#[test]
fn deep_nesting_that_means_nothing_is_an_error_with_its_place() {
    for text in [
        nested("(", "", ""),
        nested("(component ", "", ")"),
        format!("(func (@metadata.code.instr_freq {}) nop)", nested("(freq ", "", ")")),
    ] {
        Folder::with("in.wat", text).sealift("run in.wat").assert_error(1, "in.wat:1:");
    }

    let folder = Folder::with("in.wat", "(func)");
    folder.write("hints", format!("sealift-hints 1\nfn 0 {}", nested("#[targets(", "", ")]")));
    folder.sealift("hints apply in.wat hints -o out").assert_error(1, "hints:2:");

    let results = nested("(either ", "(i32.const 0)", ")");
    folder.write("script", format!(r#"(assert_return (invoke "f") {results})"#));
    let finished = folder.sealift("wast script");
    assert!(finished.code == 1 && finished.stdout.contains("nesting too deep"), "{finished:?}");
}

#[test]
fn an_endless_device_is_refused_at_its_start() {
    let folder = Folder::with("in.wat", r#"(func (export "_start"))"#);
    for (arguments, cause) in [
        ("run /dev/zero", "not a WebAssembly module"),
        ("compile /dev/zero -o out", "not a WebAssembly module"),
        ("hints apply in.wat /dev/zero -o out", "/dev/zero:1:1"),
        ("bench --baseline /dev/zero in.wat", "not a report"),
    ] {
        folder.sealift(arguments).assert_error(1, cause);
    }
    let script = folder.sealift("wast /dev/zero");
    assert!(script.code == 1 && script.stdout.starts_with("/dev/zero:1: "), "{script:?}");
    folder.shell(r#"yes $'\xff' | "$0" run /dev/stdin"#).assert_error(1, "malformed UTF-8");
}

#[test]
fn a_file_of_4_gib_is_refused_unread() {
    let folder = Folder::with("in.wasm", b"\0asm\x01\0\0\0");
    File::options().write(true).open(folder.path("in.wasm")).unwrap().set_len(4 << 30).unwrap();
    folder.sealift("run in.wasm").assert_error(1, "in.wasm: it exceeds the limit of 4 GiB");
}

#[test]
fn a_pipe_may_hold_a_module_but_not_a_precompiled_one() {
    // The head that is read first ends within one of these characters.
    let text =
        format!(r#";; {}{}(func (export "f") (result i32) i32.const 7)"#, "é".repeat(9000), "\n");
    let folder = Folder::with("in.wat", text);
    assert_eq!(folder.shell(r#"cat in.wat | "$0" run --invoke f /dev/stdin"#).output(), "7\n");

    folder.sealift("compile in.wat --emit module -o out").output();
    let piped = folder.shell(r#"cat out | "$0" run --allow-precompiled /dev/stdin"#);
    piped.assert_error(1, "it must be a regular file");
}
