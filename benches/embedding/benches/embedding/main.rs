//! Sealift's embedding API beside Wasmtime's. Each group has one benchmark for each engine.

mod calls;
mod instances;
mod items;
mod modules;
mod wasi;

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};

/// Adds the benchmarks of the engine with this name.
struct Timer<'a>(&'a mut Criterion, &'static str);

impl Timer<'_> {
    fn time<R>(&mut self, group: impl Into<String>, mut operation: impl FnMut() -> R) {
        let mut group = self.0.benchmark_group(group);
        group.bench_function(self.1, |bencher| bencher.iter(&mut operation));
    }
}

criterion_group! {
    name = benches;
    // An iteration takes a millisecond at most, so a second gives plenty of samples.
    config = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .nresamples(10_000);
    targets = calls::all, instances::all, items::all, modules::all, wasi::all
}
criterion_main!(benches);
