//! Hands a guest values of the host as `externref`s, and trades exceptions with it.
//!
//!     cargo run --example references

use sealift::{
    Caller, Engine, Exception, Extern, ExternRef, HostError, Linker, Module, RuntimeError, Store,
    Value,
};

const GUEST: &str = r#"(module
  (import "host" "parse" (func $parse (param (ref extern)) (result i32)))
  (tag $invalid (export "invalid") (param i32))

  (func $double (export "double") (param $text (ref extern)) (result i32)
    (i32.shl (call $parse (local.get $text)) (i32.const 1)))

  (func (export "double_or_zero") (param $text (ref extern)) (result i32)
    (block $failed (result i32)
      (try_table (catch $invalid $failed) (return (call $double (local.get $text))))
      (unreachable))
    (drop)
    (i32.const 0)))"#;

/// Parses a string that the guest holds but cannot look into, or throws its length.
fn parse(caller: Caller<'_>, text: ExternRef) -> Result<i32, HostError> {
    let text = text.data::<String>(&caller)?;
    let tag = caller.get_export("invalid").and_then(Extern::tag).ok_or("no tag")?;
    Ok(text.parse().map_err(|_| Exception { tag, payload: vec![Value::I32(text.len() as i32)] })?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let module = Module::new(&Engine::default(), GUEST)?;
    let mut store = Store::new();
    let instance =
        Linker::new().func_wrap("host", "parse", parse)?.instantiate(&mut store, &module)?;
    let double = instance.get_typed_func::<ExternRef, i32>(&store, "double")?;
    let double_or_zero = instance.get_typed_func::<ExternRef, i32>(&store, "double_or_zero")?;

    let number = ExternRef::new(&mut store, String::from("21"));
    let word = ExternRef::new(&mut store, String::from("many"));
    assert_eq!(double.call(&mut store, number)?, 42);
    assert_eq!(double_or_zero.call(&mut store, word)?, 0);

    let error = double.call(&mut store, word).expect_err("nothing catches it");
    println!("{error}");
    let RuntimeError::UncaughtException { tag, payload, .. } = error else {
        return Err(error.into());
    };
    assert_eq!((Some(tag), payload), (instance.get_tag(&store, "invalid"), vec![Value::I32(4)]));

    // Without this, the strings would last as long as the store.
    number.release(&mut store);
    word.release(&mut store);
    Ok(())
}
