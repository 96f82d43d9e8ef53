//! Prints the result of a module's `run` export and the seconds that it took.
//!
//! Wasmtime's Python package is built without the copying collector, which is its fastest.

use std::time::Instant;

use wasmtime::{Collector, Config, Engine, Instance, Module, Store};

fn main() -> wasmtime::Result<()> {
    let path = std::env::args_os().nth(1).expect("usage: run-in-wasmtime MODULE.wasm");
    let mut config = Config::new();
    config.collector(Collector::Copying).wasm_gc(true).wasm_function_references(true);
    config.wasm_exceptions(true).wasm_wide_arithmetic(true);
    let engine = Engine::new(&config)?;
    let mut store = Store::new(&engine, ());
    let instance = Instance::new(&mut store, &Module::from_file(&engine, path)?, &[])?;
    let run = instance.get_typed_func::<(), i64>(&mut store, "run")?;
    let began = Instant::now();
    println!("{} {}", run.call(&mut store, ())?, began.elapsed().as_secs_f64());
    Ok(())
}
