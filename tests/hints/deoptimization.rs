//! Guards that fail: what resumes, how often, and that every effect happens exactly once.

use std::num::NonZeroU32;

use sealift::{Extern, Instance, Options, RuntimeError, Store, Value};

use crate::HINTED;

struct Program {
    store: Store,
    instance: Instance,
}

impl Program {
    /// Makes one guard in `period` fail on purpose, unless that is zero.
    fn new(text: &str, period: u32) -> Self {
        let mut options = Options::default();
        options.passes.failing_guards = NonZeroU32::new(period);
        let module = sealift::compile(text, &options).unwrap().load().unwrap();
        let mut store = Store::new();
        let instance = store.instantiate(&module, &[]).unwrap();
        Self { store, instance }
    }

    fn try_call(&mut self, name: &str, arguments: &[i32]) -> Result<Vec<Value>, RuntimeError> {
        let function = self.store.export(self.instance, name).and_then(Extern::function).unwrap();
        self.store.call(function, &arguments.iter().copied().map(Value::I32).collect::<Vec<_>>())
    }

    fn call(&mut self, name: &str, arguments: &[i32]) -> i32 {
        match self.try_call(name, arguments).unwrap()[..] {
            [Value::I32(result)] => result,
            ref other => panic!("{name} returned {other:?}"),
        }
    }

    fn resumed_frames(&self) -> u64 {
        self.store.deoptimizations(self.instance).unwrap()
    }
}

#[test]
fn only_a_contradicted_hint_deoptimizes() {
    let mut program = Program::new(HINTED, 0);
    assert_eq!(program.call("sum", &[1000]), 999_000);
    assert_eq!(program.resumed_frames(), 0);
    assert_eq!(program.call("sum", &[3000]), 5_000_000);
    assert!(program.resumed_frames() > 0);
}

/// `count(n, mask)` runs `n` iterations. Those whose number has no bit of `mask` take a path that
/// was never seen, in a callee that is inlined, and add 1 instead of 0.
const RARE_PATH: &str = r#"(module
  (func $note (result i32) (i32.add (memory.grow (i32.const 0)) (i32.const 1)))
  (func $step (param $i i32) (param $mask i32) (result i32)
    (i32.eqz (i32.and (local.get $i) (local.get $mask)))
    if (result i32)
      (@metadata.code.instr_freq (freq 0))
      (i32.const 3) (call $note) (call $note) (i32.mul) (i32.mul) (i32.const 2) (i32.sub)
    else
      (i32.const 0)
    end)
  (memory 0)
  (func (export "count") (param $n i32) (param $mask i32) (result i32) (local $sum i32)
    (@metadata.code.instr_freq (freq 1000000))
    loop $next
      (local.get $sum) (local.get $n) (local.get $mask)
      (@metadata.code.instr_freq (always_opt))
      call $step
      (local.set $sum (i32.add))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1))))
    end
    (local.get $sum)))"#;

#[test]
fn a_long_loop_gets_back_into_speculative_code() {
    let mut program = Program::new(RARE_PATH, 0);
    assert_eq!(program.call("count", &[10 << 16, 0xffff]), 10);
    // Generic code has no guards, so each failure after the first shows a reentry.
    assert_eq!(program.resumed_frames(), 10 * 2);
}

#[test]
fn a_function_whose_guards_keep_failing_gives_up() {
    let mut program = Program::new(RARE_PATH, 0);
    assert_eq!(program.call("count", &[1_000_000, 0]), 1_000_000);
    let resumed = program.resumed_frames();
    assert!((1..100_000).contains(&resumed), "{resumed}");
    assert_eq!(program.call("count", &[1000, 0]), 1000);
    assert_eq!(program.resumed_frames(), resumed);
}

