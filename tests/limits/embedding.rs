//! A host whose process reaches its limits gets errors, and can go on.

use std::process::Command;
use std::time::Duration;
use std::{env, thread};

use rustix::process::{Resource, Rlimit, geteuid, getrlimit, setrlimit};
use sealift::{Engine, Module, Options, RuntimeError, Store};

use crate::common::Finished;

/// Limits hold for a whole process, so this runs the calling test again in one of its own.
fn in_own_process(test: impl FnOnce()) {
    const MARK: &str = "SEALIFT_TEST_IS_ALONE";
    if env::var_os(MARK).is_some() {
        return test();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap()]);
    Finished::run(command.env(MARK, "1").env("RAYON_NUM_THREADS", "2")).assert_prints("1 passed");
}

fn with_limit<T>(resource: Resource, limit: u64, work: impl FnOnce() -> T) -> T {
    let usual = getrlimit(resource);
    setrlimit(resource, Rlimit { current: Some(limit), ..usual }).unwrap();
    let result = work();
    setrlimit(resource, usual).unwrap();
    result
}

fn without_threads<T>(work: impl FnOnce() -> T) -> T {
    const NOBODY: u32 = 65534;
    if geteuid().is_root() {
        // SAFETY: `setuid` has no preconditions. The limit would not bind root.
        assert_eq!(unsafe { libc::setuid(NOBODY) }, 0);
    }
    with_limit(Resource::Nproc, 0, work)
}

fn module(text: &str) -> Module {
    Module::new(&Engine::default(), text).unwrap()
}

fn instantiate(module: &Module) -> Result<(), RuntimeError> {
    Store::new().instantiate(module, &[]).map(drop)
}

#[track_caller]
fn assert_fails(result: Result<impl Sized, impl ToString>, part: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(part), "{message}");
}

#[test]
fn compiling_without_threads_is_an_error() {
    in_own_process(|| {
        for _ in 0..2 {
            let result = without_threads(|| Module::new(&Engine::default(), "(func)"));
            assert_fails(result, "cannot start the compiler's threads");
        }
    });
}

#[test]
fn no_guest_runs_while_nothing_can_keep_its_timeout() {
    in_own_process(|| {
        let (module, mut store) = (module(r#"(func (export "f") (loop br 0))"#), Store::new());
        let instance = store.instantiate(&module, &[]).unwrap();
        let endless = instance.get_func(&store, "f").unwrap();
        without_threads(|| {
            store.set_timeout(Duration::from_secs(3600));
            assert_fails(store.call(endless, &[]), "a thread to keep timeouts");
        });
        store.set_timeout(Duration::from_millis(10));
        assert_fails(store.call(endless, &[]), "timed out");
    });
}

#[test]
fn memory_and_address_space_run_out() {
    in_own_process(|| {
        let lazy = Engine::new(Options { lazy: true, ..Options::default() });
        for (text, resource, limit, part) in [
            ("(table 10000000 externref)", Resource::Data, 64 << 20, "cannot allocate a table"),
            ("(memory 2000)", Resource::Data, 64 << 20, "cannot allocate"),
            ("(memory 1)", Resource::As, 2 << 30, "`ulimit -v`"),
            ("(type (struct)) (global anyref (struct.new 0))", Resource::As, 2 << 30, "GC heap"),
        ] {
            let module = module(text);
            assert_fails(with_limit(resource, limit, || instantiate(&module)), part);
            instantiate(&module).unwrap();
        }
        let result = with_limit(Resource::As, 2 << 30, || Module::new(&lazy, "(func)"));
        assert_fails(result, "`ulimit -v`");
    });
}

#[test]
fn instances_need_no_files() {
    in_own_process(|| {
        let text =
            format!(r#"(memory (export "m") 1) (data (i32.const 0) "{}")"#, "x".repeat(60_000));
        for resource in [Resource::Fsize, Resource::Nofile] {
            let module = module(&text);
            // From the second instance on, the data would come from a file in memory.
            for mut store in [Store::new(), Store::new(), Store::new()] {
                let instance = with_limit(resource, 0, || store.instantiate(&module, &[])).unwrap();
                let memory = instance.get_memory(&store, "m").unwrap();
                assert_eq!(&memory.data(&store).unwrap()[59_999..60_001], b"x\0");
            }
        }
    });
}
