//! Eight threads share modules whose functions are compiled on their first call.

use std::fmt::Write;
use std::sync::{Barrier, Mutex};
use std::thread;
use std::time::Duration;

use sealift::{CancelHandle, Engine, Module, Options, RuntimeError, Trap, TrapKind};

use crate::Guest;

const THREADS: usize = 8;
const FUNCTIONS: i32 = 24;

/// Function N adds N to a sum in the memory, and calls function N - 1. The first then returns the
/// sum, traps or spins, as the argument says.
fn chain() -> String {
    let mut text = format!(
        r#"(module (memory 1) (data (i32.const 8) "{}")
          (func $f0 (export "0") (param i32) (result i32)
            (block (block (block (br_table 0 1 2 (local.get 0)))
              (return (i32.load (i32.const 0))))
              (return (i32.load (i32.const 65536))))
            (loop (br 0)) (unreachable))"#,
        "d".repeat(20_000)
    );
    for number in 1..FUNCTIONS {
        write!(
            text,
            r#"(func $f{number} (export "{number}") (param i32) (result i32)
              (i32.store (i32.const 0) (i32.add (i32.load (i32.const 0)) (i32.const {number})))
              (i32.add (call $f{} (local.get 0)) (i32.const 1)))"#,
            number - 1
        )
        .unwrap();
    }
    text + ")"
}

/// One instance, which any thread that finds its handle in `victims` may cancel at any time.
fn live_once(module: &Module, victims: &Mutex<Vec<CancelHandle>>, random: &mut fastrand::Rng) {
    let (mut guest, mut sum) = (Guest::new(module), 0);
    let handle = guest.store.cancel_handle();
    if random.bool() {
        victims.lock().unwrap().push(handle.clone());
    }
    for ending in [0, 1, 0, 1, 0, 2] {
        let number = random.i32(0..FUNCTIONS);
        sum += number * (number + 1) / 2;
        if ending == 2 {
            handle.set_timeout(Duration::from_micros(random.u64(..500)));
        }
        match (ending, guest.call(&number.to_string(), &[ending])) {
            (0, Ok(result)) => assert_eq!(result, sum + number),
            (1, Err(RuntimeError::Trap(Trap { kind: TrapKind::MemoryOutOfBounds, backtrace }))) => {
                let functions = backtrace.frames.iter().map(|frame| frame.function as i32);
                assert!(functions.eq(0..=number), "{backtrace}");
            }
            (2, Err(RuntimeError::Trap(Trap { kind: TrapKind::TimedOut, .. }))) => {}
            (_, Err(RuntimeError::Trap(Trap { kind: TrapKind::Cancelled, .. }))) => {
                assert!(handle.is_cancelled())
            }
            (_, outcome) => panic!("{ending}: {outcome:?}"),
        }
        if random.u8(..8) == 0 {
            victims.lock().unwrap().drain(..).for_each(|victim| victim.cancel());
        }
    }
}

#[test]
fn first_calls_traps_and_cancellation_race_with_right_results() {
    let engine = Engine::new(Options { lazy: true, ..Options::default() });
    for round in 0..6 {
        let module = Module::new(&engine, chain()).unwrap();
        let (start, victims) = (Barrier::new(THREADS), Mutex::default());
        thread::scope(|scope| {
            for thread in 0..THREADS {
                let mut random = fastrand::Rng::with_seed((round * THREADS + thread) as u64);
                let (module, start, victims) = (&module, &start, &victims);
                scope.spawn(move || {
                    start.wait();
                    (0..25).for_each(|_| live_once(module, victims, &mut random));
                });
            }
        });
    }
}
