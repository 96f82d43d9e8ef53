//! Setting up WASI, and its streams in memory. The `wasmtime` crate has no WASI.

use criterion::Criterion;
use sealift::wasi::{self, Config, Wasi};
use sealift::{Engine, Linker, Module, Store};

use crate::Timer;

const MEBIBYTE: usize = 1 << 20;

/// `benches/interfaces/embedding.py` times the same guest in Wasmtime's Python package.
const STREAMS: &str = include_str!("streams.wat");

fn linker() -> Linker<Wasi> {
    let mut linker = Linker::new();
    wasi::add_to_linker(&mut linker, |wasi| wasi).unwrap();
    linker
}

pub fn all(criterion: &mut Criterion) {
    let mut timer = Timer(criterion, "sealift");
    timer.time("linker/wasi", linker);
    let new = || Wasi::new(&Config::default()).unwrap();
    timer.time("wasi/new", new);

    let (module, input) = (Module::new(&Engine::default(), STREAMS).unwrap(), vec![1; MEBIBYTE]);
    let mut store = Store::with_data(new());
    let instance = linker().instantiate(&mut store, &module).unwrap();
    let [cat, drain] =
        ["cat", "drain"].map(|name| instance.get_typed_func::<u32, ()>(&store, name).unwrap());
    for size in [16, MEBIBYTE as u32] {
        timer.time(format!("wasi/read-1-MiB-by-{size}"), || {
            *store.data_mut() = new().with_stdin(&input[..]);
            drain.call(&mut store, size).unwrap();
        });
        timer.time(format!("wasi/copy-1-MiB-by-{size}"), || {
            *store.data_mut() = new().with_stdin(&input[..]).capture_stdout(MEBIBYTE);
            cat.call(&mut store, size).unwrap();
            assert_eq!(store.data().stdout().len(), MEBIBYTE);
        });
    }
}
