//! What the host does to its process harms no call, and no guest gains by it.

use std::io::{self, Read, Write};
use std::time::Duration;
use std::{fs, mem, process, ptr};

use sealift::wasi::{self, Wasi};
use sealift::{Engine, Function, Linker, Module, Options, Store, StoreLimits, TrapKind};

use crate::{Guest, alone, in_child, load};

fn set_limit(resource: libc::__rlimit_resource_t, limit: u64) {
    let limit = libc::rlimit { rlim_cur: limit, rlim_max: limit };
    // SAFETY: the pointer is valid.
    assert_eq!(unsafe { libc::setrlimit(resource, &limit) }, 0);
}

/// A figure of `/proc/self/status`, in bytes.
fn status(name: &str) -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    line.trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10
}

#[test]
fn a_host_function_can_exit() {
    let child = in_child(|| {
        let mut store = Store::new();
        let exit = Function::wrap(&mut store, |status: i32| -> () { process::exit(status) });
        let module = load(r#"(module (func (export "exit") (import "" "") (param i32)))"#);
        Guest::within(store, &module, &[exit.into()]).get("exit", &[7]);
    });
    assert_eq!(child.status.code(), Some(7), "{child:?}");
}

#[test]
fn a_thread_that_blocks_all_signals_still_gets_traps() {
    alone(|| {
        // SAFETY: the set is valid.
        unsafe {
            let mut all = mem::zeroed();
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_BLOCK, &all, ptr::null_mut());
        }
        let mut guest = Guest::new(&load(
            r#"(module (memory 0) (func (export "stop") unreachable)
              (func (export "load") (result i32) (i32.load (i32.const 0))))"#,
        ));
        assert_eq!(guest.trap("stop", &[]), TrapKind::Unreachable);
        assert_eq!(guest.trap("load", &[]), TrapKind::MemoryOutOfBounds);
    });
}

#[test]
fn a_timeout_needs_no_room_in_the_queue_of_signals() {
    alone(|| {
        set_limit(libc::RLIMIT_SIGPENDING, 0);
        let mut guest = Guest::new(&load(r#"(module (func (export "spin") (loop (br 0))))"#));
        guest.store.set_timeout(Duration::from_millis(20));
        assert_eq!(guest.trap("spin", &[]), TrapKind::TimedOut);
    });
}

#[test]
fn data_is_copied_where_no_file_may_be_written() {
    alone(|| {
        let data = "d".repeat(100_000);
        let text = format!(r#"(module (memory (export "") 2) (data (i32.const 0) "{data}"))"#);
        let module = load(&text);
        set_limit(libc::RLIMIT_FSIZE, 0);
        (0..3).for_each(|_| assert!(Guest::new(&module).memory("").starts_with(data.as_bytes())));
    });
}

#[test]
fn a_growth_that_fails_halfway_opens_no_page() {
    const PAGE: usize = 64 << 10;
    alone(|| {
        let mut guest = Guest::new(&load(
            r#"(module (memory (export "") 1)
              (func (export "grow") (result i32) (memory.grow (i32.const 10_000)))
              (func (export "load") (param i32) (result i32) (i32.load (local.get 0))))"#,
        ));
        // The kernel changes one mapping after another, and this makes two of the closed part.
        let end = guest.memory("").as_mut_ptr_range().end;
        // SAFETY: the advice changes no contents.
        assert_eq!(unsafe { libc::madvise(end.cast(), PAGE, libc::MADV_DONTDUMP) }, 0);
        set_limit(libc::RLIMIT_DATA, status("VmData:") + (100 << 20));
        assert_eq!(guest.get("grow", &[]), -1);
        assert_eq!(guest.trap("load", &[PAGE as i32]), TrapKind::MemoryOutOfBounds);
    });
}

#[test]
fn a_large_stack_gives_its_pages_back() {
    alone(|| {
        let mut guest = Guest::new(&load(r#"(module (func $f (export "recurse") (call $f)))"#));
        guest.store.set_limits(StoreLimits { stack_bytes: 64 << 20, ..StoreLimits::default() });
        let before = status("RssAnon:");
        assert_eq!(guest.trap("recurse", &[]), TrapKind::StackExhausted);
        assert!(status("RssAnon:") < before + (16 << 20));
    });
}

#[test]
fn a_forked_child_can_drop_a_lazy_module() {
    alone(|| {
        let engine = Engine::new(Options { lazy: true, ..Options::default() });
        let module = Module::new(&engine, "(module)").unwrap();
        let place = module.code_address(0).cast_mut().cast();
        // The task that compiles ahead holds the module for a moment.
        rayon::broadcast(|_| ());
        let mut outcome = -1;
        // SAFETY: the other threads are idle, and the child touches only the page that it maps.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
                let page = libc::mmap(place, 1, libc::PROT_READ, flags, -1, 0);
                drop(module);
                libc::_exit(page.cast::<u8>().read_volatile().into());
            }
            libc::waitpid(child, &mut outcome, 0);
        }
        assert_eq!(outcome, 0);
    });
}

#[test]
fn a_forked_child_gets_other_random_bytes_than_its_parent() {
    alone(|| {
        let module = load(
            r#"(import "wasi_snapshot_preview1" "random_get" (func $get (param i32 i32) (result i32)))
               (memory (export "memory") 1)
               (func (export "draw") (result i64)
                 (drop (call $get (i32.const 0) (i32.const 8)))
                 (i64.load (i32.const 0)))"#,
        );
        let mut linker = Linker::new();
        wasi::add_to_linker(&mut linker, |wasi| wasi).unwrap();
        let mut store = Store::with_data(Wasi::new(&wasi::Config::default()).unwrap());
        let instance = linker.instantiate(&mut store, &module).unwrap();
        let draw = instance.get_typed_func::<(), u64>(&store, "draw").unwrap();
        let mut draw = || draw.call(&mut store, ()).unwrap().to_le_bytes();

        draw();
        let (mut reader, mut writer) = io::pipe().unwrap();
        // SAFETY: the other threads are idle.
        unsafe {
            if libc::fork() == 0 {
                libc::_exit(writer.write_all(&draw()).is_err().into());
            }
        }
        drop(writer);
        let mut childs = [0; 8];
        reader.read_exact(&mut childs).unwrap();
        assert_ne!(childs, draw());
    });
}
