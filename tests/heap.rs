//! The heap of GC objects, as a program and its host meet it.

use std::fs;
use std::num::NonZeroU32;
use std::process::Command;
use std::sync::{Arc, OnceLock};

use sealift::{
    AddressType, Extern, Function, FunctionType, HeapOptions, HeapType, Instance, Limits, Module,
    Options, RefType, Reference, RuntimeError, Store, Table, TableType, TrapKind, Value, ValueType,
};
use sealift_runtime::artifact::Shape;

const ANYREF: ValueType = ValueType::nullable(HeapType::Any);

/// Exports `through_host`, which holds two boxes while its import works on one of them.
const BOXES: &str = r#"(module
  (type $box (struct (field i32)))
  (type $bytes (array i8))
  (import "host" "f" (func $host (param anyref) (result (ref struct))))
  (func $box (export "box") (param i32) (result (ref $box)) (struct.new $box (local.get 0)))
  (func $open (export "open") (param (ref $box)) (result i32) (struct.get $box 0 (local.get 0)))
  (func (export "bytes") (param i32) (result anyref) (array.new_default $bytes (local.get 0)))
  (func (export "through_host") (result i32) (local $held (ref $box))
    (local.set $held (call $box (i32.const 100)))
    (i32.add
      (call $open (ref.cast (ref $box) (call $host (call $box (i32.const 20)))))
      (call $open (local.get $held)))))"#;

/// Keeps a list of `live` rings of two 1000-byte arrays, and replaces one of them `rounds` times.
const CHURN: &str = r#"(module
  (type $refs (array (mut anyref)))
  (func (export "churn") (param $live i32) (param $rounds i32)
    (local $list (ref $refs)) (local $ring (ref $refs))
    (local.set $list (array.new_default $refs (local.get $live)))
    (loop $next
      (local.set $ring (array.new_default $refs (i32.const 124)))
      (array.set $refs (local.get $ring) (i32.const 0) (array.new $refs (local.get $ring) (i32.const 124)))
      (array.set $refs (local.get $list) (i32.rem_u (local.get $rounds) (local.get $live)) (local.get $ring))
      (br_if $next (local.tee $rounds (i32.sub (local.get $rounds) (i32.const 1)))))))"#;

type Outcome = Result<Vec<Value>, RuntimeError>;

fn stressed_store() -> Store {
    Store::with_heap(HeapOptions { collects_always: true, ..HeapOptions::default() })
}

fn instantiate(store: &mut Store, text: &str, imports: &[Extern]) -> Instance {
    let module = sealift::compile(text, &Options::default()).unwrap().load().unwrap();
    store.instantiate(&module, imports).unwrap()
}

fn export(store: &Store, instance: Instance, name: &str) -> Function {
    store.export(instance, name).and_then(Extern::function).unwrap()
}

fn call(store: &mut Store, instance: Instance, name: &str, arguments: &[Value]) -> Outcome {
    store.call(export(store, instance, name), arguments)
}

