//! Profiles an embedded module on a typical input, and compiles it again with the hints.
//!
//!     cargo run --example profile

use sealift::profile::{self, Profile, Profiler};
use sealift::{Engine, Instance, Module, RuntimeError, Store};

/// Counts the numbers below its argument that are multiples of a thousand.
const GUEST: &str = r#"(module
  (func (export "count") (param $next i32) (result i32) (local $found i32)
    (loop $again
      (local.set $next (i32.sub (local.get $next) (i32.const 1)))
      (if (i32.eqz (i32.rem_u (local.get $next) (i32.const 1000)))
        (then (local.set $found (i32.add (local.get $found) (i32.const 1)))))
      (br_if $again (local.get $next)))
    (local.get $found)))"#;

fn workload(store: &mut Store, module: &Module) -> Result<(Instance, u32), RuntimeError> {
    let instance = store.instantiate(module, &[])?;
    Ok((instance, instance.get_typed_func(store, "count")?.call(store, 100_000)?))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (engine, source) = (Engine::default(), sealift::parse_module(GUEST)?);
    let profiler = Profiler::new(&source)?;
    let instrumented = profiler.compile(engine.options())?.load()?;

    // One profile can collect any number of instances.
    let (mut store, mut counts) = (Store::new(), Profile::default());
    let (instance, expected) = workload(&mut store, &instrumented)?;
    profiler.collect(&store, instance, &mut counts)?;

    // This is a Wasm binary like any other, which a program would save for its next start.
    let hinted = profile::write(&source, &counts);
    println!("{} bytes of hints", hinted.len() - source.bytes().len());
    let (_, found) = workload(&mut Store::new(), &Module::new(&engine, hinted)?)?;
    assert_eq!((expected, found), (100, 100));
    Ok(())
}
