//! Timeouts and cancellation. A guest that is not stopped makes its test hang.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::{Duration, Instant};

use sealift::{Caller, CancelHandle, Function, HostError, Linker, Module, Store, TrapKind, wasi};

use crate::{Guest, load, trap_kind};

const SOON: Duration = Duration::from_millis(20);

/// Each export but `answer` runs for ever, in a way of its own.
const ENDLESS: &str = r#"(module
  (import "" "" (func $host))
  (type $bytes (array (mut i8)))
  (type $wide (func (param i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64 i64)))
  (tag $error)
  (memory (export "memory") 1024)
  (table $table 1000 funcref)
  (global $kept (mut anyref) (ref.null any))
  (global $callee (mut (ref $wide)) (ref.func $wide))
  (func (export "answer") (result i32) (i32.const 42))
  (func $spin (export "spin") (i32.store8 (i32.const 0) (i32.const 1)) (loop (br 0)))
  (func (export "catch") (loop (block (try_table (catch_all 0) (call $spin))) (br 0)))
  (func $throws (throw $error))
  (func (export "throw") (loop (block (try_table (catch_all 0) (call $throws))) (br 0)))
  (func $tree (param i32)
    (if (local.get 0) (then
      (call $tree (i32.sub (local.get 0) (i32.const 1)))
      (i32.store (i32.const 8) (local.get 0))
      (call $tree (i32.sub (local.get 0) (i32.const 1))))))
  (func (export "recurse") (call $tree (i32.const 200)))
  (func $wide (type $wide) (return_call $narrow))
  (func $narrow (export "tail")
    (return_call_ref $wide
      (i64.const 0) (i64.const 1) (i64.const 2) (i64.const 3) (i64.const 4) (i64.const 5)
      (i64.const 6) (i64.const 7) (i64.const 8) (i64.const 9) (i64.const 10) (i64.const 11)
      (global.get $callee)))
  (func (export "host") (loop (call $host) (br 0)))
  (func (export "fill") (param i32)
    (loop (memory.fill (i32.const 0) (i32.const 1) (local.get 0)) (br 0)))
  (func (export "copy") (param i32)
    (loop (memory.copy (i32.const 1) (i32.const 0) (local.get 0)) (br 0)))
  (func (export "table") (loop (table.fill (i32.const 0) (ref.null func) (i32.const 1000)) (br 0)))
  (func (export "allocate") (param i32)
    (loop (global.set $kept (array.new $bytes (i32.const 1) (local.get 0))) (br 0))))"#;

fn guest_with(
    module: &Module,
    host: impl Fn(Caller<'_>) -> Result<(), HostError> + Send + Sync + 'static,
) -> (Guest, CancelHandle) {
    let mut store = Store::new();
    let host = Function::wrap(&mut store, host);
    let mut guest = Guest::within(store, module, &[host.into()]);
    let handle = guest.store.cancel_handle();
    (guest, handle)
}

fn guest(module: &Module) -> (Guest, CancelHandle) {
    guest_with(module, |_| Ok(()))
}

/// Whether the thread can sleep without being interrupted.
fn sleeps_undisturbed(duration: Duration) -> bool {
    let time = libc::timespec { tv_sec: 0, tv_nsec: duration.as_nanos() as _ };
    // SAFETY: the time is valid, and the remainder is optional.
    unsafe { libc::nanosleep(&time, std::ptr::null_mut()) == 0 }
}

#[test]
fn a_timeout_ends_every_kind_of_endless_code() {
    let module = load(ENDLESS);
    let plain =
        ["spin", "catch", "throw", "recurse", "tail", "host", "table"].map(|name| (name, None));
    let sized = ["fill", "copy", "allocate"]
        .map(|name| [300, 400_000, 60 << 20].map(|size| (name, Some(size))));
    for (name, argument) in plain.iter().chain(sized.as_flattened()) {
        let (mut guest, _) = guest(&module);
        let start = Instant::now();
        guest.store.set_timeout(SOON);
        assert_eq!(guest.trap(name, argument.as_slice()), TrapKind::TimedOut, "{name}");
        assert!(start.elapsed() >= SOON);
        guest.store.collect_garbage();
    }
}

#[test]
fn a_signal_may_land_in_any_prologue_or_epilogue() {
    let module = load(ENDLESS);
    for name in ["recurse", "tail", "host", "throw"].repeat(150) {
        let (mut guest, handle) = guest(&module);
        handle.set_timeout(Duration::from_micros(200));
        assert_eq!(guest.trap(name, &[]), TrapKind::TimedOut);
    }
}

#[test]
fn a_cancelled_store_tells_where_it_was_and_refuses_to_go_on() {
    let module = load(
        r#"(module (import "" "" (func $host)) (memory (export "memory") 1)
          (func (export "answer") (result i32) (i32.const 42))
          (func $spin (export "spin") (call $host) (i32.store8 (i32.const 0) (i32.const 1)) (loop (br 0))))"#,
    );
    let started = Arc::new(Barrier::new(2));
    let for_host = Arc::clone(&started);
    let (mut guest, handle) = guest_with(&module, move |_| {
        for_host.wait();
        Ok(())
    });
    let error = thread::scope(|scope| {
        scope.spawn(|| {
            started.wait();
            thread::sleep(SOON);
            handle.cancel();
        });
        guest.call("spin", &[]).unwrap_err()
    });
    assert!(error.to_string().starts_with("wasm trap: cancelled\n    at spin"), "{error}");
    assert!(handle.is_cancelled());

    handle.set_timeout(Duration::ZERO);
    assert_eq!(guest.trap("answer", &[]), TrapKind::Cancelled);
    let error = guest.store.instantiate(&load("(module)"), &[]).unwrap_err();
    assert_eq!(trap_kind(&error), TrapKind::Cancelled);
    assert_eq!(guest.memory("memory")[1], 0);
    drop(guest);
    handle.cancel();
}