/// An instance of [`BOXES`] whose import is `host`.
fn boxes(
    store: &mut Store,
    host: impl Fn(&mut sealift::Caller<'_>, Value) -> Value + Send + Sync + 'static,
) -> Instance {
    let result = ValueType::Ref(RefType { nullable: false, heap: HeapType::Struct });
    let ty = FunctionType { params: vec![ANYREF], results: vec![result] };
    let host = store.add_function(ty, move |caller, slots| {
        let result = host(caller, caller.value(ANYREF, slots[0])?);
        slots[0] = caller.slot(result)?;
        Ok(())
    });
    instantiate(store, BOXES, &[host.into()])
}

fn call_back(caller: &mut sealift::Caller<'_>, name: &str, argument: Value) -> Value {
    let function = caller.get_export(name).and_then(Extern::function).unwrap();
    caller.call(function, &[argument]).unwrap()[0]
}

fn is_exhausted(outcome: Outcome) -> bool {
    matches!(outcome, Err(RuntimeError::Trap(trap)) if trap.kind == TrapKind::HeapExhausted)
}

#[test]
fn a_handle_follows_its_object_until_it_is_released() {
    let mut store = stressed_store();
    let instance = boxes(&mut store, |_, value| value);
    let [first, second] =
        [1, 2].map(|number| call(&mut store, instance, "box", &[Value::I32(number)]).unwrap()[0]);
    store.collect_garbage();
    assert_eq!(call(&mut store, instance, "open", &[first]).unwrap(), [Value::I32(1)]);
    assert!(!store.is_same_object(first.object().unwrap(), second.object().unwrap()).unwrap());

    store.release(first.object().unwrap());
    call(&mut store, instance, "box", &[Value::I32(3)]).unwrap();
    let outcome = call(&mut store, instance, "open", &[first]);
    assert!(matches!(outcome, Err(RuntimeError::ReleasedObject)), "{outcome:?}");
    assert_eq!(call(&mut store, instance, "open", &[second]).unwrap(), [Value::I32(2)]);
}

#[test]
fn arguments_must_have_the_exact_type() {
    let mut store = Store::new();
    let instance = boxes(&mut store, |_, value| value);
    let array = call(&mut store, instance, "bytes", &[Value::I32(1)]).unwrap()[0];
    let others = [None, Some(Reference::I31(8)), Some(Reference::Host(8))].map(Value::AnyRef);
    for argument in others.into_iter().chain([array, Value::I64(8)]) {
        let outcome = call(&mut store, instance, "open", &[argument]);
        assert!(matches!(outcome, Err(RuntimeError::Arguments { .. })), "{argument:?}");
    }
}

#[test]
fn objects_survive_collections_within_a_host_function() {
    let (mut store, seen) = (stressed_store(), Arc::new(OnceLock::new()));
    let shared = Arc::clone(&seen);
    let instance = boxes(&mut store, move |caller, value| {
        call_back(caller, "bytes", Value::I32(50));
        let lent = value.object().unwrap();
        shared.set((lent, caller.keep(lent).unwrap())).unwrap();
        value
    });
    assert_eq!(call(&mut store, instance, "through_host", &[]).unwrap(), [Value::I32(120)]);
    let (lent, kept) = *seen.get().unwrap();
    assert!(matches!(store.object_type(lent), Err(RuntimeError::ReleasedObject)));
    assert_eq!(store.object_type(kept).unwrap(), HeapType::Struct);
}

#[test]
fn a_host_function_cannot_return_another_type() {
    let results: [fn(&mut sealift::Caller<'_>, Value) -> Value; 4] = [
        |_, _| Value::AnyRef(None),
        |_, _| Value::AnyRef(Some(Reference::I31(1))),
        |_, _| Value::I64(4096),
        |caller, _| call_back(caller, "bytes", Value::I32(4)),
    ];
    for result in results {
        let mut store = Store::new();
        let instance = boxes(&mut store, result);
        let outcome = call(&mut store, instance, "through_host", &[]);
        assert!(matches!(outcome, Err(RuntimeError::Host { .. })), "{outcome:?}");
    }
}

#[test]
fn the_host_cannot_make_a_table_that_must_not_hold_null() {
    let element = ValueType::Ref(RefType { nullable: false, heap: HeapType::Any });
    let limits = Limits { minimum: 1, maximum: None };
    let outcome = Table::new(
        &mut Store::new(),
        TableType { address: AddressType::I32, element, limits },
        Value::AnyRef(None),
    );
    assert!(matches!(outcome, Err(RuntimeError::ValueType { .. })));
}

#[test]
fn a_later_module_can_add_subtypes() {
    let mut store = stressed_store();
    let first = r#"(module
      (type $base (sub (struct (field i32))))
      (func (export "open") (param anyref) (result i32)
        (struct.get $base 0 (ref.cast (ref $base) (local.get 0)))))"#;
    let second = r#"(module
      (type $other (sub (struct (field i64))))
      (type $base (sub (struct (field i32))))
      (type $derived (sub $base (struct (field i32) (field anyref))))
      (import "first" "open" (func $open (param anyref) (result i32)))
      (func (export "derived") (result i32)
        (call $open (struct.new $derived (i32.const 7) (struct.new_default $other))))
      (func (export "other") (result i32) (call $open (struct.new_default $other))))"#;
    let first = instantiate(&mut store, first, &[]);
    let open = export(&store, first, "open").into();
    let second = instantiate(&mut store, second, &[open]);
    assert_eq!(call(&mut store, second, "derived", &[]).unwrap(), [Value::I32(7)]);
    let Err(RuntimeError::Trap(trap)) = call(&mut store, second, "other", &[]) else { panic!() };
    assert_eq!(trap.kind, TrapKind::CastFailure);
}

