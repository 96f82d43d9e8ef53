//! Functions that are large enough for some of their values to live in the stack frame.

use std::path::Path;

use sealift::{Options, wast};

fn repeat(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// Checks that `body`, given 3, gives `expected`, and returns the dump of a stage.
fn check(locals: usize, body: &str, expected: usize, stage: &str) -> String {
    let module = format!(
        r#"(module (type $box (struct (field i32))) (memory 1)
            (func $open (param (ref $box) i32) (result i32)
                (i32.add (struct.get $box 0 (local.get 0)) (local.get 1)))
            (func (export "run") (param $n i32) (result i32) (local {}) {body}))"#,
        "i32 ".repeat(locals)
    );
    let mut options = Options::default();
    options.heap.collects_always = true;
    options.passes.disable("inline").unwrap();
    let call = format!(r#"(assert_return (invoke "run" (i32.const 3)) (i32.const {expected}))"#);
    let report = wast::run(Path::new("huge.wast"), (module.clone() + &call).as_bytes(), &options);
    assert!(report.failures.is_empty(), "{}", report.failures[0]);

    options.passes.dump_after(stage).unwrap();
    sealift::compile(module, &options).unwrap().dumps
}

const COUNT_DOWN: &str = "(br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))";

fn bump(local: usize) -> String {
    format!("(local.set {local} (i32.add (local.get {local}) (i32.const 1)))")
}

#[test]
fn many_locals_change_in_one_loop() {
    let sum = repeat(2500, |index| format!("local.get {} i32.add ", index + 1));
    let steps = repeat(2500, |index| bump(index + 1));
    let body = format!("loop {steps} {COUNT_DOWN} end i32.const 0 {sum}");
    assert!(check(2500, &body, 3 * 2500, "lift").contains("SlotSet"));
}

#[test]
fn loops_nest_deeply() {
    let starts = repeat(2000, |_| format!("loop {}", bump(1)));
    let ends = "(br_if 0 (i32.load (i32.const 0))) end ".repeat(1999);
    let body = format!("{starts} {ends} {COUNT_DOWN} end local.get 1");
    assert!(check(1, &body, 3 * 2000, "lift").contains("SlotSet"));
}

#[test]
fn many_exits_meet() {
    let exit = |index| format!("(br_if 0 (i32.eq (local.get $n) (i32.const {}))) ", 4500 - index);
    let body = format!("block {} end local.get 1", repeat(4500, |index| exit(index) + &bump(1)));
    assert!(check(1, &body, 4497, "clif").contains("stack_addr"));
}

#[test]
fn many_references_outlive_many_collections() {
    let boxes = repeat(1500, |index| format!("(struct.new $box (i32.const {index}))"));
    let body = format!("{boxes} local.get $n {}", "call $open ".repeat(1500));
    let clif = check(0, &body, 3 + (0..1500).sum::<usize>(), "clif");
    assert!(clif.matches("explicit_slot").count() < 500, "most share one area");
}
