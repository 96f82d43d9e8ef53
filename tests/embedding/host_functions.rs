//! Calls to the host, and back.

use std::panic::{self, AssertUnwindSafe};

use sealift::ValueType::{F64, I32};
use sealift::{
    Caller, Engine, Extern, ExternRef, Function, FunctionType, HostError, Instance, Linker, Module,
    Options, Placement, RuntimeError, Store, TrapKind, Value,
};

use crate::{Outcome, alone, call, frames, linked, message, module, trap_kind};

/// `descend` passes its argument to the host, or traps if it is negative.
const DESCENDS: &str = r#"(module
  (import "host" "visit" (func $visit (param i32) (result i32)))
  (memory (export "memory") 1)
  (data (i32.const 8) "guest")
  (func $descend (export "descend") (param i32) (result i32)
    (if (i32.lt_s (local.get 0) (i32.const 0)) (then unreachable))
    (i32.add (call $visit (local.get 0)) (i32.const 1)))
  (func (export "grow") (result i32) (memory.grow (i32.const 1))))"#;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("refused with {0}")]
struct Refusal(i32);

fn visiting<T>(
    data: T,
    visit: impl Fn(Caller<'_, T>, i32) -> Result<i32, HostError> + Send + Sync + 'static,
) -> (Store<T>, Instance) {
    linked(Linker::new().func_wrap("host", "visit", visit).unwrap(), data, DESCENDS)
}

fn export<T>(caller: &Caller<'_, T>, name: &str) -> Function {
    caller.get_export(name).and_then(Extern::function).unwrap()
}

fn descend<T>(caller: &mut Caller<'_, T>, depth: i32) -> Result<i32, HostError> {
    Ok(export(caller, "descend").typed(caller)?.call(caller, depth)?)
}

#[test]
fn a_closure_has_the_stores_data_and_the_callers_memory() -> Outcome {
    let (mut store, instance) = visiting(String::new(), |mut caller, length| {
        let (memory, log) = caller.memory_and_data();
        let bytes = &mut memory.unwrap()[8..][..length as usize];
        log.push_str(str::from_utf8(bytes)?);
        bytes.make_ascii_uppercase();
        Ok(caller.data().len() as i32)
    });
    assert_eq!(call::<_, i32>(&mut store, instance, "descend", 2)?, 3);
    assert_eq!(call::<_, i32>(&mut store, instance, "descend", 5)?, 8);
    assert_eq!(store.into_data(), "guGUest");
    Ok(())
}

#[test]
fn data_may_borrow_from_the_host() -> Outcome {
    let mut seen = Vec::new();
    let (mut store, instance) = visiting(&mut seen, |mut caller, number| {
        caller.data_mut().push(number);
        Ok(0)
    });
    call::<_, i32>(&mut store, instance, "descend", 4)?;
    drop(store);
    assert_eq!(seen, [4]);
    Ok(())
}

#[test]
fn closures_take_sixteen_values_and_return_several() -> Outcome {
    type Four = (i32, i64, f32, f64);
    let sums = |a: i32,
                b: i64,
                c: f32,
                d: f64,
                e: i32,
                f: i64,
                g: f32,
                h: f64,
                i: i32,
                j: i64,
                k: f32,
                l: f64,
                m: i32,
                n: i64,
                o: f32,
                p: f64|
     -> Four { (a + e + i + m, b + f + j + n, c + g + k + o, d + h + l + p) };
    let four = "i32 i64 f32 f64 ";
    let text =
        format!(r#"(func (export "f") (import "" "") (param {}) (result {four}))"#, four.repeat(4));
    let (mut store, instance) = linked(Linker::new().func_wrap("", "", sums)?, (), &text);
    let params = (
        1, 2_i64, 3_f32, 4.0, 5, 6_i64, 7_f32, 8.0, 9, 10_i64, 11_f32, 12.0, 13, 14_i64, 15_f32,
        16.0,
    );
    assert_eq!(call::<_, Four>(&mut store, instance, "f", params)?, (28, 32, 36.0, 40.0));
    Ok(())
}

#[test]
fn the_results_of_a_dynamic_function_start_as_zeros_and_are_checked() -> Outcome {
    let mut store = Store::new();
    let function =
        Function::new(&mut store, FunctionType::new([I32], [F64]), |_, given, results| {
            if given[0] != Value::I32(0) {
                results[0] = given[0];
            }
            Ok(())
        });
    assert_eq!(store.call(function, &[0.into()])?, [Value::F64(0.0)]);
    assert_eq!(
        message(store.call(function, &[1.into()])),
        "expected a value of type f64, found i32"
    );
    Ok(())
}

#[test]
fn a_function_that_the_host_calls_has_no_instance() -> Outcome {
    let mut store = Store::with_data(5);
    let function = Function::wrap(&mut store, |mut caller: Caller<'_, i32>| {
        assert!(caller.memory().is_none() && caller.get_export("memory").is_none());
        *caller.data()
    });
    assert_eq!(function.typed::<(), i32>(&store)?.call(&mut store, ())?, 5);
    Ok(())
}

#[test]
fn host_and_guest_call_each_other() -> Outcome {
    let (mut store, instance) = visiting(0, |mut caller, depth| {
        *caller.data_mut() += 1;
        if depth == 0 { Ok(0) } else { descend(&mut caller, depth - 1) }
    });
    assert_eq!(call::<_, i32>(&mut store, instance, "descend", 99)?, 100);
    assert_eq!(*store.data(), 100);
    Ok(())
}

#[test]
fn a_host_function_sees_its_memory_grow() -> Outcome {
    let (mut store, instance) = visiting((), |mut caller, _| {
        let grow = export(&caller, "grow");
        caller.call(grow, &[])?;
        caller.get_export("memory").and_then(Extern::memory).unwrap().grow(&mut caller, 1)?;
        Ok(caller.memory().unwrap().len() as i32 >> 16)
    });
    assert_eq!(call::<_, i32>(&mut store, instance, "descend", 0)?, 4);
    Ok(())
}

#[test]
fn failures_pass_through_nested_calls_as_they_are() {
    let (mut store, instance) = visiting(true, |mut caller, depth| match depth {
        0 if *caller.data() => Err(Refusal(7).into()),
        _ => descend(&mut caller, depth - 1),
    });
    let error = call::<_, i32>(&mut store, instance, "descend", 2).unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&Refusal(7)));
    assert_eq!(frames(&error), ["descend"; 3]);

    *store.data_mut() = false;
    let error = call::<_, i32>(&mut store, instance, "descend", 2).unwrap_err();
    assert_eq!(trap_kind(&error), Some(TrapKind::Unreachable));
    assert_eq!(frames(&error), ["descend"; 4]);

    let error = call::<_, i32>(&mut store, instance, "descend", i32::MAX).unwrap_err();
    assert_eq!(trap_kind(&error), Some(TrapKind::StackExhausted));
    assert!(error.backtrace().unwrap().truncated);
}