#[test]
fn references_survive_throws_out_of_frames_that_were_deoptimized() {
    let text = r#"(module
      (type $box (struct (field (mut i32))))
      (tag $error (param (ref $box) i32))
      (func $check (param $n i32) (result (ref $box)) (local $own (ref $box))
        (local.set $own (struct.new $box (local.get $n)))
        (if (i32.and (local.get $n) (i32.const 1))
          (then (throw $error (struct.new $box (i32.const 100)) (struct.get $box 0 (local.get $own)))))
        (struct.new $box (i32.const 0)))
      (func $relay (param $n i32) (result (ref $box))
        (block $caught (result exnref)
          (try_table (catch_all_ref $caught) (return (call $check (local.get $n))))
          unreachable)
        (drop (call $check (i32.const 0)))
        throw_ref)
      (func (export "run") (param $n i32) (result i32) (local $sum (ref $box)) (local $extra i32)
        (local.set $sum (struct.new_default $box))
        (loop $next
          (block $caught (result (ref $box) i32)
            (try_table (result (ref $box)) (catch $error $caught) (call $relay (local.get $n)))
            (i32.const 0))
          (local.set $extra)
          (struct.get $box 0)
          (i32.add (i32.add (local.get $extra) (struct.get $box 0 (local.get $sum))))
          (local.set $sum (struct.new $box))
          (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
        (struct.get $box 0 (local.get $sum))))"#;
    for (period, disabled) in
        (0..6).flat_map(|period| [None, Some("inline"), Some("escape")].map(|it| (period, it)))
    {
        let (mut store, mut options) = (stressed_store(), Options::default());
        options.passes.failing_guards = NonZeroU32::new(period);
        disabled.into_iter().for_each(|pass| options.passes.disable(pass).unwrap());
        let module = sealift::compile(text, &options).unwrap().load().unwrap();
        let instance = store.instantiate(&module, &[]).unwrap();
        assert_eq!(
            call(&mut store, instance, "run", &[Value::I32(10)]).unwrap(),
            [Value::I32(525)]
        );
        assert_eq!(store.deoptimizations(instance).unwrap() > 0, period > 0);
    }
}

/// Misspeculation can take any number for a reference. Here a false description of the code does.
#[test]
fn no_access_to_an_object_leaves_the_heap() {
    let text = r#"(module
      (type $words (array (mut i32))) (type $box (struct (field (mut i32))))
      (func (export "new") (result (ref $words) (ref $box))
        (array.new $words (i32.const 1) (i32.const 3)) (struct.new $box (i32.const 2)))
      (func (export "write") (param $words (ref $words)) (param $box (ref $box))
        (array.set $words (local.get $words) (i32.const 0) (struct.get $box 0 (local.get $box)))
        (array.copy $words $words
          (local.get $words) (i32.const 1) (local.get $words) (i32.const 0) (i32.const 1))
        (array.fill $words (local.get $words) (i32.const 2) (i32.const 10) (i32.const 1))
        (struct.set $box 0 (local.get $box) (i32.const 100)))
      (func (export "sum") (param $words (ref $words)) (param $box (ref $box)) (result i32)
        (array.get $words (local.get $words) (i32.const 1))
        (i32.add (array.get $words (local.get $words) (i32.const 2)))
        (i32.add (struct.get $box 0 (local.get $box)))))"#;
    let mut artifact = sealift::compile(text, &Options::default()).unwrap().artifact().clone();
    for ty in &mut artifact.info.types {
        if let Shape::Func(FunctionType { params, results }) = &mut ty.shape {
            let references = params.iter_mut().chain(results).filter(|ty| ty.is_defined());
            references.for_each(|ty| *ty = ValueType::I64);
        }
    }
    // SAFETY: nothing collects, and the numbers differ from references only in what is masked.
    let module = unsafe { Module::load(artifact) }.unwrap();
    let mut store = Store::new();
    let instance = store.instantiate(&module, &[]).unwrap();
    let real = call(&mut store, instance, "new", &[]).unwrap();
    let forged = Vec::from_iter(real.iter().map(|it| Value::I64(it.i64().unwrap() ^ 0x155 << 38)));
    call(&mut store, instance, "write", &forged).unwrap();
    for references in [real, forged] {
        assert_eq!(call(&mut store, instance, "sum", &references).unwrap(), [Value::I32(112)]);
    }
}

