//! Exceptions between the host and Wasm code.

use sealift::ValueType::{F64, I32};
use sealift::{
    Caller, Engine, Exception, Extern, ExternRef, HostError, Instance, Linker, RuntimeError, Store,
    Tag, Value,
};

use crate::{Outcome, alone, call, frames, linked, message, module};

const CATCHES: &str = r#"(module
  (import "host" "act" (func $act (param externref)))
  (tag $error (export "error") (param i32 externref))
  (func $throw (export "throw") (param i32 externref) (throw $error (local.get 0) (local.get 1)))
  (func $passes (export "passes") (param externref) (call $act (local.get 0)))
  (func (export "catches") (param externref) (result i32 externref)
    (try_table (catch $error 0) (call $passes (local.get 0)))
    (i32.const 0) (ref.null extern))
  (func (export "catches_all") (result i32)
    (block $caught (try_table (catch_all $caught) (call $act (ref.null extern))) (return (i32.const 0)))
    (i32.const 1)))"#;

type Payload = (i32, Option<ExternRef>);

fn acting(
    act: impl Fn(Caller<'_>, Option<ExternRef>) -> Result<(), HostError> + Send + Sync + 'static,
) -> (Store, Instance) {
    linked(Linker::new().func_wrap("host", "act", act).unwrap(), (), CATCHES)
}

fn throw(caller: &Caller<'_>, payload: Vec<Value>) -> Result<(), HostError> {
    Err(Exception { tag: caller.get_export("error").and_then(Extern::tag).unwrap(), payload }
        .into())
}

#[test]
fn the_host_catches_an_exception_with_its_payload() -> Outcome {
    let (mut store, instance) = acting(|_, _| Ok(()));
    let detail = ExternRef::new(&mut store, "detail");
    let error = call::<_, ()>(&mut store, instance, "throw", (404, detail)).unwrap_err();
    assert_eq!(frames(&error), ["throw"]);
    let RuntimeError::UncaughtException { tag, payload, .. } = error else { panic!("{error}") };
    assert_eq!(Some(tag), instance.get_tag(&store, "error"));
    let [Value::I32(404), Value::ExternRef(Some(detail))] = payload[..] else { panic!() };
    assert_eq!(ExternRef(detail).data::<&str>(&store)?, &"detail");
    Ok(())
}

#[test]
fn wasm_code_catches_what_the_host_throws() -> Outcome {
    let (mut store, instance) = acting(|caller, lent| {
        throw(&caller, vec![7.into(), Value::ExternRef(lent.map(|it| it.0))])
    });
    let sent = ExternRef::new(&mut store, 'x');
    for _ in 0..3 {
        let (code, received): Payload = call(&mut store, instance, "catches", sent)?;
        assert_eq!((code, received.unwrap().data::<char>(&store)?), (7, &'x'));
    }
    assert_eq!(call::<_, i32>(&mut store, instance, "catches_all", ())?, 1);

    let error = call::<_, ()>(&mut store, instance, "passes", None::<ExternRef>).unwrap_err();
    assert_eq!(frames(&error), ["passes"]);
    let RuntimeError::UncaughtException { payload, .. } = error else { panic!("{error}") };
    assert_eq!(payload, [Value::I32(7), Value::ExternRef(None)]);
    Ok(())
}

#[test]
fn an_exception_passes_through_a_host_function_that_returns_it() -> Outcome {
    let (mut store, instance) = acting(|mut caller, _| {
        let throw = caller.get_export("throw").and_then(Extern::function).unwrap();
        let detail = caller.lend(1.5_f32);
        Ok(throw.typed::<_, ()>(&caller)?.call(&mut caller, (3, detail))?)
    });
    let (code, detail): Payload = call(&mut store, instance, "catches", None::<ExternRef>)?;
    assert_eq!((code, detail.unwrap().data::<f32>(&store)?), (3, &1.5));
    Ok(())
}

#[test]
fn handlers_do_not_catch_errors_or_malformed_exceptions() {
    let catch_all = |(mut store, instance): (Store, Instance)| {
        message(call::<_, i32>(&mut store, instance, "catches_all", ()))
    };
    assert_eq!(catch_all(acting(|_, _| Err("no luck".into()))), "no luck");
    assert_eq!(
        catch_all(acting(|caller, _| throw(&caller, vec![1.into(), 2.into()]))),
        "cannot throw a (tag (param i32 externref)) with values of types [i32, i32]"
    );
    let (other, instance) = alone(r#"(tag (export "tag"))"#);
    let tag = instance.get_tag(&other, "tag").unwrap();
    assert_eq!(
        catch_all(acting(move |_, _| Err(Exception { tag, payload: vec![] }.into()))),
        "a handle was used with a store other than its own"
    );
}

#[test]
fn a_module_imports_a_tag_of_the_host() -> Outcome {
    let mut store = Store::with_data(None);
    let tag = Engine::default().tag(&mut store, [F64, I32])?;
    assert_eq!(tag.ty(&store)?.params, [F64, I32]);
    *store.data_mut() = Some(tag);
    let mut linker = Linker::new();
    let fail = |caller: Caller<'_, Option<Tag>>| -> Result<(), HostError> {
        Err(Exception { tag: caller.data().unwrap(), payload: vec![0.5.into(), 2.into()] }.into())
    };
    linker.define("host", "tag", tag)?.func_wrap("host", "fail", fail)?;
    let module = module(
        r#"(module (import "host" "tag" (tag $tag (param f64 i32))) (import "host" "fail" (func $fail))
          (func $jumps (return_call $fail))
          (func (export "run") (result f64 i32) (try_table (catch $tag 0) (call $jumps)) unreachable))"#,
    );
    let instance = linker.instantiate(&mut store, &module)?;
    assert_eq!(call::<_, (f64, i32)>(&mut store, instance, "run", ())?, (0.5, 2));
    Ok(())
}
