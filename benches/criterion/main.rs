//! Benchmarks of the compiler and of its hint-driven passes: `cargo bench -p sealift-benches`.

mod compile_time;
mod hints;

fn main() {
    let mut criterion = criterion::Criterion::default().configure_from_args();
    hints::measure(&mut criterion);
    hints::measure_deoptimization(&mut criterion);
    compile_time::measure(&mut criterion);
    criterion.final_summary();
}
