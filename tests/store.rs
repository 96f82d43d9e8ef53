//! The store, as a Rust program that embeds Sealift meets it.

use std::os::unix::process::ExitStatusExt;
use std::panic::{self, AssertUnwindSafe};
use std::process::Command;
use std::{env, fs, thread};

use sealift::{
    AddressType, Extern, Function, FunctionType, Instance, Limits, Module, Options, RuntimeError,
    Store, Table, TableType, Trap, TrapKind, Value, ValueType,
};

/// Exports `run`, which calls its one import.
const CALLS_HOST: &str = r#"(module
  (import "host" "f" (func $f))
  (memory (export "memory") 1)
  (func $run (export "run") (call $f))
  (func (export "peek") (result i32) (i32.load8_u (i32.const 0)))
  (func (export "trap") unreachable))"#;

fn load(text: &str) -> Module {
    sealift::compile(text, &Options::default()).unwrap().load().unwrap()
}

fn export(store: &Store, instance: Instance, name: &str) -> Function {
    store.export(instance, name).and_then(Extern::function).unwrap()
}

fn with_host(
    body: impl Fn(&mut sealift::Caller<'_>) -> Result<(), sealift::HostError> + Send + Sync + 'static,
) -> (Store, Instance) {
    let mut store = Store::new();
    let host = store.add_function(FunctionType::default(), move |caller, _| body(caller));
    let instance = store.instantiate(&load(CALLS_HOST), &[host.into()]).unwrap();
    (store, instance)
}

fn call(store: &mut Store, instance: Instance, name: &str) -> Result<Vec<Value>, RuntimeError> {
    store.call(export(store, instance, name), &[])
}

fn trap_kind(error: &RuntimeError) -> Option<TrapKind> {
    match error {
        RuntimeError::Trap(Trap { kind, .. }) => Some(*kind),
        _ => None,
    }
}

#[test]
fn an_uncaught_exception_has_its_tag_and_backtrace() {
    let module = load(
        r#"(module (tag $error (export "error") (param i32))
          (func $fails (throw $error (i32.const 1)))
          (func $run (export "run") (call $fails)))"#,
    );
    let mut store = Store::new();
    let instance = store.instantiate(&module, &[]).unwrap();
    let error = call(&mut store, instance, "run").unwrap_err();
    assert!(error.to_string().starts_with("uncaught exception: (tag (param i32))\n    at fails"));
    let RuntimeError::UncaughtException { tag, backtrace, .. } = error else { panic!("{error}") };
    assert_eq!(Some(tag), store.export(instance, "error").and_then(Extern::tag));
    assert_eq!(backtrace.frames.len(), 2);
}

#[test]
fn caught_exceptions_are_freed() {
    let module = load(
        r#"(module (tag $error (param i64 i64))
          (func (export "run") (local $round i32)
            (loop $again
              (block $caught (result exnref)
                (try_table (catch_all_ref $caught) (throw $error (i64.const 1) (i64.const 2)))
                (unreachable))
              (drop)
              (local.set $round (i32.add (local.get $round) (i32.const 1)))
              (br_if $again (i32.lt_u (local.get $round) (i32.const 200_000))))))"#,
    );
    let mut store =
        Store::with_heap(sealift::HeapOptions { limit: 64 << 10, ..Default::default() });
    let instance = store.instantiate(&module, &[]).unwrap();
    assert_eq!(call(&mut store, instance, "run").unwrap(), []);
}

#[test]
fn a_host_function_writes_its_callers_memory() {
    let (mut store, instance) = with_host(|caller| {
        caller.memory().unwrap()[0] = 9;
        Ok(())
    });
    call(&mut store, instance, "run").unwrap();
    assert_eq!(call(&mut store, instance, "peek").unwrap(), [Value::I32(9)]);
}

#[test]
fn a_host_error_comes_back_with_a_backtrace() {
    let (mut store, instance) = with_host(|_| Err("no luck".into()));
    let message = call(&mut store, instance, "run").unwrap_err().to_string();
    assert!(message.starts_with("no luck\n    at run (offset 0x"), "{message}");
}

#[test]
fn a_host_panic_resumes_in_the_caller_and_the_store_lives_on() {
    let (mut store, instance) = with_host(|_| panic::panic_any(7_u8));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| call(&mut store, instance, "run")));
    assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&7_u8));
    let error = call(&mut store, instance, "trap").unwrap_err();
    assert_eq!(trap_kind(&error), Some(TrapKind::Unreachable));
}

#[test]
fn a_host_function_survives_a_trap_in_the_code_that_it_calls() {
    let (mut store, instance) = with_host(|caller| {
        let trap = caller.get_export("trap").and_then(Extern::function).unwrap();
        assert_eq!(trap_kind(&caller.call(trap, &[]).unwrap_err()), Some(TrapKind::Unreachable));
        Ok(())
    });
    assert_eq!(call(&mut store, instance, "run").unwrap(), []);
}

#[test]
fn endless_recursion_through_the_host_is_a_trap() {
    let (mut store, instance) = with_host(|caller| {
        let run = caller.get_export("run").and_then(Extern::function).unwrap();
        Ok(caller.call(run, &[]).map(drop)?)
    });
    let error = call(&mut store, instance, "run").unwrap_err();
    assert_eq!(trap_kind(&error), Some(TrapKind::StackExhausted));
}