#[test]
fn a_deadline_can_be_moved_or_removed_and_holds_between_calls() {
    let (mut guest, handle) = guest(&load(ENDLESS));
    for later in [None, Some(Instant::now() + Duration::from_secs(3600))] {
        handle.set_timeout(Duration::from_secs(600));
        handle.set_deadline(later);
        assert_eq!(guest.get("answer", &[]), 42);
    }
    handle.set_timeout(Duration::MAX);
    handle.set_timeout(SOON);
    while !handle.is_cancelled() {
        assert!(sleeps_undisturbed(SOON));
    }
    assert_eq!(guest.trap("answer", &[]), TrapKind::TimedOut);
}

#[test]
fn a_start_function_can_time_out() {
    let (module, mut store) = (load("(module (start 0) (func (loop (br 0))))"), Store::new());
    store.set_timeout(SOON);
    assert_eq!(trap_kind(&store.instantiate(&module, &[]).unwrap_err()), TrapKind::TimedOut);
}

#[test]
fn large_copies_and_fills_are_right_when_done_in_steps() {
    let mut guest = Guest::new(&load(
        r#"(module (memory (export "memory") 50) (type $longs (array (mut i64)))
          (func (export "copy") (param i32 i32 i32) (memory.copy (local.get 0) (local.get 1) (local.get 2)))
          (func (export "fill") (param i32 i32 i32) (memory.fill (local.get 0) (local.get 1) (local.get 2)))
          (func (export "last") (param i32) (result i32)
            (i64.eq (i64.const 0x0102030405060708)
              (array.get $longs (array.new $longs (i64.const 0x0102030405060708) (local.get 0))
                (i32.sub (local.get 0) (i32.const 1))))))"#,
    ));
    guest.store.cancel_handle();
    fastrand::Rng::with_seed(1).fill(guest.memory("memory"));
    let (mut expected, length) = (guest.memory("memory").to_vec(), 2_000_001);
    for (to, from) in [(7, 1000), (1000, 7), (1_100_000, 3)] {
        guest.get("copy", &[to, from, length].map(|it| it as i32));
        expected.copy_within(from..from + length, to);
        assert!(guest.memory("memory") == expected);
    }
    guest.get("fill", &[5, 0x1ab, length as i32]);
    expected[5..][..length].fill(0xab);
    assert!(guest.memory("memory") == expected);
    assert_eq!(guest.get("last", &[300_001]), 1);
}

#[test]
fn a_host_function_is_interrupted_but_runs_to_its_end() {
    let (reader, _writer) = io::pipe().unwrap();
    let (started, ended) = (Arc::new(Barrier::new(2)), Arc::new(AtomicBool::new(false)));
    let for_host = (Arc::clone(&started), Arc::clone(&ended));
    let (mut guest, handle) = guest_with(&load(ENDLESS), move |_| {
        for_host.0.wait();
        assert_eq!((&reader).read(&mut [0]).unwrap_err().kind(), io::ErrorKind::Interrupted);
        thread::sleep(SOON);
        assert!(!for_host.1.swap(true, Ordering::Relaxed), "the guest went on");
        Ok(())
    });
    thread::scope(|scope| {
        scope.spawn(|| (started.wait(), handle.cancel()));
        assert_eq!(guest.trap("host", &[]), TrapKind::Cancelled);
    });
    assert!(ended.load(Ordering::Relaxed));
}

#[test]
fn a_host_function_cannot_keep_its_cancelled_caller_going() {
    let (mut guest, handle) = guest_with(&load(ENDLESS), |mut caller| {
        for name in ["spin", "answer"] {
            let function = caller.get_export(name).unwrap().function().unwrap();
            assert_eq!(trap_kind(&caller.call(function, &[]).unwrap_err()), TrapKind::TimedOut);
        }
        Ok(())
    });
    handle.set_timeout(SOON);
    assert_eq!(guest.trap("host", &[]), TrapKind::TimedOut);
}

