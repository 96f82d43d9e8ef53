//! `sealift profile` and `sealift hints merge`.

use sealift_ir::hints::HintKind;

use crate::HINTED;
use crate::common::{Finished, Folder};

impl Folder {
    fn new(text: &str) -> Self {
        Self::with("in.wat", text)
    }

    #[track_caller]
    fn succeed(&self, arguments: &str) -> String {
        self.sealift(arguments).output()
    }

    /// Profiles into `out.wasm`. The instrumented and the hinted code must end just as `run` does.
    #[track_caller]
    fn profile(&self, arguments: &str) -> Finished {
        let plain = self.sealift(&format!("run {arguments}"));
        assert_eq!(self.sealift(&format!("profile -o out.wasm {arguments}")), plain);
        let hinted = self.sealift(&format!("run {}", arguments.replace("in.wat", "out.wasm")));
        assert_eq!((hinted.code, &hinted.stdout), (plain.code, &plain.stdout));
        plain
    }

    /// The lines of `hints show` for `out.wasm`, without their offsets and fingerprints.
    fn hints(&self) -> Vec<String> {
        let listing = self.succeed("hints show out.wasm");
        let lines = listing.lines().skip(1).filter(|it| !it.is_empty() && !it.starts_with("//"));
        let shorten = |line: &str| {
            let words = line.split_whitespace().skip_while(|word| word.parse::<u32>().is_ok());
            words.filter(|word| !word.starts_with('@')).collect::<Vec<_>>().join(" ")
        };
        lines.map(shorten).collect()
    }

    /// The hints of the only line that starts with `start`.
    #[track_caller]
    fn line(&self, start: &str) -> String {
        let hints = self.hints();
        let lines: Vec<_> = hints.iter().filter_map(|line| line.strip_prefix(start)).collect();
        assert_eq!(lines.len(), 1, "{start}: {hints:#?}");
        lines[0].trim().to_owned()
    }
}

