//! A whole life of an instance of SQLite: a new store, the instance, at most one call, and the drop.

use std::hint::black_box;
use std::path::Path;
use std::{env, fs};

use criterion::Criterion;

/// The corpus program has no short entry point, so it gets two. Like a call of its own, `touch`
/// reads constants and writes a stack frame, a variable and the heap. `grow` first makes the heap
/// larger, as a first `malloc` does.
const ADDED_FUNCTIONS: &str = r#"
  (func $touch (export "touch") (result i32)
    (memory.copy (i32.sub (global.get 0) (i32.const 512)) (global.get 0) (i32.const 512))
    (i32.store offset=60000 (global.get 0) (i32.load offset=30000 (global.get 0)))
    (i32.store (i32.sub (i32.shl (memory.size) (i32.const 16)) (i32.const 8)) (i32.const 1))
    (memory.size))
  (func (export "grow") (result i32) (drop (memory.grow (i32.const 1))) (call $touch))"#;

const GROUPS: [(&str, Option<&str>); 3] = [
    ("instance/no-call", None),
    ("instance/touch", Some("touch")),
    ("instance/grow", Some("grow")),
];

pub fn all(criterion: &mut Criterion) {
    let Some(corpus) = env::var_os("SEALIFT_CORPUS") else {
        return eprintln!(
            "SEALIFT_CORPUS names no folder with sqlite.wasm, so no instance is timed"
        );
    };
    let binary = fs::read(Path::new(&corpus).join("sqlite.wasm")).unwrap();
    let text = wasmprinter::print_bytes(binary).unwrap();
    let text = format!("{} {ADDED_FUNCTIONS})", text.trim_end().strip_suffix(')').unwrap());
    let binary = wat::parse_str(text).unwrap();

    sealift(criterion, &binary);
    wasmtime(criterion, &binary, "wasmtime", None);
    let mut pool = wasmtime::PoolingAllocationConfig::new();
    wasmtime(criterion, &binary, "wasmtime-pooling", Some(pool.clone()));
    // Like Sealift, it then keeps the pages that were used.
    pool.linear_memory_keep_resident(512 << 10).table_keep_resident(512 << 10);
    pool.pagemap_scan(wasmtime::Enabled::Auto);
    wasmtime(criterion, &binary, "wasmtime-pooling-resident", Some(pool));
}

fn sealift(criterion: &mut Criterion, binary: &[u8]) {
    use sealift::{Engine, Linker, Module, Store};

    let module = Module::new(&Engine::default(), binary).unwrap();
    let mut linker = Linker::new();
    for import in &module.info().imports {
        let ty = module.info().function_type(import.index).clone();
        linker.func_new(&import.module, &import.field, ty, |_, _, _| unreachable!()).unwrap();
    }
    let linked = linker.instantiate_pre(&module).unwrap();
    for (group, export) in GROUPS {
        criterion.benchmark_group(group).bench_function("sealift", |bencher| {
            bencher.iter(|| {
                let mut store = Store::new();
                let instance = black_box(linked.instantiate(&mut store).unwrap());
                let function = instance.get_typed_func::<(), i32>(&store, export?).unwrap();
                Some(function.call(&mut store, ()).unwrap())
            })
        });
    }
}

fn wasmtime(
    criterion: &mut Criterion,
    binary: &[u8],
    name: &str,
    pool: Option<wasmtime::PoolingAllocationConfig>,
) {
    use wasmtime::{Config, Engine, Linker, Module, Store};

    let mut config = Config::new();
    if let Some(pool) = pool {
        config.allocation_strategy(pool);
    }
    let engine = Engine::new(&config).unwrap();
    let module = Module::new(&engine, binary).unwrap();
    let mut linker = Linker::new(&engine);
    linker.define_unknown_imports_as_traps(&module).unwrap();
    let linked = linker.instantiate_pre(&module).unwrap();
    for (group, export) in GROUPS {
        criterion.benchmark_group(group).bench_function(name, |bencher| {
            bencher.iter(|| {
                let mut store = Store::new(&engine, ());
                let instance = black_box(linked.instantiate(&mut store).unwrap());
                let function = instance.get_typed_func::<(), i32>(&mut store, export?).unwrap();
                Some(function.call(&mut store, ()).unwrap())
            })
        });
    }
}
