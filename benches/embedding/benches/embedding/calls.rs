//! Calls into Wasm and out to the host, of functions that do next to nothing.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Bencher, Criterion};

/// Each export but `add` calls the import of its name as many times as its argument says.
fn module() -> Vec<u8> {
    let imports = ["typed", "with_data", "dynamic"];
    let declarations = imports.map(|name| {
        format!(r#"(import "host" "{name}" (func ${name} (param i32 i32) (result i32)))"#)
    });
    let loops = imports.map(|name| {
        format!(
            r#"(func (export "{name}") (param $count i64) (result i32) (local $sum i32)
                 (loop $again
                   (local.set $sum
                     (i32.xor (local.get $sum)
                       (call ${name} (i32.wrap_i64 (local.get $count)) (i32.const 1))))
                   (local.tee $count (i64.sub (local.get $count) (i64.const 1)))
                   (br_if $again (i64.gt_s (i64.const 0))))
                 (local.get $sum))"#
        )
    });
    let add = r#"(func (export "add") (param i32 i32) (result i32)
                   (i32.add (local.get 0) (local.get 1)))"#;
    wat::parse_str(format!("(module {} {} {add})", declarations.concat(), loops.concat())).unwrap()
}

/// The groups of calls to the host, each with the export that makes them.
const CALLS_OUT: [(&str, &str); 3] = [
    ("call-out/typed", "typed"),
    ("call-out/with-data", "with_data"),
    ("call-out/dynamic", "dynamic"),
];

/// Times iterations that the guest counts itself.
fn in_guest(bencher: &mut Bencher<'_>, mut run: impl FnMut(u64) -> i32) {
    bencher.iter_custom(|count| -> Duration {
        let began = Instant::now();
        black_box(run(count));
        began.elapsed()
    });
}

pub fn all(criterion: &mut Criterion) {
    let binary = module();
    sealift(criterion, &binary);
    wasmtime(criterion, &binary);
}

fn sealift(criterion: &mut Criterion, binary: &[u8]) {
    use sealift::ValueType::I32;
    use sealift::{Caller, Engine, FunctionType, Linker, Module, Store, Value};

    let module = Module::new(&Engine::default(), binary).unwrap();
    let mut linker = Linker::new();
    linker.func_wrap("host", "typed", |a: i32, b: i32| a.wrapping_add(b)).unwrap();
    let with_data = |mut caller: Caller<'_, u64>, a: i32, b: i32| {
        *caller.data_mut() += 1;
        a.wrapping_add(b)
    };
    linker.func_wrap("host", "with_data", with_data).unwrap();
    let ty = FunctionType { params: vec![I32, I32], results: vec![I32] };
    linker
        .func_new("host", "dynamic", ty, |_, arguments, results| {
            let [a, b] = [0, 1].map(|index| arguments[index].i32().unwrap());
            results[0] = a.wrapping_add(b).into();
            Ok(())
        })
        .unwrap();
    let mut store = Store::with_data(0);
    let instance = linker.instantiate(&mut store, &module).unwrap();

    let add = instance.get_typed_func::<(i32, i32), i32>(&store, "add").unwrap();
    criterion.benchmark_group("call-in/typed").bench_function("sealift", |bencher| {
        bencher.iter(|| add.call(&mut store, (black_box(1), black_box(2))).unwrap())
    });
    let (add, arguments, mut results) = (add.function(), [1, 2].map(Value::I32), [Value::I32(0)]);
    criterion.benchmark_group("call-in/dynamic").bench_function("sealift", |bencher| {
        bencher.iter(|| add.call(&mut store, black_box(&arguments), &mut results).unwrap())
    });
    for (group, export) in CALLS_OUT {
        let run = instance.get_typed_func::<u64, i32>(&store, export).unwrap();
        criterion.benchmark_group(group).bench_function("sealift", |bencher| {
            in_guest(bencher, |count| run.call(&mut store, count).unwrap())
        });
    }

    // A store that can be cancelled notes which thread is in it, and checks a flag after the host.
    store.set_timeout(Duration::from_secs(3600));
    let add = add.typed::<(i32, i32), i32>(&store).unwrap();
    criterion.benchmark_group("call-in/typed").bench_function("sealift-timeout", |bencher| {
        bencher.iter(|| add.call(&mut store, (black_box(1), black_box(2))).unwrap())
    });
    let run = instance.get_typed_func::<u64, i32>(&store, "typed").unwrap();
    criterion.benchmark_group("call-out/typed").bench_function("sealift-timeout", |bencher| {
        in_guest(bencher, |count| run.call(&mut store, count).unwrap())
    });
}

fn wasmtime(criterion: &mut Criterion, binary: &[u8]) {
    use wasmtime::ValType::I32;
    use wasmtime::{Caller, Engine, FuncType, Linker, Module, Store, Val};

    let engine = Engine::default();
    let module = Module::new(&engine, binary).unwrap();
    let mut linker = Linker::new(&engine);
    linker.func_wrap("host", "typed", |a: i32, b: i32| a.wrapping_add(b)).unwrap();
    let with_data = |mut caller: Caller<'_, u64>, a: i32, b: i32| {
        *caller.data_mut() += 1;
        a.wrapping_add(b)
    };
    linker.func_wrap("host", "with_data", with_data).unwrap();
    let ty = FuncType::new(&engine, [I32, I32], [I32]);
    linker
        .func_new("host", "dynamic", ty, |_, arguments, results| {
            let [a, b] = [0, 1].map(|index| arguments[index].i32().unwrap());
            results[0] = a.wrapping_add(b).into();
            Ok(())
        })
        .unwrap();
    let mut store = Store::new(&engine, 0);
    let instance = linker.instantiate(&mut store, &module).unwrap();

    let add = instance.get_typed_func::<(i32, i32), i32>(&mut store, "add").unwrap();
    criterion.benchmark_group("call-in/typed").bench_function("wasmtime", |bencher| {
        bencher.iter(|| add.call(&mut store, (black_box(1), black_box(2))).unwrap())
    });
    let (add, arguments, mut results) = (add.func(), [1, 2].map(Val::I32), [Val::I32(0)]);
    criterion.benchmark_group("call-in/dynamic").bench_function("wasmtime", |bencher| {
        bencher.iter(|| add.call(&mut store, black_box(&arguments), &mut results).unwrap())
    });
    for (group, export) in CALLS_OUT {
        let run = instance.get_typed_func::<u64, i32>(&mut store, export).unwrap();
        criterion.benchmark_group(group).bench_function("wasmtime", |bencher| {
            in_guest(bencher, |count| run.call(&mut store, count).unwrap())
        });
    }
}
