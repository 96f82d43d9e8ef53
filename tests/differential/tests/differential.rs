//! A short campaign for each generator, and checks that the generators reach the passes.

use std::num::NonZeroU32;
use std::path::Path;

use sealift::Options;
use sealift_differential::{Campaign, Generator, Rng, Size, Tally};

/// At least `returning_share` of all calls must return, since one that traps early tests little.
fn run(generator: Generator, [small, large]: [u64; 2], returning_share: f64) {
    for (size, count) in [(Size::Small, small), (Size::Large, large)] {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("differential");
        let campaign = Campaign {
            first: 0,
            count,
            generator: Some(generator),
            size: Some(size),
            folder,
            trace: false,
        };
        let report = campaign.run().unwrap();
        println!("{report}");
        assert!(report.failed.is_empty(), "seeds {:?} failed", report.failed);
        let Tally { calls, returned, deoptimizations, .. } = report.passed[&generator];
        assert!(deoptimizations > count / 2, "too few guards failed");
        assert!(returned as f64 > returning_share * calls as f64, "too few calls returned");
    }
}

#[test]
fn wasm_smith_modules() {
    run(Generator::Smith, [1000, 1000], 0.25);
}

#[test]
fn structured_programs() {
    run(Generator::Structured, [3000, 800], 0.7);
}

#[test]
fn programs_with_exceptions() {
    run(Generator::Exceptions, [1500, 500], 0.7);
}

#[test]
fn programs_with_objects() {
    run(Generator::Objects, [2000, 250], 0.5);
}

#[test]
fn counted_loops() {
    run(Generator::Counted, [1000, 800], 0.6);
}

#[test]
fn modules_with_relaxed_simd() {
    run(Generator::Relaxed, [60, 60], 0.9);
}

/// The graphs of a module after a pass.
fn dumps(generator: Generator, size: Size, seed: usize, pass: &str, failing_guards: u32) -> String {
    let mut options = Options::default();
    options.passes.failing_guards = NonZeroU32::new(failing_guards);
    options.passes.dump_after(pass).unwrap();
    let text = generator.generate(size, &mut Rng::with_seed(seed as u64));
    sealift::compile(text, &options).unwrap().dumps
}

#[test]
fn many_guards_in_inlined_code_rebuild_structs() {
    let has_one = |&seed: &usize| {
        let is_one = |line: &str| line.matches('@').count() > 1 && line.contains("struct ");
        dumps(Generator::Objects, Size::Large, seed, "escape", 7).lines().any(is_one)
    };
    let modules = (0..60).filter(has_one).count();
    assert!(modules >= 10, "only {modules} modules have such a guard");
}

#[test]
fn many_counted_loops_are_vectorized() {
    const LOOPS: usize = 200;
    // A small module has one loop.
    let vectorized_in = |seed| {
        let dumps = dumps(Generator::Counted, Size::Small, seed, "vectorize", 0);
        dumps.split("after vectorize").filter(|graph| graph.contains("(u128 ")).count()
    };
    let vectorized: usize = (0..LOOPS).map(vectorized_in).sum();
    assert!(3 * vectorized > LOOPS, "only {vectorized} of {LOOPS} loops are vectorized");
}
