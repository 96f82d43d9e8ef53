//! First calls.

use std::sync::Barrier;
use std::sync::atomic::{AtomicU8, Ordering};
use std::{mem, ptr, thread};

use sealift::{Engine, Function, Module, Options, RuntimeError, Store, TrapKind};

use crate::laziness::{drafting, without_compiling_ahead};
use crate::{lazy, start};

fn without_inlining(mut options: Options) -> Options {
    options.passes.disable("inline").unwrap();
    options
}

#[test]
fn an_invalid_function_is_refused_though_nothing_calls_it() {
    let error = Module::new(&Engine::new(lazy()), "(module (func (result i32) i64.const 0))");
    assert!(error.unwrap_err().to_string().contains("type mismatch"));
}

#[test]
fn a_first_call_keeps_its_arguments_in_registers_and_on_the_stack() {
    let params = " i64 f64 v128".repeat(10);
    let argument = |n| format!("(i64.const {n}) (f64.const {n}00) (v128.const i64x2 0 {n}0000)");
    let weigh = |n| {
        format!(
            "(i64.mul (i64.const 3)) (i64.add (local.get {}))
             (i64.add (i64.trunc_f64_s (local.get {}))) (i64.add (i64x2.extract_lane 1 (local.get {})))",
            3 * n,
            3 * n + 1,
            3 * n + 2
        )
    };
    let text = format!(
        r#"(module (func $sum (param {params}) (result i64) (i64.const 0) {})
             (func (export "run") (result i64) {} (call $sum)))"#,
        (0..10).map(weigh).collect::<String>(),
        (1..=10).map(argument).collect::<String>()
    );
    without_compiling_ahead(|| {
        let (mut store, instance) = start(&text, without_inlining(lazy()));
        let run = instance.get_typed_func::<(), i64>(&store, "run").unwrap();
        let expected = (1..=10).fold(0, |sum, n| sum * 3 + n * 10_101);
        assert_eq!([(); 2].map(|()| run.call(&mut store, ()).unwrap()), [expected; 2]);
    });
}

#[test]
fn a_first_call_on_a_full_stack_is_compiled_or_traps() {
    let text = r#"(module
      (func $last (result i32) (i32.const 7))
      (func $descend (export "descend") (param $depth i32) (result i32)
        (if (i32.eqz (local.get $depth)) (then (return (call $last))))
        (i32.xor (call $descend (i32.sub (local.get $depth) (i32.const 1))) (local.get $depth))))"#;
    without_compiling_ahead(|| {
        let (mut store, instance) = start(text, without_inlining(lazy()));
        let descend = instance.get_typed_func::<i32, i32>(&store, "descend").unwrap();
        // Coming from above, the first depth that works leaves next to no stack for the compiler.
        let (depth, result) = (0..600)
            .rev()
            .map(|thousands| thousands * 1000)
            .find_map(|depth| match descend.call(&mut store, depth) {
                Err(RuntimeError::Trap(trap)) if trap.kind == TrapKind::StackExhausted => None,
                other => Some((depth, other.unwrap())),
            })
            .unwrap();
        assert!((100_000..599_000).contains(&depth), "{depth}");
        assert_eq!(result, (1..=depth).fold(7, |sum, n| sum ^ n));
    });
}

#[test]
fn a_trap_names_its_frames_in_code_of_any_age() {
    let text = r#"(module (func $inner unreachable) (func $outer (export "outer") (call $inner)))"#;
    for options in [without_inlining(lazy()), drafting()] {
        let (mut store, instance) = start(text, options);
        let outer = instance.get_typed_func::<(), ()>(&store, "outer").unwrap();
        let Err(RuntimeError::Trap(trap)) = outer.call(&mut store, ()) else { panic!("no trap") };
        let names: Vec<_> = trap.backtrace.frames.iter().map(|it| it.name.as_deref()).collect();
        assert_eq!(names, [Some("inner"), Some("outer")]);
    }
}