#[test]
fn an_inner_stores_timeout_leaves_the_outer_running() {
    let module = load(ENDLESS);
    let inner = module.clone();
    let (mut outer, handle) = guest_with(&module, move |_| {
        let (mut inner, handle) = guest(&inner);
        handle.set_timeout(SOON);
        assert_eq!(inner.trap("spin", &[]), TrapKind::TimedOut);
        assert!(sleeps_undisturbed(SOON));
        Err("done".into())
    });
    assert!(outer.call("host", &[]).unwrap_err().to_string().starts_with("done"));
    assert_eq!((handle.is_cancelled(), outer.get("answer", &[])), (false, 42));
}

#[test]
fn an_outer_stores_cancellation_lets_the_inner_call_finish() {
    let calls_once = load(
        r#"(module (import "" "" (func)) (func (export "f") (result i32) (call 0) (i32.const 7)))"#,
    );
    let mut store = Store::new();
    let (handle, has_finished) = (store.cancel_handle(), Arc::new(AtomicBool::new(false)));
    let finished = Arc::clone(&has_finished);
    let host = Function::wrap(&mut store, move || {
        let (handle, mut store) = (handle.clone(), Store::new());
        let host = Function::wrap(&mut store, move || {
            handle.cancel();
            assert!(sleeps_undisturbed(SOON));
        });
        let result = Guest::within(store, &calls_once, &[host.into()]).get("f", &[]);
        finished.store(result == 7, Ordering::Relaxed);
    });
    let mut outer = Guest::within(store, &load(ENDLESS), &[host.into()]);
    assert_eq!(outer.trap("host", &[]), TrapKind::Cancelled);
    assert!(has_finished.load(Ordering::Relaxed));
}

#[test]
fn no_signal_outlives_its_call() {
    let (module, mut random) = (load(ENDLESS), fastrand::Rng::with_seed(1));
    for _ in 0..500 {
        let (mut guest, handle) = guest(&module);
        handle.set_timeout(Duration::from_micros(random.u64(..300)));
        while guest.call("answer", &[]).is_ok() {}
        assert!(sleeps_undisturbed(Duration::from_micros(1200)));
    }
}

#[test]
fn a_thread_that_blocks_signals_or_takes_over_a_store_is_reached() {
    let (mut guest, handle) = guest(&load(ENDLESS));
    assert_eq!(guest.get("answer", &[]), 42);
    let runner = thread::spawn(move || {
        // SAFETY: all zeros is the empty set.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::sigaddset(&mut set, libc::SIGURG);
            libc::pthread_sigmask(libc::SIG_BLOCK, &set, std::ptr::null_mut());
        }
        handle.set_timeout(SOON);
        guest.trap("spin", &[])
    });
    assert_eq!(runner.join().unwrap(), TrapKind::TimedOut);
}

#[test]
fn a_host_function_is_interrupted_again_after_a_call_into_another_store() {
    let calls_once = load(r#"(module (import "" "" (func)) (func (export "f") (call 0)))"#);
    let (mut store, (reader, _writer)) = (Store::new(), io::pipe().unwrap());
    let handle = store.cancel_handle();
    let host = Function::wrap(&mut store, move || {
        let (handle, mut store) = (handle.clone(), Store::new());
        let cancel = Function::wrap(&mut store, move || handle.cancel());
        Guest::within(store, &calls_once, &[cancel.into()]).get("f", &[]);
        assert_eq!((&reader).read(&mut [0]).unwrap_err().kind(), io::ErrorKind::Interrupted);
    });
    let mut outer = Guest::within(store, &load(ENDLESS), &[host.into()]);
    assert_eq!(outer.trap("host", &[]), TrapKind::Cancelled);
    assert_eq!(trap_kind(&outer.store.call(host, &[]).unwrap_err()), TrapKind::Cancelled);
}

#[test]
fn a_large_request_for_random_bytes_is_left_unfinished() {
    let module = load(
        r#"(module
          (import "wasi_snapshot_preview1" "random_get" (func $random (param i32 i32) (result i32)))
          (memory (export "memory") 32768)
          (func (export "fill") (drop (call $random (i32.const 0) (i32.const 0x80000000)))))"#,
    );
    let mut linker = Linker::new();
    wasi::add_to_linker(&mut linker, |wasi| wasi).unwrap();
    let mut store = Store::with_data(wasi::Wasi::new(&wasi::Config::default()).unwrap());
    let instance = linker.instantiate(&mut store, &module).unwrap();
    let fill = instance.get_func(&store, "fill").unwrap();
    store.set_timeout(SOON);
    assert_eq!(trap_kind(&store.call(fill, &[]).unwrap_err()), TrapKind::TimedOut);
    let memory = instance.get_memory(&store, "memory").unwrap();
    assert!(memory.data(&store).unwrap().ends_with(&[0; 32]));
}
