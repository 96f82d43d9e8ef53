//! `sealift run` and `sealift compile`, as a user meets them.

mod common;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use common::{Finished, Folder};

const HELLO: &str = include_str!("../examples/hello.wat");

/// WASI's imports, a memory, and `$print`, which writes `$length` bytes from `$start`.
const PRELUDE: &str = r#"
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (import "wasi_snapshot_preview1" "args_get" (func $args (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "environ_get" (func $environ (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_prestat_dir_name"
    (func $folder_name (param i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_create_directory"
    (func $mkdir (param i32 i32 i32) (result i32)))
  (memory (export "memory") 1)
  (func $print (param $start i32) (param $length i32)
    (i32.store (i32.const 0) (local.get $start))
    (i32.store (i32.const 4) (local.get $length))
    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))"#;

impl Finished {
    /// The NUL-terminated strings on standard output.
    fn strings(&self) -> Vec<&str> {
        self.stdout.split('\0').filter(|string| !string.is_empty()).collect()
    }

    /// The function names in the backtrace.
    fn frames(&self) -> Vec<&str> {
        let frames = self.stderr.lines().filter_map(|line| line.strip_prefix("    at "));
        frames.map(|frame| frame.split(" (offset 0x").next().unwrap()).collect()
    }
}

impl Folder {
    fn new(module: impl AsRef<[u8]>) -> Self {
        Self::with("in", module)
    }

    fn with_wasi(items: &str) -> Self {
        Self::new(format!("(module {PRELUDE} {items})"))
    }

    /// Runs the module directly and as an executable, which must do the same.
    #[track_caller]
    fn run_both_ways(&self, options: &str, arguments: &str) -> Finished {
        let compiled = self.sealift(&format!("compile in -o out {options}"));
        assert_eq!(compiled, Finished { code: 0, stdout: String::new(), stderr: String::new() });
        let direct = self.sealift(&format!("run {options} in {arguments}"));
        let mut standalone = self.execute("./out", arguments);
        standalone.stdout = standalone.stdout.replace("./out", "in\0\0\0");
        assert_eq!(
            (direct.code, direct.strings(), &direct.stderr),
            (standalone.code, standalone.strings(), &standalone.stderr)
        );
        direct
    }
}

#[test]
fn hello_runs_from_text_and_from_binary() {
    for module in [HELLO.into(), wat::parse_str(HELLO).unwrap()] {
        let finished = Folder::new(module).run_both_ways("", "");
        assert_eq!((finished.code, &*finished.stdout), (0, "Hello, world!\n"));
    }
}

#[test]
fn an_executable_is_small_and_the_same_every_time() {
    let folder = Folder::new(HELLO);
    for output in ["first", "second"] {
        assert_eq!(folder.sealift(&format!("compile in -o {output}")).code, 0);
    }
    assert!(folder.read("first").len() < 1_000_000);
    assert!(folder.read("first") == folder.read("second"));
}

#[test]
fn an_object_gets_a_header_beside_it() {
    let folder = Folder::new(HELLO);
    assert_eq!(folder.sealift("compile in --emit obj -o my-app.o").code, 0);
    let expected = sealift::compile(HELLO, &Default::default()).unwrap().object("my_app");
    assert!(folder.read("my-app.o") == expected.elf);
    assert_eq!(String::from_utf8(folder.read("my-app.h")).unwrap(), expected.header);
    assert_eq!(folder.sealift("compile in --emit obj -o my-app.o").code, 0);
    fs::write(folder.path("own.h"), "int mine;").unwrap();
    folder.sealift("compile in --emit obj -o own.o").assert_error(1, "Sealift did not make");
    folder.sealift("compile in --emit obj -o x.h").assert_error(1, "must not end in .h");
    folder.sealift("compile in --emit obj -o sealift.o").assert_error(1, "the runtime's header");
    folder.sealift("compile in --emit obj -o x.o --dir .").assert_error(1, "only an executable");
    folder.sealift("compile in --emit obj -o x.o --max-gc-heap 1M").assert_error(1, "its store");
}

#[test]
fn everything_after_the_module_goes_to_the_guest() {
    let folder = Folder::with_wasi(
        r#"(func (export "_start")
             (drop (call $args (i32.const 16) (i32.const 256)))
             (call $print (i32.const 256) (i32.const 256)))"#,
    );
    for arguments in ["--help -- --env A=1", "-- -V"] {
        let expected: Vec<_> = ["in"].into_iter().chain(arguments.split(' ')).collect();
        assert_eq!(folder.run_both_ways("", arguments).strings(), expected);
    }
}

#[test]
fn the_guest_sees_only_the_variables_that_it_is_given() {
    let folder = Folder::with_wasi(
        r#"(func (export "_start")
             (drop (call $environ (i32.const 16) (i32.const 256)))
             (call $print (i32.const 256) (i32.const 256)))"#,
    );
    assert!(folder.run_both_ways("", "").strings().is_empty());
    assert_eq!(folder.run_both_ways("--env A=1=2 --env B=", "").strings(), ["A=1=2", "B="]);
    folder.sealift("run --env A in").assert_error(2, "expected NAME=VALUE");
}

#[test]
fn the_guest_sees_only_the_folders_that_it_is_given() {
    let folder = Folder::with_wasi(
        r#"(data (i32.const 16) "made")
           (func (export "_start")
             (drop (call $folder_name (i32.const 3) (i32.const 256) (i32.const 16)))
             (call $print (i32.const 256) (i32.const 16))
             (drop (call $mkdir (i32.const 3) (i32.const 16) (i32.const 4))))"#,
    );
    let made = folder.path("made");
    assert!(folder.run_both_ways("", "").strings().is_empty());
    assert_eq!(folder.run_both_ways("--dir-readonly .", "").strings(), ["."]);
    assert!(!made.exists());
    assert_eq!(folder.run_both_ways("--dir .::/data", "").strings(), ["/data"]);
    assert!(made.is_dir());
    folder.run_both_ways("--dir absent", "").assert_error(1, "absent");
}

#[test]
fn the_exit_status_becomes_the_exit_code() {
    for (status, code) in [(0, 0), (42, 42), (256, 255)] {
        let start =
            format!("(func (export \"_start\") (call $exit (i32.const {status})) unreachable)");
        let finished = Folder::with_wasi(&start).run_both_ways("", "");
        assert_eq!((finished.code, &*finished.stderr), (code, ""));
    }
    let early =
        r#"(func $early (call $exit (i32.const 7))) (start $early) (func (export "_start"))"#;
    assert_eq!(Folder::with_wasi(early).run_both_ways("", "").code, 7);
}

#[test]
fn each_kind_of_fault_is_a_trap() {
    for (body, message) in [
        ("unreachable", "unreachable"),
        ("(i32.load (i32.const 65533))", "out of bounds memory access"),
        ("(i32.load offset=0xffffffff (i32.const -1))", "out of bounds memory access"),
        ("(i32.div_u (i32.const 1) (i32.load (i32.const 0)))", "integer divide by zero"),
        ("(call_indirect (result i32) (i32.const 0))", "uninitialized element"),
    ] {
        let items =
            format!("(table 1 funcref) (func $main (export \"_start\") (call $exit {body}))");
        let finished = Folder::with_wasi(&items).run_both_ways("", "");
        finished.assert_error(134, &format!("wasm trap: {message}\n"));
        assert_eq!(finished.frames(), ["main"]);
    }
}

#[test]
fn a_backtrace_is_the_same_with_and_without_inlining() {
    let folder = Folder::new(
        r#"(module (memory 1)
             (func (param i32) (result i32) (i32.load (local.get 0)))
             (func $"middle\1b[2J" (param i32) (result i32) (call 0 (local.get 0)))
             (func $main (export "_start") (drop (call 1 (i32.const -1)))))"#,
    );
    let optimized = folder.run_both_ways("", "");
    assert_eq!(optimized.frames(), ["function 0", r"middle\u{1b}[2J", "main"]);
    let disable_all: String =
        sealift::pass_names().map(|name| format!(" --disable-pass {name}")).collect();
    assert_eq!(folder.run_both_ways(&disable_all, ""), optimized);
}

#[test]
fn endless_recursion_is_a_trap_with_a_short_backtrace() {
    for call_to_host in ["", "(drop (call $args (i32.const 16) (i32.const 256)))"] {
        let items =
            format!("(func $main (export \"_start\") {call_to_host} (call $main) (call $main))");
        let finished = Folder::with_wasi(&items).run_both_ways("", "");
        finished.assert_error(134, "call stack exhausted");
        assert!(finished.frames().contains(&"main"), "{finished:?}");
        assert!(finished.stderr.ends_with("outer frames omitted\n"), "{finished:?}");
    }
}

#[test]
fn invoke_initializes_a_reactor_and_prints_results() {
    let folder = Folder::new(
        r#"(module (global $base (mut i32) (i32.const 0))
             (func (export "_initialize")
               (global.set $base (i32.add (global.get $base) (i32.const 100))))
             (func (export "f") (param i32 i64 f32 f64) (result i32 i64 f32 f64)
               (i32.add (global.get $base) (local.get 0)) (local.get 1) (local.get 2) (local.get 3)))"#,
    );
    assert_eq!(folder.sealift("run --invoke f in -1 0x10 1.5 -inf").stdout, "99\n16\n1.5\n-inf\n");
    folder.sealift("run --invoke f in 1").assert_error(1, "expected 4 argument(s), found 1");
    folder
        .sealift("run --invoke f in 1 x 1 1")
        .assert_error(1, "argument 2 of `f` is not a valid i64");
    folder.sealift("run --invoke g in").assert_error(1, "no function called `g`");
}

#[test]
fn a_bad_module_gives_one_message_and_leaves_the_output_alone() {
    let hello = wat::parse_str(HELLO).unwrap();
    let cases: [(&[u8], &str); 9] = [
        (b"", "in: not a WebAssembly module"),
        (&hello[..hello.len() / 2], "truncated module"),
        (b"(module (func (result i32)))", "in: invalid module: type mismatch"),
        (b"(module (memory 1 1 shared))", "unsupported WebAssembly feature: threads"),
        (b"(module (func i32.frobnicate))", "in:1:15"),
        (b"\x7fELF\x02\x01\x01\0\xff", "UTF-8"),
        (br#"(module (import "env" "f\07" (func)))"#, r"unknown import `env.f\u{7}`"),
        (
            br#"(module (import "wasi_snapshot_preview1" "proc_exit" (func)))"#,
            "incompatible import type for `wasi_snapshot_preview1.proc_exit`",
        ),
        (b"(module)", "no function called `_start`"),
    ];
    for (module, message) in cases {
        let folder = Folder::new(module);
        fs::write(folder.path("out"), "old").unwrap();
        folder.sealift("run in").assert_error(1, message);
        folder.sealift("compile in -o out").assert_error(1, message);
        assert_eq!(folder.read("out"), b"old");
        assert_eq!(fs::read_dir(folder.path(".")).unwrap().count(), 2);
    }
}

#[test]
fn a_bad_path_gives_one_message() {
    let folder = Folder::new(HELLO);
    folder.sealift("run absent.wasm").assert_error(1, "cannot read absent.wasm");
    folder.sealift("compile absent.wasm -o out").assert_error(1, "cannot read absent.wasm");
    folder.sealift("compile in -o absent/out").assert_error(1, "cannot write absent/out");
    folder.sealift("compile in -o .").assert_error(1, "not a regular file");
    folder.sealift("compile in -o ./in").assert_error(1, "it is the input");
    assert_eq!(folder.read("in"), HELLO.as_bytes());
}

#[test]
fn wasi_names_the_memory_that_it_needs() {
    let folder = Folder::new(HELLO.replace(r#"(export "memory")"#, ""));
    folder
        .run_both_ways("", "")
        .assert_error(134, "`fd_write` needs the module to export a memory");
}

#[test]
fn passes_are_chosen_by_name() {
    let folder =
        Folder::new(r#"(module (func $one (export "_start")) (func $other (export "f")))"#);
    let pass = sealift::pass_names().next().unwrap();
    let dumped = folder.sealift(&format!("run --dump-after {pass} --dump-function other in"));
    assert_eq!((dumped.code, &*dumped.stdout), (0, ""));
    assert!(dumped.stderr.contains("other") && !dumped.stderr.contains("warning"), "{dumped:?}");
    folder.sealift("run --disable-pass nonsense in").assert_error(1, pass);
}

#[test]
fn a_load_that_is_written_back_keeps_its_frame() {
    let folder = Folder::new(
        r#"(module (memory 1)
             (global $address (export "address") (mut i32) (i32.const -1))
             (func $read (param i32) (result i32) (i32.load (local.get 0)))
             (func $main (export "_start")
               (i32.store (global.get $address) (i32.add (call $read (global.get $address)) (i32.const 1)))))"#,
    );
    assert_eq!(folder.run_both_ways("", "").frames(), ["read", "main"]);
}

#[test]
fn an_output_keeps_its_permissions_and_its_links() {
    let folder = Folder::with_wasi(r#"(func (export "_start"))"#);
    let [private, link] = ["private", "link"].map(|name| folder.path(name));
    fs::write(&private, "old").unwrap();
    fs::set_permissions(&private, fs::Permissions::from_mode(0o600)).unwrap();
    std::os::unix::fs::symlink("private", &link).unwrap();

    assert_eq!(folder.sealift("compile in -o link").code, 0);
    assert!(link.is_symlink() && folder.read("private").starts_with(b"\x7fELF"));
    assert_eq!(fs::metadata(&private).unwrap().permissions().mode() & 0o777, 0o700);
    folder.sealift("compile in -o missing/out").assert_error(1, "its folder does not exist");
}

#[test]
fn a_long_chain_of_bit_operations_compiles() {
    let chain = "i32.const 1 i32.or i32.const 1 i32.xor ".repeat(20_000);
    let body = format!("local.get 0 {chain} i32.const 6 i32.and");
    let folder = Folder::new(format!(r#"(func (export "f") (param i32) (result i32) {body})"#));
    assert_eq!(folder.sealift("run --invoke f in 15").stdout, "6\n");
}

#[test]
fn small_reads_leave_the_rest_of_standard_input_to_the_next_reader() {
    let input: String = (0..4000).map(|number| format!("{number:04}\n")).collect();
    let endings = ["", "(call $exit (i32.const 3))", "(unreachable)", "(loop $spin (br $spin))"];
    for ending in endings {
        let folder = Folder::new(format!(
            r#"(module
              (import "wasi_snapshot_preview1" "fd_read"
                (func $read (param i32 i32 i32 i32) (result i32)))
              {PRELUDE}
              (func $skip (param $lines i32)
                (i64.store (i32.const 16) (i64.const 0x5_0000_0040))
                (loop $again
                  (drop (call $read (i32.const 0) (i32.const 16) (i32.const 1) (i32.const 8)))
                  (br_if $again (local.tee $lines (i32.sub (local.get $lines) (i32.const 1))))))
              (func (export "_start")
                (call $skip (i32.const 2000))
                (call $print (i32.const 64) (i32.const 5))
                (call $skip (i32.const 1000))
                {ending}))"#
        ));
        folder.write("input", &input);
        let limit = if ending.contains("$spin") { "--timeout 1" } else { "" };
        let readers = format!("{{ \"$0\" run {limit} in; cat; }}");
        for script in [format!("{readers} < input"), format!("cat input | {readers}")] {
            let output = folder.shell(&script).stdout;
            assert!(output == format!("1999\n{}", &input[3000 * 5..]), "{script} with {ending}");
        }
    }
}
