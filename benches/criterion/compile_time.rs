//! The time from a binary module to linked code, on all cores. Generated modules come in two
//! sizes, whose throughputs match if compiling is linear. `SEALIFT_CORPUS` may name a folder of
//! further `.wasm` files, such as the one that `corpus/build.py` fills.

use std::path::Path;
use std::{env, fs};

use criterion::{Criterion, SamplingMode, Throughput};
use sealift::Options;

const SIZES: [usize; 2] = [100, 1000];

/// A loop with a branch and accesses to memory.
const STATEMENT: &str = "
    (loop $next
      (if (i32.load8_u (local.get $at))
        (then (local.set $sum (i32.add (local.get $sum) (i32.load (local.get $at)))))
        (else (i32.store offset=4 (local.get $at) (local.get $sum))))
      (local.set $at (i32.add (local.get $at) (i32.const 8)))
      (br_if $next (i32.lt_u (local.get $at) (local.get $sum))))";

pub fn measure(criterion: &mut Criterion) {
    let mut modules = Vec::new();
    modules.extend(SIZES.map(|size| (format!("{size} functions"), generate(size, 1))));
    modules.extend(SIZES.map(|size| (format!("{size} loops in a function"), generate(1, size))));
    if let Some(folder) = env::var_os("SEALIFT_CORPUS") {
        modules.extend(read_corpus(Path::new(&folder)));
    }

    let options = Options::default();
    let mut group = criterion.benchmark_group("compile");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for (name, binary) in modules {
        group.throughput(Throughput::Bytes(binary.len() as u64));
        group.bench_function(name, |bencher| {
            bencher.iter(|| sealift::compile(binary.as_slice(), &options).unwrap());
        });
    }
}

fn generate(functions: usize, statements: usize) -> Vec<u8> {
    let body = STATEMENT.repeat(statements);
    let function = |index| {
        format!(
            "(func (export \"{index}\") (param $at i32) (param $sum i32) (result i32)
               {body} (local.get $sum))"
        )
    };
    let text = format!("(module (memory 1) {})", (0..functions).map(function).collect::<String>());
    sealift::text::assemble(None, text.as_bytes()).unwrap()
}

fn read_corpus(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{folder:?}: {error}"));
    let mut modules: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "wasm"))
        .map(|path| (path.file_stem().unwrap().display().to_string(), fs::read(path).unwrap()))
        .collect();
    assert!(!modules.is_empty(), "{folder:?} holds no .wasm files");
    modules.sort();
    modules
}