/// `run(n)` dispatches `n` times, after running `fetch`, and returns the word at address 0 and its
/// own sum. One turn in 65,536 takes a case that was never seen.
fn interpreter(fetch: &str) -> String {
    format!(
        r#"(module (memory 1)
  (func $pages (result i32) (memory.grow (i32.const 0)))
  (func (export "run") (param $n i32) (result i32) (local $sum i32)
    (@metadata.code.instr_freq (freq 1000000))
    loop $next
      {fetch}
      block $usual block $rare
        (br_table $rare $usual $usual (i32.and (local.get $n) (i32.const 0xffff)))
      end
        (@metadata.code.instr_freq (freq 0))
        (local.get $sum) (call $pages) (call $pages) (i32.mul) (local.set $sum (i32.add))
      end
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1))))
    end
    (i32.add (local.get $sum) (i32.load (i32.const 0)))))"#
    )
}

#[test]
fn an_unseen_case_resumes_once_and_repeats_no_write() {
    let read = "(local.set $sum (i32.add (local.get $sum) (i32.load (i32.const 4))))";
    let write = "(i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (i32.const 1)))";
    for (fetch, written) in [(read, 0), (write, 10 << 16)] {
        let mut program = Program::new(&interpreter(fetch), 0);
        assert_eq!(program.call("run", &[10 << 16]), written + 10);
        assert_eq!(program.resumed_frames(), 10);
    }
}

#[test]
fn frames_that_resume_in_the_handlers_of_a_wide_switch_find_their_way_to_its_loop() {
    const CASES: i32 = 40;
    let handler = |case| {
        format!(
            "end (if (i32.and (local.get $sum) (i32.const 1))
                   (then (local.set $sum (i32.add (local.get $sum) (local.get $step)))))
                 (local.set $sum (i32.add (local.get $sum) (i32.const {case}))) br $done "
        )
    };
    let text = format!(
        r#"(module (func (export "run") (param $n i32) (param $step i32) (result i32) (local $sum i32)
             (@metadata.code.instr_freq (freq 1000000))
             loop $next block $done {}
               (br_table {} (i32.rem_u (local.get $n) (i32.const {CASES}))) {}
             end (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))) end
             (local.get $sum)))"#,
        "block ".repeat(CASES as usize),
        (0..CASES).map(|case| format!("{case} ")).collect::<String>(),
        (0..CASES).map(handler).collect::<String>()
    );
    let expected = (1..=1000).rev().fold(0, |sum, n| sum + sum % 2 * 6 + n % CASES);
    for period in [2, 3, 7] {
        let mut program = Program::new(&text, period);
        assert_eq!(program.call("run", &[1000, 6]), expected);
        assert!(program.resumed_frames() > 100);
    }
}

#[test]
fn a_million_deoptimizations_do_not_grow_the_stack() {
    // With even one word left behind by each, this many would exhaust it.
    let mut program = Program::new(RARE_PATH, 1);
    assert_eq!(program.call("count", &[2_000_000, 1]), 1_000_000);
    assert!(program.resumed_frames() >= 1_999_999);
}

#[test]
fn a_snippet_that_resumes_before_its_call_makes_it_once() {
    let text = r#"(module
      (table (export "table") funcref (elem $expected $other))
      (global $calls (mut i32) (i32.const 0))
      (func $expected (global.set $calls (i32.add (global.get $calls) (i32.const 100))))
      (func $other (global.set $calls (i32.add (global.get $calls) (i32.const 1))))
      (func (export "run") (param $slot i32) (result i32)
        (local.get $slot)
        (@metadata.code.instr_freq (freq 100))
        (@metadata.code.call_targets (target $expected 1.0))
        call_indirect
        (global.get $calls)))"#;
    let mut program = Program::new(text, 0);
    assert_eq!((program.call("run", &[0]), program.resumed_frames()), (100, 0));
    assert_eq!((program.call("run", &[1]), program.resumed_frames()), (101, 1));
}

