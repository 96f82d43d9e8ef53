//! Each verdict, for a function `$f` that calls for it.

use sealift::Options;
use sealift::explain::Explanation;

const PRELUDE: &str = r#"
  (import "host" "log" (func $log (param i32)))
  (memory 1)
  (type $unary (func (param i32) (result i32)))
  (table funcref (elem $double $negate $other_type))
  (func $double (type $unary) (i32.shl (local.get 0) (i32.const 1)))
  (func $negate (type $unary) (i32.sub (i32.const 0) (local.get 0)))
  (func $other_type)"#;

/// Checks the verdicts for a body with the parameters `$a`, `$b` and `$n`, and the local `$i`.
#[track_caller]
fn check(body: &str, expected: &[&str]) {
    let body = body
        .replace("(freq", "(@metadata.code.instr_freq (freq")
        .replace("(never_opt)", "(@metadata.code.instr_freq (never_opt))")
        .replace("(unlikely)", r#"(@metadata.code.branch_hint "\00")"#)
        .replace("(targets", "(@metadata.code.call_targets");
    let text = format!(
        r#"{PRELUDE} (func $f (export "f") (param $a i32) (param $b i32) (param $n i32)
             (local $i i32) {body})"#
    );
    let (module, functions) = (sealift::parse_module(text).unwrap(), ["f".to_owned()]);
    let summary =
        Explanation::new("", module, &functions, &Options::default()).unwrap().0.summary();
    for verdict in expected {
        let is_given = summary.lines().any(|line| line.trim_start().starts_with(verdict));
        assert!(is_given, "no {verdict:?} in:\n{summary}");
    }
}

/// A loop in which `$i` goes to `$n` in steps of four.
fn counted(body: &str) -> String {
    format!(
        "loop {body} (br_if 0 (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 4)))
           (local.get $n))) end"
    )
}

const A: &str = "(i32.add (local.get $a) (local.get $i))";
const B: &str = "(i32.add (local.get $b) (local.get $i))";

#[test]
fn calls() {
    check(
        "(call $log (call $double (local.get $a)))",
        &["inlined double: it adds about", "not inlined log: it is imported"],
    );
    check(
        "(local.get $a) (never_opt) call $double drop",
        &["not inlined double: it is hinted never_opt"],
    );
    check(
        &format!(
            "{} (call $f (local.get $a) (local.get $b) (local.get $n))",
            "(call $log (local.get $a))".repeat(10)
        ),
        &["not inlined f: it has"],
    );
}

#[test]
fn indirect_calls() {
    let call =
        |hint| format!("(local.get $a) (local.get $b) {hint} call_indirect (type $unary) drop");
    check(&call(""), &["not devirtualized: no hint names"]);
    check(
        &call("(targets (target $double 0.8) (target $negate 0.02) (target $other_type 0.1))"),
        &[
            "devirtualized double: it takes 80% of the calls, and is called directly after a test",
            "inlined double",
            "not devirtualized negate: too few",
            "not devirtualized other_type: it has the wrong type",
        ],
    );
    check(
        "(drop (call_indirect (type $unary) (local.get $a) (i32.const 1)))",
        &["devirtualized negate: it is the only possible target"],
    );
}

#[test]
fn loops() {
    let increment = format!("(i32.store {A} (i32.add (i32.load {B}) (i32.const 1)))");
    check(&counted(&increment), &["vectorized: it handles 4 elements at a time"]);
    check(
        &format!("(never_opt) {}", counted(&increment)),
        &["not vectorized: it is hinted never_opt", "not unrolled: it is hinted never_opt"],
    );
    check(
        &counted(&format!("(i32.store (i32.load {A}) (local.get $i))")),
        &["not vectorized: an address does not move by a fixed step", "unrolled: each round runs"],
    );
    for (body, reason) in [
        ("(call $log (local.get $i))".to_owned(), "it contains a call"),
        (counted(&increment), "it contains another loop"),
        (format!("(if (i32.load {B}) (then {increment}))"), "it stores only under a condition"),
        (format!("(i32.store8 {A} (local.get $i))"), "it skips elements"),
        (format!("(br_if 1 (i32.load {A}))"), "an exit depends on data"),
        (
            format!("(i32.store {A} (i32.div_u (i32.load {B}) (local.get $n)))"),
            "its Quotient has no vector form",
        ),
        (
            format!("(i32.store offset=4 {A} (i32.add (i32.load {A}) (i32.const 1)))"),
            "an iteration depends",
        ),
        (format!("(i32.store (i32.const 0) (i32.load {B}))"), "its accesses do not all walk"),
    ] {
        check(&counted(&body), &[&format!("not vectorized: {reason}")]);
    }
}

#[test]
fn branches() {
    let rare = |hint| format!("(local.get $a) (unlikely) if {hint} (local.get $i) call $log end");
    check(&rare(""), &["deferred: 1 side with 0.8% of its executions went out of line"]);
    check(
        "(if (local.get $a) (then (freq 0.001)) (i32.store (local.get $a) (local.get $b))))",
        &["deferred: this block went out of line"],
    );
    check(
        "(if (local.get $a) (then (call $log (local.get $a)) (freq 0.001)) i32.const 0 call $log))",
        &["deferred: this block went out of line"],
    );
    check(&rare("(never_opt)"), &["not deferred: it is hinted never_opt"]);
    check(&rare("(freq 0))"), &["not speculated: the function does too little in each call"]);
    check(
        &format!("(freq 1000)) {}", counted(&rare("(freq 0))"))),
        &[
            "speculated: a guard stands in",
            "hoisted: its guard is checked before the loop",
            "pruned: the profile never saw this block",
            "speculated: guards in this body: 1",
        ],
    );
    check(&format!("(if (local.get $a) (then {}))", rare("")), &["folded: no test is needed"]);
    check(&format!("return {}", rare("")), &["removed: it cannot run"]);
    check(
        "(block (block (br_table 0 1 2 (local.get $a))) (call $log (local.get $a))) (call $log (local.get $b))",
        &["peeled: it became 2 plain tests"],
    );
}