#[test]
fn a_panic_crosses_every_frame_and_drops_what_the_host_owns() -> Outcome {
    let (mut store, instance) = visiting(std::rc::Rc::new(()), |mut caller, depth| {
        let _owned = caller.data().clone();
        match depth {
            0 => panic::resume_unwind(Box::new(Refusal(1))),
            9 => Ok(0),
            _ => descend(&mut caller, depth - 1),
        }
    });
    let run = AssertUnwindSafe(|| call::<_, i32>(&mut store, instance, "descend", 3));
    assert_eq!(panic::catch_unwind(run).unwrap_err().downcast_ref(), Some(&Refusal(1)));
    assert_eq!(std::rc::Rc::strong_count(store.data()), 1);
    assert_eq!(call::<_, i32>(&mut store, instance, "descend", 9)?, 1);
    Ok(())
}

#[test]
fn a_host_function_runs_another_store() -> Outcome {
    let inner = alone(
        r#"(func $inner (export "f") (param i32) (result i32) (i32.div_u (i32.const 8) (local.get 0)))"#,
    );
    let (mut store, instance) = visiting(inner, |mut caller, number| {
        let (store, instance) = caller.data_mut();
        Ok(call(store, *instance, "f", number)?)
    });
    let error = call::<_, i32>(&mut store, instance, "descend", 0).unwrap_err();
    assert_eq!(frames(&error), ["inner", "descend"]);
    assert_eq!(call::<_, i32>(&mut store, instance, "descend", 2)?, 5);
    Ok(())
}