#[test]
fn a_run_replaces_the_hints_and_nothing_else() {
    let text = HINTED.replace("(table", r#"(@custom "notes" (before first) "abc") (table"#);
    let folder = Folder::new(&text);
    assert_eq!(folder.profile("--invoke sum in.wat 3000").stdout, "5000000\n");
    assert_eq!(
        folder.hints(),
        [
            "fn double #[priority(compilation = 1, optimization = 3)] #[counts(1000)]",
            "fn increment #[priority(compilation = 1, optimization = 2)] #[counts(2000)]",
            "fn sum #[priority(compilation = 0, optimization = 0)] #[counts(1)]",
            "loop #[freq = 2048]",
            "if #[unlikely] #[counts(1, 2999)]",
            "i32.const #[freq = 1]",
            "local.get #[freq = 2048]",
            "call_indirect #[freq = 2048] #[targets(increment: 0.66, double: 0.33)] \
             #[counts(increment: 2000, double: 1000)]",
            "br_if #[likely] #[counts(2999, 1)]",
            "local.get #[freq = 1]",
        ]
    );
    folder.succeed("hints strip in.wat -o before.wasm");
    folder.succeed("hints strip out.wasm -o after.wasm");
    assert_eq!(folder.read("before.wasm"), folder.read("after.wasm"));

    folder.write("out.hints", folder.succeed("hints show out.wasm"));
    folder.succeed("hints apply after.wasm out.hints -o again.wasm");
    assert_eq!(folder.read("again.wasm"), folder.read("out.wasm"));
}

#[test]
fn vector_loops_count_every_iteration() {
    let folder = Folder::new(
        r#"(memory 1)
           (func $f (export "f") (param $n i32)
             (loop $next
               (i32.store8 (local.get $n) (i32.add (i32.load8_u (local.get $n)) (i32.const 1)))
               (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))"#,
    );
    let run = folder.sealift("profile -o out.wasm --dump-after vectorize --invoke f in.wat 1003");
    assert!(run.stderr.contains("u128"), "{}", run.stderr);
    assert_eq!(folder.line("br_if"), "#[likely] #[counts(1002, 1)]");
}

#[test]
fn switches_and_folded_branches_are_counted() {
    let folder = Folder::new(
        r#"(func $f (export "f") (param $n i32) (result i32)
             (loop $next
               (drop (block $a (result i32) (block $b (result i32)
                 (i32.const 1) (i32.const 2)
                 (br_table $a $b $a $b (i32.and (local.get $n) (i32.const 7))))))
               (block $only (br_table $only $only (local.get $n)))
               (if (i32.const 0) (then unreachable))
               (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
             (local.get $n))"#,
    );
    folder.profile("--invoke f in.wat 8");
    let mut counted = folder.hints();
    counted.retain(|line| line.contains("counts") || line.starts_with("unreachable"));
    assert_eq!(
        counted[1..],
        [
            "br_table #[counts(2, 6, 0, 0)]",
            "br_table #[counts(8, 0)]",
            "if #[unlikely] #[counts(0, 8)]",
            "unreachable #[freq = 0]",
            "br_if #[counts(7, 1)]",
        ]
    );
}

#[test]
fn only_the_start_of_code_that_never_ran_is_marked() {
    let folder = Folder::new(
        r#"(func $unused)
           (func $f (export "f") (param i32)
             (if (local.get 0) (then (loop (call $unused) (br_if 0 (local.get 0))) (call $unused)))
             (block (br_if 0 (local.get 0)) (return))
             (call $unused))"#,
    );
    folder.profile("--invoke f in.wat 0");
    assert_eq!(
        folder.hints(),
        [
            "fn f #[priority(compilation = 0, run_once)] #[counts(1)]",
            "if #[unlikely] #[counts(0, 1)]",
            "loop #[freq = 0]",
            "block #[freq = 1]",
            "br_if #[unlikely] #[counts(0, 1)]",
            "return #[freq = 1]",
            "call unused #[freq = 0]",
        ]
    );
}

#[test]
fn a_dominant_callee_is_found_after_many_others() {
    let functions: String = (0..40).map(|index| format!("(func $f{index})")).collect();
    let elements: String = (0..40).map(|index| format!(" $f{index}")).collect();
    for export in ["", r#"(export "table")"#] {
        let folder = Folder::new(&format!(
            r#"{functions} (table {export} funcref (elem {elements}))
               (func (export "f") (local $i i32)
                 (loop $next
                   (call_indirect (select (i32.rem_u (local.get $i) (i32.const 39)) (i32.const 39)
                                          (i32.lt_u (local.get $i) (i32.const 400))))
                   (local.set $i (i32.add (local.get $i) (i32.const 1)))
                   (br_if $next (i32.lt_u (local.get $i) (i32.const 1000)))))"#
        ));
        folder.profile("--invoke f in.wat");
        let line = folder.line("call_indirect");
        let (hints, counts) = line.split_once(" #[counts(").unwrap();
        assert_eq!(hints, "#[freq = 512] #[targets(f39: 0.60)]");
        let numbers = counts.split([' ', ',', ')']).filter_map(|word| word.parse::<u32>().ok());
        assert_eq!(numbers.sum::<u32>(), 1000);
    }
}

#[test]
fn a_slot_counts_for_the_function_that_it_held() {
    let folder = Folder::new(
        r#"(func $old) (func $new) (func $wrong (param i32))
           (table funcref (elem $old $wrong)) (elem declare func $new)
           (func $dispatch (param i32) (call_indirect (local.get 0)))
           (func (export "f") (param i32)
             (call $dispatch (i32.const 0))
             (table.set (i32.const 0) (ref.func $new))
             (call $dispatch (i32.const 0))
             (call $dispatch (i32.const 0))
             (call $dispatch (local.get 0)))"#,
    );
    for failing_slot in [1, 2] {
        assert_eq!(folder.profile(&format!("--invoke f in.wat {failing_slot}")).code, 134);
        assert!(folder.line("call_indirect").ends_with("#[counts(new: 2, old: 1)]"));
    }
}

#[test]
fn an_exit_or_a_trap_still_gives_a_profile() {
    let endings = [("(call $exit (i32.const 7))", 7), ("unreachable", 134)];
    for (ending, code) in endings {
        for entry in
            [r#"(export "_start" (func $main))"#, r#"(start $main) (func (export "_start"))"#]
        {
            let folder = Folder::new(&format!(
                r#"(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
                   (global $steps (mut i32) (i32.const 0))
                   (func $step
                     (global.set $steps (i32.add (global.get $steps) (i32.const 1)))
                     (if (i32.eq (global.get $steps) (i32.const 20)) (then {ending})))
                   (func $main (loop $forever (call $step) (br $forever)))
                   {entry}"#
            ));
            assert_eq!(folder.profile("in.wat").code, code);
            assert_eq!(folder.line("if"), "#[unlikely] #[counts(1, 19)]");
            assert_eq!(folder.line("call step"), "#[freq = 1]");
            assert!(folder.hints().iter().all(|line| !line.contains("freq = 0")));
        }
    }
}

#[test]
fn runs_merge_exactly_and_in_any_order() {
    let folder = Folder::new(HINTED);
    folder.succeed("profile -o a.wasm --invoke sum in.wat 10");
    folder.succeed("profile -o b.wasm --invoke sum a.wasm 3000");
    folder.succeed("profile -o out.wasm --merge --invoke sum a.wasm 3000");
    assert!(folder.line("fn sum").ends_with("#[counts(2)]"));
    assert_eq!(folder.line("br_if"), "#[likely] #[counts(3008, 2)]");
    assert!(folder.line("call_indirect").ends_with("#[counts(increment: 2000, double: 1010)]"));

    folder.succeed("hints merge b.wasm a.wasm -o merged.wasm");
    folder.succeed("hints merge a.wasm b.wasm -o a.wasm");
    folder.succeed("profile -o b.wasm --merge --invoke sum b.wasm 10");
    for name in ["merged.wasm", "a.wasm", "b.wasm"] {
        assert_eq!(folder.read(name), folder.read("out.wasm"), "{name}");
    }
}

#[test]
fn a_function_runs_once_if_it_does_in_each_run() {
    let folder = Folder::new(
        r#"(func $twice) (func $once (call $twice))
           (func (export "_start") (call $once) (call $twice))"#,
    );
    folder.profile("in.wat");
    folder.succeed("profile -o out.wasm --merge out.wasm");
    assert_eq!(folder.line("fn once"), "#[priority(compilation = 1, run_once)] #[counts(2)]");
    assert!(folder.line("fn twice").contains("optimization"));
}

#[test]
fn hints_that_turn_optimization_on_or_off_are_kept() {
    let folder = Folder::new(
        r#"(func $a (param i32)) (func $b)
           (func $unused (@metadata.code.instr_freq (always_opt)) (param i32))
           (func (export "_start")
             (@metadata.code.instr_freq (never_opt)) (i32.const 0) (call $a)
             (@metadata.code.instr_freq (always_opt)) (call $b))"#,
    );
    let assert_kept = || {
        assert_eq!(folder.line("fn unused"), "#[always_opt]");
        assert_eq!(folder.line("i32.const"), "#[never_opt]");
        assert_eq!(folder.line("call"), "b #[always_opt]", "`never_opt` must still hold for `a`");
    };
    folder.profile("in.wat");
    assert_kept();
    folder.succeed("profile -o out.wasm --merge out.wasm");
    assert_kept();
    folder.succeed("hints strip in.wat -o plain.wasm");
    folder.succeed("profile -o plain.wasm plain.wasm");
    folder.succeed("hints merge plain.wasm out.wasm -o out.wasm");
    assert_kept();
}

#[test]
fn counts_that_do_not_fit_are_dropped_and_huge_ones_saturate() {
    let folder = Folder::new(
        r#"(func $f (export "f") (param i32)
             (block (br_if 0 (local.get 0)))
             (@metadata.code.sealift.branch_counts "\02\ff\ff\ff\ff\ff\ff\ff\ff\ff\01\00")
             (if (local.get 0) (then)))"#,
    );
    let mut module = sealift::parse_module(folder.read("in.wat")).unwrap();
    for (function, offset) in [(0, 5), (0, 1), (9, 0)] {
        module.hints.function_mut(function).set_counts(offset, [5, 5, 5]);
    }
    folder.write("odd.wasm", module.hints.write_into(module.bytes()).unwrap());
    assert_eq!(folder.sealift("profile -o out.wasm --merge --invoke f odd.wasm 1").code, 0);
    assert_eq!(folder.line("br_if"), "#[likely] #[counts(1, 0)]");
    assert_eq!(folder.line("if"), format!("#[likely] #[counts({}, 0)]", u64::MAX));
}

#[test]
fn failures_name_their_cause_and_write_nothing() {
    let folder = Folder::new(HINTED);
    folder.write("other.wat", HINTED.replace("(i32.const 1000)", "(i32.const 1001)"));
    folder.write("unlinked.wat", r#"(import "env" "absent" (func)) (func (export "_start"))"#);
    folder.write("out.wasm", "untouched");
    for (arguments, cause) in [
        ("profile -o out.wasm in.wat", "_start"),
        ("profile -o out.wasm --invoke sum in.wat", "expected 1 argument"),
        ("profile -o out.wasm unlinked.wat", "absent"),
        ("profile -o in.wat --invoke sum in.wat 1", "the input's text"),
        ("profile -o nowhere/out.wasm --invoke sum in.wat 1", "cannot write nowhere/out.wasm"),
        ("hints merge in.wat other.wat -o out.wasm", "the code of function 2 differs"),
        ("hints merge in.wat -o in.wat", "the input's text"),
    ] {
        let Finished { code, stdout, stderr } = folder.sealift(arguments);
        assert!(code == 1 && stdout.is_empty() && stderr.contains(cause), "{arguments}: {stderr}");
    }
    assert_eq!(folder.read("out.wasm"), b"untouched");
    assert_eq!(folder.read("in.wat"), HINTED.as_bytes());

    let unprofiled = folder.sealift("profile -o out.wasm --merge --invoke sum in.wat 1");
    assert_eq!(unprofiled.stderr, "warning: in.wat has no profile to merge\n");
}

#[test]
fn code_that_only_exceptions_reach_counts_as_run() {
    let folder = Folder::new(
        r#"(module
          (tag $error)
          (func $fail (throw $error))
          (func $recover)
          (func (export "run")
            (block $caught (try_table (catch $error $caught) (call $fail)) (return))
            (call $recover)))"#,
    );
    folder.profile("--invoke run in.wat");
    assert!(folder.line("try_table").contains("#[counts(1)]"), "{:#?}", folder.hints());
    let calls: Vec<_> = folder.hints().into_iter().filter(|it| it.starts_with("call")).collect();
    assert_eq!(calls.len(), 2, "{:#?}", folder.hints());
    assert!(calls.iter().all(|call| call.ends_with("#[freq = 1]")), "{calls:#?}");
}

#[test]
fn impossible_counts_are_ignored_with_a_warning() {
    let folder = Folder::new(HINTED);
    folder.succeed("profile -o out.wasm --invoke sum in.wat 3000");
    let profiled = folder.read("out.wasm");
    let mut hints = sealift::parse_module(profiled.clone()).unwrap().hints;
    for (offset, _) in hints.function(2).of_kind(HintKind::Counts) {
        if let Some(&[yes, no]) = hints.function(2).counts(offset) {
            hints.function_mut(2).set_counts(offset, [no, yes]);
        }
    }
    folder.write("false.wasm", hints.write_into(&profiled).unwrap());

    let checked = folder.sealift("run --invoke sum false.wasm 3000");
    assert_eq!((checked.code, &*checked.stdout), (0, "5000000\n"));
    assert!(checked.stderr.contains("ran more often than they were reached"), "{checked:?}");
    let believed = folder.succeed("run --disable-pass check-profile --invoke sum false.wasm 3000");
    assert_eq!(believed, checked.stdout);
}

#[test]
fn casts_and_calls_by_reference_are_counted() {
    let folder = Folder::new(
        r#"(module
          (type $f (func (result anyref)))
          (type $s (struct))
          (func $common (type $f) (struct.new $s))
          (func $rare (type $f) (ref.null any))
          (elem declare func $common $rare)
          (func (export "_start") (local $n i32)
            (local.set $n (i32.const 20))
            (loop $next
              (drop (block $done (result anyref)
                (block $null
                  (call_ref $f (select (result (ref $f))
                    (ref.func $common) (ref.func $rare) (i32.sub (local.get $n) (i32.const 1))))
                  (br_on_cast $done anyref (ref $s))
                  (br_on_null $null)
                  unreachable)
                (ref.null any)))
              (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))))"#,
    );
    folder.profile("in.wat");
    let hints = folder.hints();
    for (instruction, hint) in
        [("call_ref", "common: 0.95"), ("br_on_cast", "#[likely]"), ("br_on_null", "counts(1, 0)")]
    {
        let has_it = |line: &String| line.contains(instruction) && line.contains(hint);
        assert!(hints.iter().any(has_it), "{instruction}: {hints:#?}");
    }
}
