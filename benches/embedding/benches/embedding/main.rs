//! Sealift's embedding API beside Wasmtime's. Each group has one benchmark for each engine.

mod calls;
mod instances;

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};

criterion_group! {
    name = benches;
    // An iteration takes microseconds at most, so a second gives plenty of samples.
    config = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .nresamples(10_000);
    targets = calls::all, instances::all
}
criterion_main!(benches);