#[test]
fn a_module_without_types_reads_the_arrays_of_a_later_one() {
    let mut store = Store::new();
    let text = r#"(module (func (export "length") (param arrayref) (result i32)
      (array.len (local.get 0))))"#;
    let (early, late) = (instantiate(&mut store, text, &[]), boxes(&mut store, |_, value| value));
    let array = call(&mut store, late, "bytes", &[Value::I32(5)]).unwrap();
    assert_eq!(call(&mut store, early, "length", &array).unwrap(), [Value::I32(5)]);
}

#[test]
fn only_live_objects_count_toward_the_limit() {
    let mut store = Store::with_heap(HeapOptions { limit: 1 << 20, ..HeapOptions::default() });
    let instance = instantiate(&mut store, CHURN, &[]);
    let mut churn = |live| call(&mut store, instance, "churn", &[live, 20_000].map(Value::I32));
    assert!(is_exhausted(churn(600)));
    assert!(is_exhausted(churn(-1)));
    churn(400).unwrap();
}

#[test]
fn a_heap_that_is_all_but_full_traps_instead_of_thrashing() {
    let text = r#"(module (type $link (struct (field anyref)))
      (global $list (export "list") (mut anyref) (ref.null any))
      (global $last (export "last") (mut anyref) (ref.null any))
      (func (export "fill") (param $kept i32) (param $dropped i32)
        (loop $keep
          (global.set $list (struct.new $link (global.get $list)))
          (br_if $keep (local.tee $kept (i32.sub (local.get $kept) (i32.const 1)))))
        (loop $drop
          (global.set $last (struct.new $link (ref.null any)))
          (br_if $drop (local.tee $dropped (i32.sub (local.get $dropped) (i32.const 1)))))))"#;
    let fill = |kept| {
        let mut store = Store::with_heap(HeapOptions { limit: 1 << 20, ..HeapOptions::default() });
        let instance = instantiate(&mut store, text, &[]);
        call(&mut store, instance, "fill", &[kept, 100_000].map(Value::I32))
    };
    fill(60_000).unwrap();
    assert!(is_exhausted(fill(65_530)));
}

#[test]
fn a_lack_of_address_space_is_no_exhausted_heap() {
    let file = tempfile::Builder::new().suffix(".wat").tempfile().unwrap();
    fs::write(&file, CHURN).unwrap();
    let script = r#"ulimit -v 32000000; "$0" run --invoke churn "$1" 1 1"#;
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_sealift")]).arg(file.path());
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("the GC heap"), "{output:?}");
}

#[test]
fn a_constant_that_exceeds_the_limit_is_a_trap() {
    let text = "(module (type (array i64)) (global anyref (array.new_default 0 (i32.const -1))))";
    let module = sealift::compile(text, &Options::default()).unwrap().load().unwrap();
    assert!(is_exhausted(Store::new().instantiate(&module, &[]).map(|_| Vec::new())));
}

#[test]
fn the_command_line_sets_the_limit() {
    let file = tempfile::Builder::new().suffix(".wat").tempfile().unwrap();
    fs::write(&file, CHURN).unwrap();
    for (limit, status, message) in [
        ("4m", 0, ""),
        ("1MiB", 134, "GC heap exhausted"),
        ("33G", 2, "up to 32G"),
        ("1.5G", 2, "whole"),
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sealift"));
        command.args(["run", "--max-gc-heap", limit, "--invoke", "churn"]).arg(file.path());
        let output = command.args(["1000", "5000"]).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{limit}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{limit}");
    }
}

/// The other tests of this process use little memory.
#[test]
fn allocating_ten_gigabytes_with_ten_megabytes_live_takes_under_a_hundred() {
    let mut store = Store::new();
    let instance = instantiate(&mut store, CHURN, &[]);
    call(&mut store, instance, "churn", &[5000, 5_000_000].map(Value::I32)).unwrap();
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let kilobytes: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    println!("peak resident size: {kilobytes} kB");
    assert!(kilobytes < 100_000);
}
