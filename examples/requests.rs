//! Runs a WASI program once for each request, on several threads, with its streams in memory.
//!
//!     cargo run --example requests

use std::thread;

use sealift::wasi::{self, Config, Wasi};
use sealift::{Engine, InstancePre, Linker, Module, RuntimeError, Store};

/// Copies its input to its output in upper case.
const GUEST: &str = r#"(module
  (type $transfer (func (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $read (type $transfer)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (type $transfer)))
  (memory (export "memory") 1)
  ;; A list of one buffer, which is the byte at 16. The count of a transfer goes to 8.
  (data (i32.const 0) "\10\00\00\00\01\00\00\00")

  (func (export "_start") (local $byte i32)
    (loop $next
      (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8)))
      (br_if 1 (i32.eqz (i32.load (i32.const 8))))
      (local.set $byte (i32.load8_u (i32.const 16)))
      (if (i32.lt_u (i32.sub (local.get $byte) (i32.const 97)) (i32.const 26))
        (then (i32.store8 (i32.const 16) (i32.sub (local.get $byte) (i32.const 32)))))
      (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
      (br $next))))"#;

const MAX_RESPONSE: usize = 1 << 20;

/// Each request has a store of its own, so nothing of one is visible to the next.
fn respond(program: &InstancePre<Wasi>, request: &str) -> Result<Vec<u8>, RuntimeError> {
    let wasi = Wasi::new(&Config::default())?.with_stdin(request).capture_stdout(MAX_RESPONSE);
    let mut store = Store::with_data(wasi);
    let instance = program.instantiate(&mut store)?;
    match instance.get_typed_func(&store, "_start")?.call(&mut store, ()) {
        Err(error) if error.downcast_ref() != Some(&wasi::Exit(0)) => Err(error),
        Ok(()) | Err(_) => Ok(store.data_mut().take_stdout()),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut linker = Linker::new();
    wasi::add_to_linker(&mut linker, |wasi| wasi)?;
    let program = &linker.instantiate_pre(&Module::new(&Engine::default(), GUEST)?)?;

    let requests = ["first", "second", "third"];
    let responses = thread::scope(|scope| {
        let threads = requests.map(|request| scope.spawn(|| respond(program, request)));
        threads.map(|thread| thread.join().expect("no thread panics"))
    });
    for (request, response) in requests.into_iter().zip(responses) {
        let response = String::from_utf8(response?)?;
        println!("{request} -> {response}");
        assert_eq!(response, request.to_uppercase());
    }
    Ok(())
}
