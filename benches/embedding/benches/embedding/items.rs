//! The host's access to an instance: its exports, memory, globals, tables, references and traps.

use std::hint::black_box;

use criterion::Criterion;

use crate::Timer;

const MEBIBYTE: usize = 1 << 20;
const SIZES: [(&str, usize); 2] = [("16-B", 16), ("1-MiB", MEBIBYTE)];
const EXPORTS: [usize; 2] = [10, 10_000];
const DEPTHS: [u32; 2] = [1, 100];

fn module(exports: usize) -> Vec<u8> {
    let exports: String =
        (7..exports).map(|index| format!(r#"(export "name{index}" (func $same))"#)).collect();
    wat::parse_str(format!(
        r#"(module (memory (export "memory") 16) (table (export "table") 10 funcref)
             (global (export "global") (mut i64) (i64.const 0))
             (func $same (export "same") (param externref) (result externref) (local.get 0))
             (func $trap (export "trap") (param i32) (result i32)
               (if (i32.eq (local.get 0) (i32.const 1)) (then (unreachable)))
               (i32.rotl (call $trap (i32.sub (local.get 0) (i32.const 1))) (local.get 0)))
             (func (export "fault") (result i32) (i32.load (i32.const -1)))
             {exports} (export "last" (func $same)))"#
    ))
    .unwrap()
}

pub fn all(criterion: &mut Criterion) {
    sealift(Timer(criterion, "sealift"));
    wasmtime(Timer(criterion, "wasmtime"));
}

fn sealift(mut timer: Timer<'_>) {
    use sealift::{Engine, ExternRef, Module, Store, Value};

    let mut store = Store::new();
    let [instance, _] = EXPORTS.map(|exports| {
        let module = Module::new(&Engine::default(), module(exports)).unwrap();
        let instance = store.instantiate(&module, &[]).unwrap();
        timer.time(format!("export/of-{exports}"), || instance.get_func(&store, "last").unwrap());
        instance
    });
    timer.time("store/new", Store::new);

    let (memory, mut buffer) = (instance.get_memory(&store, "memory").unwrap(), vec![1; MEBIBYTE]);
    for (name, size) in SIZES {
        let buffer = &mut buffer[..size];
        timer.time(format!("memory/write-{name}"), || memory.write(&mut store, 0, buffer).unwrap());
        timer.time(format!("memory/read-{name}"), || memory.read(&store, 0, buffer).unwrap());
    }
    timer.time("memory/data", || black_box(memory).data(&store).unwrap()[0]);

    let global = instance.get_global(&store, "global").unwrap();
    timer.time("global/get", || global.get(&store).unwrap().i64());
    timer.time("global/set", || global.set(&mut store, black_box(1_i64).into()).unwrap());

    let table = instance.get_table(&store, "table").unwrap();
    let function = Value::FuncRef(instance.get_func(&store, "same"));
    timer.time("table/set", || table.set(&mut store, 1, function).unwrap());
    timer.time("table/get", || table.get(&store, 1).unwrap());

    timer.time("externref/new", || ExternRef::new(&mut store, 1_u64).release(&mut store));
    let reference = ExternRef::new(&mut store, 1_u64);
    timer.time("externref/data", || *reference.data::<u64>(&store).unwrap());
    let same = instance.get_typed_func::<Option<ExternRef>, Option<ExternRef>>(&store, "same");
    let same = same.unwrap();
    timer.time("externref/pass", || {
        same.call(&mut store, Some(reference)).unwrap().unwrap().release(&mut store)
    });

    let trap = instance.get_typed_func::<u32, u32>(&store, "trap").unwrap();
    for depth in DEPTHS {
        timer.time(format!("trap/{depth}-deep"), || trap.call(&mut store, depth).unwrap_err());
    }
    let fault = instance.get_typed_func::<(), u32>(&store, "fault").unwrap();
    timer.time("trap/out-of-bounds", || fault.call(&mut store, ()).unwrap_err());
}

fn wasmtime(mut timer: Timer<'_>) {
    use wasmtime::{Config, Engine, ExternRef, Instance, Module, Ref, RootScope, Rooted, Store};

    // As many frames as a backtrace of Sealift's holds.
    let engine = Engine::new(Config::new().wasm_backtrace_max_frames(100.try_into().ok())).unwrap();
    let mut store = Store::new(&engine, ());
    let [instance, _] = EXPORTS.map(|exports| {
        let module = Module::new(&engine, module(exports)).unwrap();
        let instance = Instance::new(&mut store, &module, &[]).unwrap();
        timer.time(format!("export/of-{exports}"), || {
            instance.get_func(&mut store, "last").unwrap()
        });
        instance
    });
    timer.time("store/new", || Store::new(&engine, ()));

    let memory = instance.get_memory(&mut store, "memory").unwrap();
    let mut buffer = vec![1; MEBIBYTE];
    for (name, size) in SIZES {
        let buffer = &mut buffer[..size];
        timer.time(format!("memory/write-{name}"), || memory.write(&mut store, 0, buffer).unwrap());
        timer.time(format!("memory/read-{name}"), || memory.read(&store, 0, buffer).unwrap());
    }
    timer.time("memory/data", || black_box(memory).data(&store)[0]);

    let global = instance.get_global(&mut store, "global").unwrap();
    timer.time("global/get", || global.get(&mut store).i64());
    timer.time("global/set", || global.set(&mut store, black_box(1_i64).into()).unwrap());

    let table = instance.get_table(&mut store, "table").unwrap();
    let function = Ref::Func(instance.get_func(&mut store, "same"));
    timer.time("table/set", || table.set(&mut store, 1, function.clone()).unwrap());
    timer.time("table/get", || table.get(&mut store, 1).unwrap());

    timer.time("externref/new", || ExternRef::new(RootScope::new(&mut store), 1_u64).is_ok());
    let reference = ExternRef::new(&mut store, 1_u64).unwrap();
    timer.time("externref/data", || {
        *reference.data(&store).unwrap().unwrap().downcast_ref::<u64>().unwrap()
    });
    type Nullable = Option<Rooted<ExternRef>>;
    let same = instance.get_typed_func::<Nullable, Nullable>(&mut store, "same").unwrap();
    timer
        .time("externref/pass", || same.call(RootScope::new(&mut store), Some(reference)).unwrap());

    let trap = instance.get_typed_func::<u32, u32>(&mut store, "trap").unwrap();
    for depth in DEPTHS {
        timer.time(format!("trap/{depth}-deep"), || trap.call(&mut store, depth).unwrap_err());
    }
    let fault = instance.get_typed_func::<(), u32>(&mut store, "fault").unwrap();
    timer.time("trap/out-of-bounds", || fault.call(&mut store, ()).unwrap_err());
}
