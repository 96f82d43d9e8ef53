//! `embedded MODULE ARG` runs a WASI command as a server would: in the last of several instances.
//!
//! Like the other engines of `corpus/compare.py`, it reports the time before the guest starts.

use std::time::Instant;

use sealift::wasi::{self, Config, Exit, Wasi};
use sealift::{Engine, Linker, Module, Store};

const OTHER_INSTANCES: usize = 15;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let began = Instant::now();
    let config = Config { args: std::env::args_os().skip(1).collect(), ..Config::default() };
    let path = config.args.first().ok_or("usage: embedded MODULE ARG")?;
    let module = Module::from_file(&Engine::default(), path)?;
    let mut linker = Linker::new();
    wasi::add_to_linker(&mut linker, |wasi| wasi)?;

    let mut guests = Vec::new();
    for _ in 0..=OTHER_INSTANCES {
        let mut store = Store::with_data(Wasi::new(&config)?);
        guests.push((linker.instantiate(&mut store, &module)?, store));
    }
    let (instance, mut store) = guests.pop().expect("there is at least one");
    eprintln!("compile_seconds {}", began.elapsed().as_secs_f64());
    match instance.get_typed_func::<(), ()>(&store, "_start")?.call(&mut store, ()) {
        Err(error) if error.downcast_ref() != Some(&Exit(0)) => Err(error.into()),
        _ => Ok(()),
    }
}
