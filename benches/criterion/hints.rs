//! What a hint gains. Each module runs without its hints, with them, and with them but without
//! the pass that they drive, which shows how much of the gain is that pass's.

use criterion::Criterion;
use sealift::{Extern, Options, Store, Value};

const MODULES: [(&str, &str); 3] = [
    ("inline", include_str!("../hinted/inline.wat")),
    ("defer", include_str!("../hinted/defer.wat")),
    ("unroll", include_str!("../hinted/unroll.wat")),
];

/// The argument of `run`: few enough items for the first-level cache.
const ITEMS: i32 = 8192;

pub fn measure(criterion: &mut Criterion) {
    for (pass, hinted) in MODULES {
        let unhinted: Vec<_> = hinted.lines().filter(|line| !line.contains("(@metadata")).collect();
        let mut without_pass = Options::default();
        without_pass.passes.disable(pass).unwrap();
        let variants = [
            ("unhinted", prepare(&unhinted.join("\n"), &Options::default(), ITEMS)),
            ("hinted", prepare(hinted, &Options::default(), ITEMS)),
            ("hinted, pass off", prepare(hinted, &without_pass, ITEMS)),
        ];

        let mut group = criterion.benchmark_group(pass);
        let mut first_result = None;
        for (name, mut run) in variants {
            let result = run();
            assert_eq!(*first_result.get_or_insert(result), result, "{pass}, {name}");
            group.bench_function(name, |bencher| bencher.iter(&mut run));
        }
    }
}

/// What it costs a loop to take a pruned path once in a million iterations.
pub fn measure_deoptimization(criterion: &mut Criterion) {
    let text = include_str!("../hinted/prune.wat");
    let mut without_guards = Options::default();
    without_guards.passes.disable("speculate").unwrap();
    let mut group = criterion.benchmark_group("pruned path");
    for (name, options, is_taken) in [
        ("never taken", &Options::default(), false),
        ("taken once in a million", &Options::default(), true),
        ("taken once in a million, not pruned", &without_guards, true),
    ] {
        let mut run = prepare(text, options, is_taken.into());
        group.bench_function(name, |bencher| bencher.iter(&mut run));
    }
}

fn prepare(text: &str, options: &Options, argument: i32) -> impl FnMut() -> Value + use<> {
    let module = sealift::compile(text, options).unwrap().load().unwrap();
    let mut store = Store::new();
    let instance = store.instantiate(&module, &[]).unwrap();
    let run = store.export(instance, "run").and_then(Extern::function).unwrap();
    move || store.call(run, &[Value::I32(argument)]).unwrap()[0]
}
