//! Calls from the host.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fs;

use sealift::{
    Engine, Error, Function, FunctionType, Linker, Module, Options, Store, TrapKind, Value,
    ValueType,
};

use crate::{Outcome, alone, call, frames, linked, message, trap_kind};

const ARITHMETIC: &str = r#"(module
  (func $divide (export "divide") (param i32 i32) (result i32)
    (i32.div_s (local.get 0) (local.get 1)))
  (func $invert (export "invert") (param i32) (result i32)
    (call $divide (i32.const 1) (local.get 0)))
  (func (export "reverse") (param i32 i64 f32 f64 v128) (result v128 f64 f32 i64 i32)
    local.get 4 local.get 3 local.get 2 local.get 1 local.get 0)
  (memory (export "memory") 0))"#;

#[test]
fn typed_calls_keep_every_bit() -> Outcome {
    let (mut store, instance) = alone(ARITHMETIC);
    let (single, double) = (0x7fa0_0001, 0xfff4_0000_0000_0001);
    let params =
        (u32::MAX, i64::MIN, f32::from_bits(single), f64::from_bits(double), u128::MAX - 1);
    let (a, b, c, d, e): (u128, f64, f32, u64, i32) =
        call(&mut store, instance, "reverse", params)?;
    assert_eq!((a, b.to_bits(), c.to_bits(), d, e), (u128::MAX - 1, double, single, 1 << 63, -1));
    Ok(())
}

#[test]
fn a_typed_function_is_checked_when_it_is_asked_for() {
    let (store, instance) = alone(ARITHMETIC);
    assert_eq!(
        message(instance.get_typed_func::<i64, i32>(&store, "invert")),
        "expected a (func (param i64) (result i32)), found a (func (param i32) (result i32))"
    );
    assert!(instance.get_typed_func::<i32, ()>(&store, "invert").is_err());
    assert!(instance.get_typed_func::<(i32, i32), i32>(&store, "invert").is_err());
    for name in ["missing", "memory"] {
        let expected = format!("the module exports no function called `{name}`");
        assert_eq!(message(instance.get_typed_func::<(), ()>(&store, name)), expected);
    }
}

#[test]
fn a_dynamic_call_is_checked_each_time() -> Outcome {
    let (mut store, instance) = alone(ARITHMETIC);
    let (divide, mut results) = (instance.get_func(&store, "divide").unwrap(), [Value::F32(0.0)]);
    divide.call(&mut store, &[7.into(), 2.into()], &mut results)?;
    assert_eq!(results[0].i32(), Some(3));

    let ty = "(func (param i32 i32) (result i32))";
    assert_eq!(
        message(divide.call(&mut store, &[7.into(), 2.0_f32.into()], &mut results)),
        format!("cannot call a {ty} with arguments of types [i32, f32]")
    );
    assert!(divide.call(&mut store, &[7.into()], &mut results).is_err());
    assert_eq!(
        message(divide.call(&mut store, &[7.into(), 2.into()], &mut [])),
        format!("cannot call a {ty} with room for 0 results")
    );
    Ok(())
}

#[test]
fn dynamic_calls_take_any_number_of_values() -> Outcome {
    for count in [0, 1, 16, 17, 32, 33, 200] {
        let types = vec![ValueType::I64; count];
        let ty = FunctionType::new(types.clone(), types);
        let mut linker = Linker::new();
        linker.func_new("", "", ty.clone(), |_, arguments, results| {
            results.copy_from_slice(arguments);
            results.reverse();
            Ok(())
        })?;
        let text = format!(r#"(module (import "" "" {ty}) (export "f" (func 0)))"#);
        let (mut store, instance) = linked(&linker, (), &text);
        let mut values: Vec<_> = (0..count as i64).map(Value::I64).collect();
        let results = store.call(instance.get_func(&store, "f").unwrap(), &values)?;
        values.reverse();
        assert_eq!(results, values);
    }
    Ok(())
}

#[test]
fn a_trap_has_a_backtrace_and_leaves_the_store_usable() -> Outcome {
    let (mut store, instance) = alone(ARITHMETIC);
    let invert = instance.get_typed_func::<i32, i32>(&store, "invert")?;
    let error = invert.call(&mut store, 0).unwrap_err();
    assert_eq!(trap_kind(&error), Some(TrapKind::DivideByZero));
    assert_eq!(frames(&error), ["divide", "invert"]);
    assert_eq!(invert.call(&mut store, -1)?, -1);
    Ok(())
}

#[test]
fn modules_come_from_text_binaries_and_files_lazily_or_not() -> Outcome {
    let (folder, binary) = (tempfile::tempdir()?, wat::parse_str(ARITHMETIC)?);
    let path = folder.path().join("arithmetic.wasm");
    fs::write(&path, &binary)?;
    for lazy in [false, true] {
        let engine = Engine::new(Options { lazy, ..Options::default() });
        for module in [
            Module::new(&engine, ARITHMETIC)?,
            Module::new(&engine, &binary)?,
            Module::from_file(&engine, &path)?,
        ] {
            let mut store = Store::new();
            let instance = store.instantiate(&module, &[])?;
            assert_eq!(call::<_, i32>(&mut store, instance, "divide", (9, 3))?, 3);
        }
        assert!(matches!(Module::new(&engine, &binary[..20]), Err(Error::Module { .. })));
        assert!(matches!(Module::new(&engine, "(modul)"), Err(Error::Text(_))));
        let missing = folder.path().join("missing.wasm");
        assert!(matches!(Module::from_file(&engine, missing), Err(Error::Read { .. })));
    }
    Ok(())
}

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: as above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn calls_do_not_allocate() -> Outcome {
    let mut store = Store::new();
    let typed = Function::wrap(&mut store, |number: i32| number + 1);
    let ty = typed.ty(&store)?.clone();
    let dynamic = Function::new(&mut store, ty, |_, arguments, results| {
        results.copy_from_slice(arguments);
        Ok(())
    });
    let module = crate::module(
        r#"(module (type (func (param i32) (result i32)))
          (import "" "" (func $a (type 0))) (import "" "" (func $b (type 0)))
          (func (export "f") (type 0) (call $a (call $b (local.get 0)))))"#,
    );
    let instance = store.instantiate(&module, &[typed.into(), dynamic.into()])?;
    let function = instance.get_typed_func::<i32, i32>(&store, "f")?;
    function.call(&mut store, 0)?;

    let (before, mut results) = (ALLOCATIONS.get(), [Value::I32(0)]);
    let two = function.call(&mut store, 1)?;
    function.function().call(&mut store, &[two.into()], &mut results)?;
    assert_eq!((ALLOCATIONS.get(), results), (before, [Value::I32(3)]));
    Ok(())
}
