//! Drafts, and the ways out of them.

use std::time::{Duration, Instant};

use sealift::Store;
use sealift::profile::{Profile, Profiler};

use crate::laziness::{drafting, without_compiling_ahead};
use crate::start;

const CATCHING: &str = r#"(module (tag $oops (param i32 f64))
  (func $throw (param i32) (if (local.get 0) (then (throw $oops (local.get 0) (f64.const 0.5)))))
  (func (export "run") (param $value i32) (result i32) (local $kept i32)
    (local.set $kept (i32.mul (local.get $value) (i32.const 100)))
    (block $caught (result i32 f64)
      (try_table (catch $oops $caught) (call $throw (local.get $value)))
      (return (i32.const -1)))
    (i32.add (i32.trunc_f64_s (f64.mul (f64.const 2000))))
    (i32.add (local.get $kept))))"#;

#[test]
fn a_handler_runs_in_the_generic_body() {
    without_compiling_ahead(|| {
        let (mut store, instance) = start(CATCHING, drafting());
        let run = instance.get_typed_func::<i32, i32>(&store, "run").unwrap();
        assert_eq!(run.call(&mut store, 0).unwrap(), -1);
        assert_eq!(store.deoptimizations(instance).unwrap(), 0);
        assert_eq!(run.call(&mut store, 3).unwrap(), 1303);
        assert_eq!(store.deoptimizations(instance).unwrap(), 1);
    });
}

#[test]
fn a_draft_keeps_its_handlers_if_exits_would_store_too_much() {
    const LOCALS: i32 = 200;
    let text = format!(
        r#"(module (tag $oops) (func $throw (throw $oops))
             (func (export "run") (param i32) (result i32) (local {}) {} {} (i32.const 0) {}))"#,
        "i32 ".repeat(LOCALS as usize),
        (1..=LOCALS).map(|n| format!("(local.set {n} (local.get 0))")).collect::<String>(),
        "(block (try_table (catch_all 0) (call $throw)))".repeat(200),
        (1..=LOCALS).map(|n| format!("(i32.add (local.get {n}))")).collect::<String>(),
    );
    without_compiling_ahead(|| {
        let (mut store, instance) = start(&text, drafting());
        let run = instance.get_typed_func::<i32, i32>(&store, "run").unwrap();
        assert_eq!(run.call(&mut store, 3).unwrap(), 3 * LOCALS);
        assert_eq!(store.deoptimizations(instance).unwrap(), 0);
    });
}

#[test]
fn a_spare_thread_replaces_a_draft_that_has_been_called() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    pool.install(|| {
        let (mut store, instance) = start(CATCHING, drafting());
        let run = instance.get_typed_func::<i32, i32>(&store, "run").unwrap();
        let patience = Instant::now() + Duration::from_secs(300);
        loop {
            let before = store.deoptimizations(instance).unwrap();
            assert_eq!(run.call(&mut store, 3).unwrap(), 1303);
            if store.deoptimizations(instance).unwrap() == before {
                break;
            }
            assert!(Instant::now() < patience, "the draft is still in use");
        }
    });
}

#[test]
fn an_interpreter_leaves_its_draft_in_the_middle_of_a_long_call() {
    const CASES: i32 = 40;
    let labels: String = (0..CASES).map(|case| format!("{case} ")).collect();
    let handler = |case| {
        format!("end (local.set $sum (i32.add (local.get $sum) (i32.const {case}))) br $step ")
    };
    let text = format!(
        r#"(module (func (export "run") (param $n i32) (result i32) (local $sum i32)
             loop $next block $step {}
               (br_table {labels} (i32.rem_u (local.get $n) (i32.const {CASES}))) {}
             end (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))) end
             (local.get $sum)))"#,
        "block ".repeat(CASES as usize),
        (0..CASES).map(handler).collect::<String>()
    );
    without_compiling_ahead(|| {
        let (mut store, instance) = start(&text, drafting());
        let run = instance.get_typed_func::<i32, i32>(&store, "run").unwrap();
        for (turns, exits) in [(1000, 0), (10_000_000, 1)] {
            let expected: i32 = (1..=turns).map(|n| n % CASES).sum();
            assert_eq!(run.call(&mut store, turns).unwrap(), expected);
            assert_eq!(store.deoptimizations(instance).unwrap(), exits);
        }
    });
}

#[test]
fn the_frame_of_a_draft_does_not_limit_a_recursion() {
    // The single-pass allocator gives each value that outlives a call a stack slot of its own.
    let step = "(global.set $sum (i32.add (global.get $sum) (call $one)))";
    for (callee, steps) in [("$relay", 1000), ("$descend", 60)] {
        let text = format!(
            r#"(module (global $sum (mut i32) (i32.const 0)) (func $one (result i32) (i32.const 1))
                 (func $relay (param i32) (result i32) (return_call $descend (local.get 0)))
                 (func $descend (export "descend") (param $depth i32) (result i32)
                   (if (local.get $depth)
                     (then (drop (call {callee} (i32.sub (local.get $depth) (i32.const 1))))))
                   {} (global.get $sum)))"#,
            step.repeat(steps as usize)
        );
        without_compiling_ahead(|| {
            let (mut store, instance) = start(&text, drafting());
            let descend = instance.get_typed_func::<i32, i32>(&store, "descend").unwrap();
            assert_eq!(descend.call(&mut store, 49_999).unwrap(), 50_000 * steps);
        });
    }
}

#[test]
fn drafts_count_for_a_profile() {
    let module = sealift::parse_module(CATCHING).unwrap();
    let (profiler, mut store) = (Profiler::new(&module).unwrap(), Store::new());
    let mut profile = Profile::default();
    without_compiling_ahead(|| {
        let code = profiler.load(&drafting()).unwrap().module;
        let instance = store.instantiate(&code, &[]).unwrap();
        let run = instance.get_typed_func::<i32, i32>(&store, "run").unwrap();
        assert_eq!([0, 3].map(|value| run.call(&mut store, value).unwrap()), [-1, 1303]);
        profiler.collect(&store, instance, &mut profile).unwrap();
    });
    assert_eq!(profile.hints(&module).function(1).counts(0), Some(&[2][..]));
}
