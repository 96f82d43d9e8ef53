//! Faults and signals that are not Sealift's reach whoever would have got them without it.

use std::ffi::c_int;
use std::hint::black_box;
use std::os::unix::process::ExitStatusExt;
use std::os::unix::thread::JoinHandleExt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{mem, ptr, thread};

use sealift::wasi::{self, Wasi};
use sealift::{Function, Linker, Store, TrapKind};

use crate::{Guest, alone, in_child, load};

static HANDLED: AtomicUsize = AtomicUsize::new(0);

extern "C" fn count(_: c_int) {
    HANDLED.fetch_add(1, Ordering::Relaxed);
}

fn install(signal: c_int, handler: usize, flags: c_int) {
    // SAFETY: each handler here is safe to run at any time, and has the type that its flags say.
    unsafe {
        let action = libc::sigaction { sa_sigaction: handler, sa_flags: flags, ..mem::zeroed() };
        assert_eq!(libc::sigaction(signal, &action, ptr::null_mut()), 0);
    }
}

fn raise(signal: c_int) {
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(signal) };
}

/// Faults at the address 8.
fn crash() {
    // SAFETY: nothing is mapped there, so the read never has a result.
    unsafe { black_box(ptr::without_provenance::<u8>(8)).read_volatile() };
}

/// Traps and times out, which needs all of Sealift's handlers. In between, a guest calls `host`.
fn use_sealift(host: fn()) {
    let module = load(
        r#"(module (import "" "" (func)) (memory 1)
          (func (export "host") (call 0))
          (func (export "load") (drop (i32.load (i32.const -1))))
          (func $recurse (export "recurse") (call $recurse))
          (func (export "spin") (loop (br 0))))"#,
    );
    let mut store = Store::new();
    let host = Function::wrap(&mut store, host);
    let mut guest = Guest::within(store, &module, &[host.into()]);
    let handle = guest.store.cancel_handle();
    guest.get("host", &[]);
    assert_eq!(guest.trap("load", &[]), TrapKind::MemoryOutOfBounds);
    assert_eq!(guest.trap("recurse", &[]), TrapKind::StackExhausted);
    handle.set_timeout(Duration::from_millis(5));
    assert_eq!(guest.trap("spin", &[]), TrapKind::TimedOut);
}

#[test]
fn the_hosts_signals_neither_end_nor_prolong_a_guests_sleep() {
    alone(|| {
        let module = load(
            r#"(func (export "poll") (import "wasi_snapshot_preview1" "poll_oneoff")
                 (param i32 i32 i32 i32) (result i32))
               (memory (export "memory") 1)
               ;; A subscription to 34 ms of the monotonic clock.
               (data (i32.const 16) "\01") (data (i32.const 24) "\00\00\00\02")"#,
        );
        let mut linker = Linker::new();
        wasi::add_to_linker(&mut linker, |wasi| wasi).unwrap();
        let mut store = Store::with_data(Wasi::new(&wasi::Config::default()).unwrap());
        let instance = linker.instantiate(&mut store, &module).unwrap();
        let poll = instance.get_typed_func::<(u32, u32, u32, u32), u32>(&store, "poll").unwrap();

        install(libc::SIGUSR1, count as *const () as usize, libc::SA_RESTART);
        let sleeper = thread::spawn(move || poll.call(&mut store, (0, 64, 1, 128)).unwrap());
        while !sleeper.is_finished() {
            // SAFETY: the thread has not been joined.
            unsafe { libc::pthread_kill(sleeper.as_pthread_t(), libc::SIGUSR1) };
            thread::sleep(Duration::from_millis(1));
        }
        assert_eq!(sleeper.join().unwrap(), 0);
    });
}

#[test]
fn an_earlier_handler_gets_the_hosts_fault_with_its_address() {
    unsafe extern "C" fn exit_with_address(_: c_int, info: *mut libc::siginfo_t, _: *mut ()) {
        // SAFETY: the kernel describes the fault.
        unsafe { libc::_exit(40 + (*info).si_addr() as c_int) }
    }
    let child = in_child(|| {
        install(libc::SIGSEGV, exit_with_address as *const () as usize, libc::SA_SIGINFO);
        use_sealift(|| ());
        use_sealift(crash);
    });
    assert_eq!(child.status.code(), Some(48), "{child:?}");
}

#[test]
fn earlier_handlers_get_sent_signals_and_none_of_sealifts() {
    const SIGNALS: [c_int; 5] =
        [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGURG];
    alone(|| {
        SIGNALS.into_iter().for_each(|signal| install(signal, count as *const () as usize, 0));
        use_sealift(|| SIGNALS.into_iter().for_each(raise));
        SIGNALS.into_iter().for_each(raise);
        assert_eq!(HANDLED.load(Ordering::Relaxed), 2 * SIGNALS.len());
    });
}

#[test]
fn an_ignored_signal_stays_ignored() {
    alone(|| {
        install(libc::SIGFPE, libc::SIG_IGN, 0);
        use_sealift(|| [libc::SIGFPE, libc::SIGURG].into_iter().for_each(raise));
    });
}

#[test]
fn a_fault_of_the_host_still_kills() {
    let child = in_child(|| {
        install(libc::SIGSEGV, libc::SIG_DFL, 0);
        use_sealift(|| ());
        crash();
    });
    assert_eq!(child.status.signal(), Some(libc::SIGSEGV), "{child:?}");
}

#[test]
fn a_handler_for_one_time_is_followed_by_the_default() {
    let child = in_child(|| {
        install(libc::SIGSEGV, count as *const () as usize, libc::SA_RESETHAND);
        use_sealift(crash);
    });
    assert_eq!(child.status.signal(), Some(libc::SIGSEGV), "{child:?}");
}

#[test]
fn rust_still_reports_its_own_stack_overflow() {
    fn descend(depth: u64) -> u64 {
        if black_box(true) { black_box(descend(depth + 1)) } else { depth }
    }
    let child = in_child(|| {
        use_sealift(|| ());
        descend(0);
    });
    assert_eq!(child.status.signal(), Some(libc::SIGABRT), "{child:?}");
    assert!(String::from_utf8_lossy(&child.stderr).contains("has overflowed its stack"));
}

#[test]
fn a_threads_alternate_stack_stays_if_it_is_large_enough() {
    for (size, stays) in [(32 << 10, true), (libc::MINSIGSTKSZ + 10_000, false)] {
        let check = move || {
            let ss_sp = vec![0_u8; size].leak().as_mut_ptr().cast();
            let mut stack = libc::stack_t { ss_sp, ss_flags: 0, ss_size: size };
            // SAFETY: the stack is never freed.
            assert_eq!(unsafe { libc::sigaltstack(&stack, ptr::null_mut()) }, 0);
            use_sealift(|| ());
            // SAFETY: this only reads the thread's setting.
            unsafe { libc::sigaltstack(ptr::null(), &mut stack) };
            assert_eq!(stack.ss_sp == ss_sp, stays);
        };
        thread::spawn(check).join().unwrap();
    }
}
