//! Shapes on which a pass would do, or make, far more than their size warrants.

use sealift::explain::Explanation;
use sealift::{Options, Value};

use crate::{call, repeat};

const HOT: &str = "(@metadata.code.instr_freq (freq 1000))";

/// The passes that `explain` reports as cut short in a module's function `run`.
fn out_of_budget(text: &str, options: &Options) -> String {
    let module = sealift::parse_module(text).unwrap();
    let (explanation, explained) = Explanation::new("shape", module, &[], options).unwrap();
    let plain = sealift::compile(text, options).unwrap();
    assert!(explained.artifact().code == plain.artifact().code, "explaining changed a budget");
    let summary = explanation.summary();
    let note = "run is optimized only in part. These passes ran out of budget: ";
    summary.lines().find_map(|line| line.strip_prefix(note)).unwrap_or_default().to_owned()
}

fn module(items: &str, body: &str) -> String {
    format!("(memory 1) {items} (func $run (export \"run\") (param i32) (result i32) {body})")
}

#[test]
fn every_pass_draws_on_its_budget() {
    let mut options = Options::default();
    options.passes.pass_budget = Some(0);
    options.passes.failing_guards = Some(7.try_into().unwrap());
    let text = module(
        "(type $box (struct (field i32))) (table funcref (elem $run)) (func $one (result i32) (i32.const 1))",
        "(drop (call_indirect (param i32) (result i32) (call $one) (local.get 0)))
         (loop (br_if 0 (i32.load (local.get 0))))
         (block (block (br_table 0 1 (local.get 0))) (return (i32.const 0)))
         (if (if (result i32) (local.get 0) (then (i32.const 1)) (else (i32.load (i32.const 0))))
           (then unreachable))
         (struct.get $box 0 (if (result (ref $box)) (local.get 0)
           (then (struct.new $box (i32.const 1))) (else (struct.new $box (i32.const 2)))))",
    );
    let reported = out_of_budget(&text, &options);
    // Without a budget `prune` leaves no guard to hoist; a shape below covers that pass.
    for name in sealift::pass_names().filter(|&name| name != "hoist-guards") {
        assert!(reported.contains(name), "{name} is not among: {reported}");
    }
    assert_eq!(out_of_budget(&text, &Options::default()), "");
}

#[test]
fn many_guards_do_not_all_climb_a_deep_nest() {
    const DEPTH: usize = 300;
    let guard = |case| {
        format!(
            "(i32.eq (global.get $case) (i32.const {case}))
             if (@metadata.code.instr_freq (freq 0)) (drop (call $idle)) end "
        )
    };
    let again = "(br_if 0 (i32.lt_u (local.tee 1 (i32.add (local.get 1) (i32.const 1))) (i32.const 7))) end ";
    let body = format!(
        "(local i32) (global.set $case (local.get 0)) {} {} {} (local.get 1)",
        format!("{HOT} loop ").repeat(DEPTH),
        repeat(700, guard),
        again.repeat(DEPTH)
    );
    let items = "(global $case (mut i32) (i32.const 0)) (func $idle (result i32) (i32.const 0))";
    let text = module(items, &body);
    assert_eq!(out_of_budget(&text, &Options::default()), "hoist-guards.");
    assert_eq!(call(&text, &Options::default(), 650), [Value::I32(306)]);
}

#[test]
fn threading_adds_no_phi_for_each_value_and_each_edge() {
    const SIZE: usize = 500;
    let sets = repeat(SIZE, |it| format!("(local.set {} (i32.const {}))", it + 1, it + 1));
    let exits = repeat(SIZE, |it| format!("(br_if 1 (i32.load offset={it} (local.get 0)))"));
    let sum = repeat(SIZE, |it| format!("local.get {} i32.add ", it + 1));
    let body = format!(
        "(local {}) (if (local.get 0) (then {sets}))
         (block (if (local.get 1) (then {exits}) (else {exits}))) i32.const 0 {sum}",
        "i32 ".repeat(SIZE)
    );
    let text = module("", &body);
    assert_eq!(out_of_budget(&text, &Options::default()), "thread-jumps, thread-jumps.");
    assert_eq!(call(&text, &Options::default(), 1), [Value::I32(125_250)]);
}

#[test]
fn structs_stay_if_their_fields_need_a_phi_for_each_edge() {
    const SIZE: usize = 600;
    let news = repeat(SIZE, |it| format!("(local.set {} (struct.new $box (i32.const 1)))", it + 1));
    let cases = repeat(SIZE, |it| {
        format!(
            "end (struct.set $box 0 (local.get {}) (i32.const 5)) br {} ",
            it + 1,
            SIZE - it - 1
        )
    });
    let body = format!(
        "(local {}) {news} {} local.get 0 br_table {} {cases} end i32.const 0 {}",
        "(ref $box) ".repeat(SIZE),
        "block ".repeat(SIZE + 1),
        repeat(SIZE + 1, |it| format!("{it} ")),
        repeat(SIZE, |it| format!("(struct.get $box 0 (local.get {})) i32.add ", it + 1)),
    );
    let text = module("(type $box (struct (field (mut i32))))", &body);
    let mut options = Options::default();
    options.passes.dump_after("escape").unwrap();
    assert!(sealift::compile(text.as_str(), &options).unwrap().dumps.contains("NewStruct"));
}

#[test]
fn a_short_callee_with_a_long_table_is_not_copied_everywhere() {
    let callee = format!(
        "(func $pick (param i32) (result i32)
           (block (block (br_table {} (local.get 0))) (return (i32.const 1))) (i32.const 0))",
        "0 1 ".repeat(10_000)
    );
    let site = "(@metadata.code.instr_freq (always_opt)) call $pick ";
    let text = module(&callee, &format!("local.get 0 {}", site.repeat(101)));
    assert_eq!(out_of_budget(&text, &Options::default()), "inline.");
    assert_eq!(call(&text, &Options::default(), 0), [Value::I32(1)]);
}

/// Each square uses the one before twice, so following all uses would never end.
#[test]
fn the_vectorizer_looks_at_a_shared_steady_value_once() {
    let body = format!(
        "(local $at i32) (local $x i32)
         (loop
           (local.set $x (if (result i32) (local.get 0) (then (i32.const -1)) (else (i32.const 2))))
           {}
           (i32.store (local.get $at) (local.get $x))
           (br_if 0 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (i32.const 4000))))
         (i32.load (i32.const 400))",
        "(local.set $x (i32.mul (local.get $x) (local.get $x)))".repeat(60)
    );
    let mut options = Options::default();
    options.passes.dump_after("vectorize").unwrap();
    let text = module("", &body);
    assert!(sealift::compile(text.as_str(), &options).unwrap().dumps.contains("Store(u128"));
    assert_eq!(call(&text, &Options::default(), 1), [Value::I32(1)]);
}