#[test]
fn a_host_function_makes_instances_in_its_store() -> Outcome {
    let plugin = module(
        r#"(module (import "host" "next" (func $next (result i32)))
          (func (export "f") (result i32) (call $next)))"#,
    );
    let (mut store, instance) = visiting(0, move |mut caller, count| {
        let mut linker = Linker::new();
        linker.func_wrap("host", "next", |mut caller: Caller<'_, i32>| {
            *caller.data_mut() += 1;
            *caller.data()
        })?;
        (0..count).try_fold(0, |_, _| {
            let instance = linker.instantiate(&mut caller, &plugin)?;
            Ok(call(&mut caller, instance, "f", ())?)
        })
    });
    assert_eq!(call::<_, i32>(&mut store, instance, "descend", 40)?, 41);
    assert_eq!(store.instances().count(), 41);
    Ok(())
}

#[test]
fn a_fixed_instance_is_called_back_and_stays_alone() -> Outcome {
    let engine = Engine::new(Options { placement: Placement::Fixed, ..Options::default() });
    let (fixed, other) = (Module::new(&engine, DESCENDS)?, module("(module)"));
    let mut linker = Linker::new();
    let again = fixed.clone();
    linker.func_wrap("host", "visit", move |mut caller: Caller<'_>, depth: i32| {
        let beside = caller.instantiate(&other, &[]);
        assert!(matches!(beside, Err(RuntimeError::FixedInstanceNotAlone)));
        let mut second = Store::new();
        let visit = Function::wrap(&mut second, |number: i32| number);
        let elsewhere = second.instantiate(&again, &[visit.into()]);
        assert!(matches!(elsewhere, Err(RuntimeError::FixedAddressTaken)));
        if depth == 0 { Ok(0) } else { descend(&mut caller, depth - 1) }
    })?;
    let mut store = Store::new();
    let instance = linker.instantiate(&mut store, &fixed)?;
    assert_eq!(call::<_, i32>(&mut store, instance, "descend", 2)?, 3);
    Ok(())
}

#[test]
fn casts_know_the_types_that_a_host_function_adds_meanwhile() -> Outcome {
    const BASE: &str = "(type $base (sub (struct)))";
    // Each has a type that the store does not know yet.
    let plugins: Vec<_> = (1..=12)
        .map(|fields| {
            module(&format!(
                r#"(module {BASE} (type $own (sub $base (struct (field {}))))
                  (func (export "make") (result externref)
                    (extern.convert_any (struct.new_default $own))))"#,
                "i32 ".repeat(fields)
            ))
        })
        .collect();
    let mut linker = Linker::new();
    linker.func_wrap("host", "make", move |mut caller: Caller<'_>, index: u32| {
        let plugin = caller.instantiate(&plugins[index as usize], &[])?;
        Ok(call::<_, Option<ExternRef>>(&mut caller, plugin, "make", ())?)
    })?;
    let test = "(call $make) (any.convert_extern) (ref.test (ref $base)) (i32.add)";
    let tests: String = (0..12).map(|index| format!("(i32.const {index}) {test}")).collect();
    let text = format!(
        r#"(module {BASE} (import "host" "make" (func $make (param i32) (result externref)))
          (func (export "count") (result i32) (i32.const 0) {tests}))"#
    );
    let (mut store, instance) = linked(&linker, (), &text);
    assert_eq!(call::<_, i32>(&mut store, instance, "count", ())?, 12);
    Ok(())
}
