//! What is done with a module besides running it: validating, storing, loading and linking it.

use std::fs;
use std::path::Path;

use criterion::Criterion;

use crate::Timer;

const FUNCTIONS: [usize; 2] = [1, 2000];
const IMPORTS: usize = 50;

/// Each function has a loop, a branch and some accesses to memory.
fn module(functions: usize) -> Vec<u8> {
    let function = |index| {
        format!(
            "(func $f{index} (param $n i32)
               (loop $again
                 (if (i32.load8_u offset={index} (local.get $n))
                   (then (i32.store (local.get $n) (i32.mul (local.get $n) (i32.load (local.get $n))))))
                 (br_if $again (local.tee $n (i32.sub (local.get $n) (i32.const 1))))))"
        )
    };
    let fields: String = (0..functions).map(function).collect();
    let names: String = (0..functions).map(|index| format!(" $f{index}")).collect();
    wat::parse_str(format!(r#"(memory 1) (table (export "") funcref (elem {names})) {fields}"#))
        .unwrap()
}

fn importer(names: &[String]) -> Vec<u8> {
    let import = |name| format!(r#"(import "host" "{name}" (func (param i32) (result i32)))"#);
    wat::parse_str(names.iter().map(import).collect::<String>()).unwrap()
}

pub fn all(criterion: &mut Criterion) {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("precompiled");
    let names: Vec<_> = (0..IMPORTS).map(|index| format!("name{index}")).collect();
    sealift(Timer(criterion, "sealift"), &file, &names);
    wasmtime(Timer(criterion, "wasmtime"), &file, &names);
}

fn sealift(mut timer: Timer<'_>, file: &Path, names: &[String]) {
    use sealift::{Engine, Linker, Module, Options, Store, precompiled};

    for count in FUNCTIONS {
        let (binary, group) = (module(count), |action| format!("{action}/{count}-functions"));
        timer.time(group("validate"), || sealift::validate(&binary).unwrap());
        timer.time(group("compile-and-serialize"), || {
            sealift::compile(&binary[..], &Options::default()).unwrap().precompiled()
        });
        let compilation = sealift::compile(binary, &Options::default()).unwrap();
        timer.time(group("serialize"), || compilation.precompiled());
        let bytes = compilation.precompiled();
        fs::write(file, &bytes).unwrap();
        // SAFETY: Sealift has just made the bytes, and the file stays as it is.
        unsafe {
            timer.time(group("deserialize"), || precompiled::from_bytes(&bytes).unwrap());
            timer.time(group("deserialize-file"), || precompiled::from_file(file).unwrap());
        }
    }

    let define = || {
        let mut linker = Linker::new();
        for name in names {
            linker.func_wrap("host", name, |it: i32| it).unwrap();
        }
        linker
    };
    timer.time("linker/define-50", define);
    let (linker, module) = (define(), Module::new(&Engine::default(), importer(names)).unwrap());
    timer.time("linker/resolve-50", || linker.instantiate_pre(&module).unwrap());
    timer.time("linker/instantiate-50", || linker.instantiate(&mut Store::new(), &module).unwrap());
}

fn wasmtime(mut timer: Timer<'_>, file: &Path, names: &[String]) {
    use wasmtime::{Engine, Linker, Module, Store};

    let engine = &Engine::default();
    for count in FUNCTIONS {
        let (binary, group) = (module(count), |action| format!("{action}/{count}-functions"));
        timer.time(group("validate"), || Module::validate(engine, &binary).unwrap());
        timer.time(group("compile-and-serialize"), || engine.precompile_module(&binary).unwrap());
        let module = Module::new(engine, binary).unwrap();
        timer.time(group("serialize"), || module.serialize().unwrap());
        let bytes = module.serialize().unwrap();
        fs::write(file, &bytes).unwrap();
        // SAFETY: Wasmtime has just made the bytes, and the file stays as it is.
        unsafe {
            timer.time(group("deserialize"), || Module::deserialize(engine, &bytes).unwrap());
            timer.time(group("deserialize-file"), || {
                Module::deserialize_file(engine, file).unwrap()
            });
        }
    }

    let define = || {
        let mut linker = Linker::new(engine);
        for name in names {
            linker.func_wrap("host", name, |it: i32| it).unwrap();
        }
        linker
    };
    timer.time("linker/define-50", define);
    let (linker, module) = (define(), Module::new(engine, importer(names)).unwrap());
    timer.time("linker/resolve-50", || linker.instantiate_pre(&module).unwrap());
    timer.time("linker/instantiate-50", || {
        linker.instantiate(Store::new(engine, ()), &module).unwrap()
    });
}