#[test]
fn threads_with_small_stacks_recurse_deeply_and_trap() {
    let module = load(
        r#"(module (func $depth (export "depth") (param i32) (result i32)
             (if (result i32) (local.get 0)
               (then (i32.add (call $depth (i32.sub (local.get 0) (i32.const 1))) (i32.const 1)))
               (else (i32.const 0)))))"#,
    );
    let work = || {
        let mut store = Store::new();
        let instance = store.instantiate(&module, &[]).unwrap();
        let depth = export(&store, instance, "depth");
        for _ in 0..3 {
            let deep = [Value::I32(100_000)];
            assert_eq!(store.call(depth, &deep).unwrap(), deep);
            let error = store.call(depth, &[Value::I32(-1)]).unwrap_err();
            assert_eq!(trap_kind(&error), Some(TrapKind::StackExhausted));
        }
    };
    thread::scope(|scope| {
        for _ in 0..4 {
            thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, work).unwrap();
        }
    });
}

#[test]
fn an_instance_outlives_its_failed_instantiation() {
    let mut store = Store::new();
    let limits = Limits { minimum: 1, maximum: None };
    let ty = TableType { address: AddressType::I32, element: ValueType::FUNCREF, limits };
    let table = Table::new(&mut store, ty, Value::FuncRef(None)).unwrap();
    let failing = r#"(module (import "" "" (table 1 funcref)) (memory 1)
      (func $f (result i32) (i32.load8_u (i32.const 0)))
      (elem (i32.const 0) $f) (data (i32.const 0) "\05") (data (i32.const 65536) "x"))"#;
    let error = store.instantiate(&load(failing), &[table.into()]).unwrap_err();
    assert_eq!(trap_kind(&error), Some(TrapKind::MemoryOutOfBounds));

    let reader = r#"(module (import "" "" (table 1 funcref))
      (func (export "get") (result funcref) (table.get (i32.const 0))))"#;
    let instance = store.instantiate(&load(reader), &[table.into()]).unwrap();
    let results = call(&mut store, instance, "get").unwrap();
    let [Value::FuncRef(Some(function))] = results[..] else { panic!("{results:?}") };
    assert_eq!(store.call(function, &[]).unwrap(), [Value::I32(5)]);
}

#[test]
fn the_host_cannot_make_up_a_function_reference() {
    let mut store = Store::new();
    let ty = FunctionType { params: vec![], results: vec![ValueType::FUNCREF] };
    let host = store.add_function(ty, |_, slots| {
        slots[0] = 0x1000;
        Ok(())
    });
    let module = r#"(module (func (export "f") (import "" "") (result funcref)))"#;
    let instance = store.instantiate(&load(module), &[host.into()]).unwrap();
    let error = call(&mut store, instance, "f").unwrap_err();
    assert_eq!(error.to_string(), "a host function returned an invalid funcref");
}

#[test]
fn arguments_are_checked() {
    let (mut store, instance) = with_host(|_| Ok(()));
    let error = store.call(export(&store, instance, "run"), &[Value::I64(1)]).unwrap_err();
    assert_eq!(error.to_string(), "cannot call a (func) with arguments of types [i64]");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_process_holds_one_fixed_instance_at_a_time() {
    let options = Options { placement: sealift::Placement::Fixed, ..Options::default() };
    let fixed = sealift::compile("(module (memory 1))", &options).unwrap().load().unwrap();
    let mut first = Store::new();
    first.instantiate(&fixed, &[]).unwrap();
    let beside = first.instantiate(&load("(module)"), &[]);
    assert!(matches!(beside, Err(RuntimeError::FixedInstanceNotAlone)));
    assert!(matches!(Store::new().instantiate(&fixed, &[]), Err(RuntimeError::FixedAddressTaken)));
    drop(first);
    Store::new().instantiate(&fixed, &[]).unwrap();
}

#[test]
fn missing_cpu_features_are_named() {
    let mut artifact =
        sealift::compile("(module)", &Options::default()).unwrap().artifact().clone();
    artifact.info.cpu_features.push("time-travel".into());
    // SAFETY: requiring one more feature leaves the code as it was.
    let error = unsafe { Module::load(artifact) }.unwrap_err();
    assert!(error.to_string().ends_with("lacks: time-travel"), "{error}");
}

#[test]
fn dropping_a_store_frees_its_address_space() {
    let module = load("(module (memory 1) (memory 1))");
    // Without reuse, this many reservations would not fit into 47 bits.
    for _ in 0..10_000 {
        Store::new().instantiate(&module, &[]).unwrap();
    }
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    assert!(!maps.contains(" rwx"), "{maps}");
}

#[test]
fn a_fault_in_a_host_function_is_passed_on() {
    const IN_CHILD: &str = "SEALIFT_TEST_FAULT";
    const SIGSEGV: i32 = 11;
    if env::var_os(IN_CHILD).is_some() {
        let (mut store, instance) = with_host(|caller| {
            let guard = caller.memory().unwrap().as_ptr_range().end;
            // SAFETY: the read hits a guard page, which ends this process before it has a result.
            unsafe { guard.read_volatile() };
            Ok(())
        });
        return drop(call(&mut store, instance, "run"));
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", "a_fault_in_a_host_function_is_passed_on"]).env(IN_CHILD, "1");
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(child.current_dir(&folder).output().unwrap().status.signal(), Some(SIGSEGV));
}