const GROWS: &str = r#"(module
  (memory 1 4)
  (func $log)
  (func (export "size") (result i32) (memory.size))
  (func (export "grow") (param $pages i32) (result i32)
    (i32.const 500)
    (@metadata.code.instr_freq (freq 100))
    (memory.grow (local.get $pages))
    (i32.eqz (local.get $pages))
    if (@metadata.code.instr_freq (freq 0)) (call $log) end
    (i32.add)))"#;

#[test]
fn a_snippet_that_resumes_after_a_growth_that_failed_has_its_result() {
    let mut program = Program::new(GROWS, 0);
    assert_eq!((program.call("grow", &[1]), program.resumed_frames()), (501, 0));
    assert_eq!((program.call("grow", &[9]), program.resumed_frames()), (499, 1));
    assert_eq!(program.call("size", &[]), 2);
}

#[test]
fn a_snippet_that_resumes_after_its_growth_grows_once() {
    // The snippet's guard is the function's first, so it is the one that fails.
    let mut program = Program::new(GROWS, 1);
    assert_eq!((program.call("grow", &[1]), program.resumed_frames()), (501, 1));
    assert_eq!(program.call("size", &[]), 2);
}

#[test]
fn a_trap_in_a_resumed_frame_shows_its_inlined_callers() {
    let text = r#"(module
      (func $inner (param i32) (result i32)
        (if (result i32) (local.get 0) (then unreachable) (else (i32.const 1))))
      (func $middle (param i32) (result i32) (i32.add (call $inner (local.get 0)) (i32.const 1)))
      (func $outer (export "outer") (param i32) (result i32)
        (i32.add (call $middle (local.get 0)) (i32.const 1))))"#;
    let backtrace = |period| {
        let mut program = Program::new(text, period);
        let error = program.try_call("outer", &[1]).unwrap_err();
        let RuntimeError::Trap(trap) = error else { panic!("{error}") };
        (trap.backtrace.to_string(), program.resumed_frames())
    };
    let ((plain, _), (resumed, frames)) = (backtrace(0), backtrace(1));
    assert_eq!(frames, 3);
    assert_eq!(resumed, plain);
    assert!(["inner", "middle", "outer"].iter().all(|name| plain.contains(name)), "{plain}");
}

#[test]
fn a_target_in_two_slots_passes_its_guard_in_both() {
    let text = r#"(module
      (table funcref (elem $seven $eight $seven))
      (func $seven (result i32) (i32.const 7))
      (func $eight (result i32) (i32.const 8))
      (func (export "run") (param $slot i32) (result i32)
        (local.get $slot)
        (@metadata.code.instr_freq (freq 100))
        (@metadata.code.call_targets (target $seven 1.0))
        call_indirect (result i32)))"#;
    let mut program = Program::new(text, 0);
    assert_eq!([0, 2].map(|slot| program.call("run", &[slot])), [7, 7]);
    assert_eq!(program.resumed_frames(), 0);
    assert_eq!((program.call("run", &[1]), program.resumed_frames()), (8, 1));
}

#[test]
fn the_exits_of_a_function_store_no_more_than_its_size_warrants() {
    const LOCALS: usize = 100;
    const PATHS: usize = 500;
    let path = "(if (call $rare) (then (@metadata.code.instr_freq (freq 0)) (drop (call $rare)) (drop (call $rare))))";
    let sum: String = (0..LOCALS).map(|local| format!("local.get {local} i32.add ")).collect();
    let text = format!(
        r#"(module (import "host" "rare" (func $rare (result i32)))
             (func (export "run") (param {}) (result i32)
               (@metadata.code.instr_freq (freq 100)) nop {} i32.const 0 {sum}))"#,
        "i32 ".repeat(LOCALS),
        path.repeat(PATHS),
    );
    let mut options = Options::default();
    options.passes.dump_after("prune").unwrap();
    let guards = sealift::compile(text, &options).unwrap().dumps.matches("Guard").count();
    assert!((1..PATHS / 4).contains(&guards), "{guards}");
}
