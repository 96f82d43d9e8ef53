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
            ("unhinted", prepare(&unhinted.join("\n"), &Options::default())),
            ("hinted", prepare(hinted, &Options::default())),
            ("hinted, pass off", prepare(hinted, &without_pass)),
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

fn prepare(text: &str, options: &Options) -> impl FnMut() -> Value + use<> {
    let module = sealift::compile(text, options).unwrap().load().unwrap();
    let mut store = Store::new();
    let instance = store.instantiate(&module, &[]).unwrap();
    let run = store.export(instance, "run").and_then(Extern::function).unwrap();
    move || store.call(run, &[Value::I32(ITEMS)]).unwrap()[0]
}
