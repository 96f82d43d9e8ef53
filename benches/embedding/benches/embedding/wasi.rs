//! Setting up WASI, and its streams in memory. The `wasmtime` crate has no WASI.

use criterion::Criterion;
use sealift::wasi::{self, Config, Wasi};
use sealift::{Engine, Linker, Module, Store};

use crate::Timer;

const MEBIBYTE: usize = 1 << 20;

/// Copies its input to its output, in pieces of a size.
const CAT: &str = r#"(module
  (type $transfer (func (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $read (type $transfer)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (type $transfer)))
  (memory (export "memory") 17)
  (data (i32.const 0) "\10")
  (func (export "cat") (param $size i32)
    (i32.store (i32.const 4) (local.get $size))
    (loop $again
      (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 4)))
      (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
      (br_if $again (i32.load (i32.const 4))))))"#;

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

    let (module, input) = (Module::new(&Engine::default(), CAT).unwrap(), vec![1; MEBIBYTE]);
    let mut store = Store::with_data(new());
    let instance = linker().instantiate(&mut store, &module).unwrap();
    let cat = instance.get_typed_func::<u32, ()>(&store, "cat").unwrap();
    for size in [16, MEBIBYTE as u32] {
        timer.time(format!("wasi/copy-1-MiB-by-{size}"), || {
            *store.data_mut() = new().with_stdin(&input[..]).capture_stdout(MEBIBYTE);
            cat.call(&mut store, size).unwrap();
            assert_eq!(store.data().stdout().len(), MEBIBYTE);
        });
    }
}
