//! The whole compiler beside wasmi. The input makes the choices of a differential case: its
//! generator, options, hints, arguments and module.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sealift_differential::{Case, Generator, Rng, Size};

/// Enough choices for a few functions.
const SEED_BYTES: usize = 2000;

fuzz_target!(init: sealift_fuzz::prepare("pipeline", seeds), |script: &[u8]| {
    let mut rng = Rng::with_script(script);
    let case = Case::new(Generator::random(&mut rng), Size::Small, rng);
    if let Err(difference) = case.check() {
        case.save("fuzz/artifacts/pipeline/module".as_ref()).unwrap();
        panic!("{difference}");
    }
});

/// Any bytes are a script, so these only have to differ.
fn seeds() -> Vec<Vec<u8>> {
    let script = |seed| {
        let mut script = vec![0; SEED_BYTES];
        Rng::with_seed(seed).fill(&mut script);
        script
    };
    (0..50).map(script).collect()
}
