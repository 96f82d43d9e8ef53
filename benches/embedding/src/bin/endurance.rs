//! `endurance MODULE.wasm`: what many instances of a WASI program and many modules take from the
//! process, and how soon after their deadlines endless loops stop.

use std::time::{Duration, Instant};
use std::{env, fs};

use sealift::{Engine, InstancePre, Linker, Module, Store, TrapKind};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const ENDLESS: &str = r#"(module (import "" "" (func $host)) (memory 16384)
  (func (export "loop") (loop (br 0)))
  (func (export "calls to the host") (loop (call $host) (br 0)))
  (func (export "fills of 1 KiB") (loop (memory.fill (i32.const 0) (i32.const 1) (i32.const 1024)) (br 0)))
  (func (export "fills of 1 GiB")
    (loop (memory.fill (i32.const 0) (i32.const 1) (i32.const 0x4000_0000)) (br 0))))"#;

fn main() -> Result {
    let path = env::args_os().nth(1).ok_or("usage: endurance MODULE.wasm")?;
    let engine = Engine::default();
    deadlines(&engine)?;
    instances(&link(&Module::new(&engine, fs::read(path)?)?)?)?;
    modules(&engine)
}

/// Gives each import a function that does nothing.
fn link(module: &Module) -> Result<InstancePre<()>> {
    let mut linker = Linker::new();
    for import in &module.info().imports {
        let ty = module.info().function_type(import.index).clone();
        linker.func_new(&import.module, &import.field, ty, |_, _, _| Ok(()))?;
    }
    Ok(linker.instantiate_pre(module)?)
}

fn deadlines(engine: &Engine) -> Result {
    let module = Module::new(engine, ENDLESS)?;
    for export in &module.info().exports {
        let mut delays = Vec::new();
        for _ in 0..100 {
            let mut store = Store::new();
            let instance = link(&module)?.instantiate(&mut store)?;
            let function = instance.get_typed_func::<(), ()>(&store, &export.name)?;
            let deadline = Instant::now() + Duration::from_millis(10);
            store.cancel_handle().set_deadline(Some(deadline));
            let outcome = function.call(&mut store, ());
            delays.push(deadline.elapsed());
            assert!(
                matches!(outcome, Err(sealift::RuntimeError::Trap(trap)) if trap.kind == TrapKind::TimedOut)
            );
        }
        delays.sort();
        println!(
            "{}: late by {:.2?} in the median, {:.2?} at worst",
            export.name, delays[50], delays[99]
        );
    }
    Ok(())
}

/// An instance that has written to the last byte of its memory.
fn instantiate(linked: &InstancePre<()>) -> Result<Store> {
    let mut store = Store::new();
    let memory = linked.instantiate(&mut store)?.get_memory(&store, "memory");
    let bytes = memory.ok_or("the module exports no memory")?.data_mut(&mut store)?;
    *bytes.last_mut().ok_or("the memory is empty")? = 1;
    Ok(store)
}

fn instances(linked: &InstancePre<()>) -> Result {
    let again = |count| (0..count).try_for_each(|_| instantiate(linked).map(drop));
    step("1,000 instances in turn", || again(1000))?;
    step("1,000,000 more", || again(1_000_000))?;
    let live = || (0..10_000).map(|_| instantiate(linked)).collect::<Result<Vec<_>>>();
    let stores = step("10,000 live instances", live)?;
    step("dropping them", || Ok(drop(stores)))
}

fn modules(engine: &Engine) -> Result {
    let data = "d".repeat(40_000);
    let compile = |number| {
        let text = format!(
            r#"(module (memory (export "memory") 1) (data (i32.const 0) "{data}")
              (func $start (i32.store (i32.const 0) (i32.const {number}))) (start $start))"#
        );
        let linked = link(&Module::new(engine, text)?)?;
        (0..2).try_for_each(|_| instantiate(&linked).map(drop))
    };
    step("100 modules, with two instances each", || (0..100).try_for_each(compile))?;
    step("10,000 more", || (0..10_000).try_for_each(compile))
}

/// Does some work, and prints its time and what the process then holds.
fn step<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    let (result, time) = (work()?, start.elapsed());
    let sizes =
        fs::read_to_string("/proc/self/smaps_rollup")? + &fs::read_to_string("/proc/self/status")?;
    let mib = |name| -> Result<f64> {
        let line = sizes.lines().find_map(|line| line.strip_prefix(name)).ok_or(name)?;
        Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
    };
    println!(
        "{name}: {time:.2?}, then {:.1} MiB resident, {:.1} MiB of page tables, {} mappings, {} descriptors",
        mib("Pss:")?,
        mib("VmPTE:")?,
        fs::read_to_string("/proc/self/maps")?.lines().count(),
        fs::read_dir("/proc/self/fd")?.count(),
    );
    Ok(result)
}
