//! Runs the module that `build.rs` has linked into this program.

use sealift_runtime::{Caller, Error, HostError, Linker, ObjectFile, Store};

// SAFETY: Sealift made the object that defines the symbol.
unsafe extern "C" {
    safe static counter_object: ObjectFile;
}

fn log(mut caller: Caller<'_>, address: u32, size: u32, count: i64) -> Result<(), HostError> {
    let memory = caller.memory().ok_or("no memory")?;
    let text = memory.get(address as usize..).and_then(|rest| rest.get(..size as usize));
    println!("{} = {count}", str::from_utf8(text.ok_or("out of bounds")?)?);
    Ok(())
}

fn main() -> Result<(), Error> {
    let (mut linker, mut store) = (Linker::new(), Store::new());
    let linked = linker.func_wrap("host", "log", log)?.instantiate_pre(counter_object.module()?)?;

    // Each instance has its own count.
    let (first, second) = (linked.instantiate(&mut store)?, linked.instantiate(&mut store)?);
    for (instance, step) in [(first, 40), (second, 7), (first, 2)] {
        instance.get_typed_func::<i64, i64>(&store, "add")?.call(&mut store, step)?;
    }

    let share = first.get_typed_func::<i64, i64>(&store, "share")?;
    if let Err(Error::Trap(trap)) = share.call(&mut store, 0) {
        println!("{} in {}", trap.kind, trap.backtrace.frames[0].name.as_deref().unwrap_or("?"));
    }
    println!("share = {}", share.call(&mut store, 6)?);
    Ok(())
}
