//! Gives a guest functions that work on the host's data and on the guest's memory, and call back.
//!
//!     cargo run --example host_functions

use sealift::{Caller, Engine, Extern, HostError, Linker, Module, Store};

const GUEST: &str = r#"(module
  (import "host" "log" (func $log (param i32 i32)))
  (import "host" "name" (func $name (result i32 i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "Hello,")
  (global $free (mut i32) (i32.const 1024))

  (func (export "allocate") (param $bytes i32) (result i32)
    (global.get $free)
    (global.set $free (i32.add (global.get $free) (local.get $bytes))))

  (func (export "greet")
    (call $log (i32.const 0) (i32.const 6))
    (call $log (call $name))))"#;

struct Host {
    name: &'static str,
    log: Vec<String>,
}

/// Takes a string from the guest. An error ends the guest's call.
fn log(mut caller: Caller<'_, Host>, address: u32, length: u32) -> Result<(), HostError> {
    let (memory, host) = caller.memory_and_data();
    let range = address as usize..address as usize + length as usize;
    let bytes = memory.and_then(|memory| memory.get(range)).ok_or("the text is out of bounds")?;
    host.log.push(str::from_utf8(bytes)?.to_owned());
    Ok(())
}

/// Gives the guest a string, in room that it allocates itself.
fn name(mut caller: Caller<'_, Host>) -> Result<(u32, u32), HostError> {
    let allocate =
        caller.get_export("allocate").and_then(Extern::function).ok_or("no allocator")?;
    let memory = caller.get_export("memory").and_then(Extern::memory).ok_or("no memory")?;
    let name = caller.data().name;
    let address: u32 = allocate.typed(&caller)?.call(&mut caller, name.len() as u32)?;
    memory.write(&mut caller, address as usize, name.as_bytes())?;
    Ok((address, name.len() as u32))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let module = Module::new(&Engine::default(), GUEST)?;
    let mut linker = Linker::new();
    linker.func_wrap("host", "log", log)?.func_wrap("host", "name", name)?;

    let mut store = Store::with_data(Host { name: "world", log: Vec::new() });
    let instance = linker.instantiate(&mut store, &module)?;
    instance.get_typed_func::<(), ()>(&store, "greet")?.call(&mut store, ())?;

    let greeting = store.data().log.join(" ");
    println!("{greeting}");
    assert_eq!(greeting, "Hello, world");
    Ok(())
}