#[test]
fn a_guard_knows_its_target_once_that_has_code() {
    let text = r#"(module (table (export "table") 1 funcref) (elem (i32.const 0) $seven)
      (func $seven (export "seven") (result i32) (i32.const 7))
      (func (export "run") (param $slot i32) (result i32)
        (local.get $slot)
        (@metadata.code.instr_freq (freq 100))
        (@metadata.code.call_targets (target $seven 1.0))
        call_indirect (result i32)))"#;
    for compiles_target_first in [false, true] {
        without_compiling_ahead(|| {
            let (mut store, instance) = start(text, lazy());
            let seven = instance.get_typed_func::<(), i32>(&store, "seven").unwrap();
            let run = instance.get_typed_func::<i32, i32>(&store, "run").unwrap();
            for calls_target in [compiles_target_first, true] {
                assert!(!calls_target || seven.call(&mut store, ()).unwrap() == 7);
                assert_eq!(run.call(&mut store, 0).unwrap(), 7);
                assert_eq!(store.deoptimizations(instance).unwrap(), 0);
            }
        });
    }
}

#[test]
fn a_first_call_ends_a_cancelled_guest_that_no_signal_has_found() {
    // The guest sets byte 0, and waits for byte 1.
    let text = r#"(module (import "" "" (func $block_signals)) (memory (export "memory") 1)
      (func $late)
      (func (export "run") (param $zero i32)
        (call $block_signals)
        (loop (i32.store8 (local.get $zero) (i32.const 1))
          (br_if 0 (i32.eqz (i32.load8_u (i32.const 1)))))
        (call $late)))"#;
    // SAFETY: all zeros is the empty set.
    let block_signals = || unsafe {
        let mut set = mem::zeroed();
        libc::sigaddset(&mut set, libc::SIGURG);
        libc::pthread_sigmask(libc::SIG_BLOCK, &set, ptr::null_mut());
    };
    without_compiling_ahead(|| {
        let module = Module::new(&Engine::new(without_inlining(lazy())), text).unwrap();
        let mut store = Store::new();
        let import = Function::wrap(&mut store, block_signals);
        let instance = store.instantiate(&module, &[import.into()]).unwrap();
        let run = instance.get_typed_func::<i32, ()>(&store, "run").unwrap();
        let (handle, memory) = (store.cancel_handle(), instance.get_memory(&store, "memory"));
        let bytes = memory.unwrap().data_mut(&mut store).unwrap().as_mut_ptr();
        // SAFETY: the memory outlives the scope below, in which only the guest uses it otherwise.
        let [is_waiting, may_go_on] = [0, 1].map(|at| unsafe { AtomicU8::from_ptr(bytes.add(at)) });
        let outcome = thread::scope(|scope| {
            scope.spawn(|| {
                while is_waiting.load(Ordering::SeqCst) == 0 {
                    thread::yield_now();
                }
                handle.cancel();
                may_go_on.store(1, Ordering::SeqCst);
            });
            run.call(&mut store, 0)
        });
        assert!(matches!(outcome, Err(RuntimeError::Trap(it)) if it.kind == TrapKind::Cancelled));
    });
}

/// `run(n)` adds up the numbers below `FUNCTIONS` twice, by direct and by indirect calls.
fn many_functions() -> String {
    let function = |n| {
        format!("(func $f{n} (param i32) (result i32) (i32.add (local.get 0) (i32.const {n})))")
    };
    let calls = |n| {
        format!("(call $f{n}) (call_indirect (type $t) (i32.sub (i32.const {n}) (local.get 0)))")
    };
    format!(
        r#"(module (type $t (func (param i32) (result i32))) (table funcref (elem {})) {}
             (func (export "run") (param i32) (result i32) (i32.const 0) {}))"#,
        (0..FUNCTIONS).map(|n| format!("$f{n} ")).collect::<String>(),
        (0..FUNCTIONS).map(function).collect::<String>(),
        (0..FUNCTIONS).map(calls).collect::<String>(),
    )
}

const FUNCTIONS: i32 = 200;

#[test]
fn threads_run_code_while_others_compile_and_patch_it() {
    const THREADS: usize = 8;
    for options in [without_inlining(lazy()), drafting()] {
        let module = Module::new(&Engine::new(options), many_functions()).unwrap();
        let barrier = Barrier::new(THREADS);
        let work = || {
            let mut store = Store::new();
            let instance = store.instantiate(&module, &[]).unwrap();
            let run = instance.get_typed_func::<i32, i32>(&store, "run").unwrap();
            barrier.wait();
            for _ in 0..2000 {
                assert_eq!(run.call(&mut store, 0).unwrap(), FUNCTIONS * (FUNCTIONS - 1));
            }
        };
        thread::scope(|scope| (0..THREADS).for_each(|_| _ = scope.spawn(work)));
    }
}
