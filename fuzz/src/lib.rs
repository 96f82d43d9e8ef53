//! What the fuzz targets share: a module to put hints on, seeds, and the laws that hints obey.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use sealift::Options;
use sealift::hints::{self, Selection, Unmentioned};
use sealift_differential::{Pair, Rng};
use sealift_ir::Module;

/// The folders whose `.wat` files are seeds.
const SEED_FOLDERS: [&str; 4] = ["tests/cases", "tests/passes", "benches/hinted", "examples"];

/// The module that is given the fuzzer's hints.
pub static SUBJECT: LazyLock<Module> =
    LazyLock::new(|| sealift::parse_module(include_str!("subject.wat")).unwrap());

/// Writes a target's seeds where cargo-fuzz keeps its corpus, and keeps all work on this thread,
/// so that an input always has the same coverage.
pub fn prepare(target: &str, seeds: impl FnOnce() -> Vec<Vec<u8>>) {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let corpus = repository().join("fuzz/corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (index, seed) in seeds().iter().enumerate() {
        fs::write(corpus.join(format!("seed-{index}")), seed).unwrap();
    }
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// The repository's own modules in the text format.
pub fn texts() -> Vec<Vec<u8>> {
    let mut pending = Vec::from(SEED_FOLDERS.map(|folder| repository().join(folder)));
    let mut texts = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() && !path.ends_with("target") {
            pending.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "wat") {
            texts.push(fs::read(path).unwrap());
        }
    }
    texts.sort();
    texts
}

/// [`SUBJECT`] with various profiles and random hints.
pub fn hinted_subjects() -> Vec<Module> {
    let pair = Pair { module: SUBJECT.bytes(), reference: SUBJECT.bytes() };
    let both = |seed| {
        let profiled = pair.run_instrumented(&Options::default(), Rng::with_seed(seed)).unwrap();
        [profiled, sealift_differential::with_random_hints(pair.module, Rng::with_seed(seed))]
    };
    (0..8).flat_map(both).map(|binary| Module::parse(binary).unwrap()).collect()
}

/// Checks that a module's hints come back from their sections, and from a hints file unless that
/// says which it left out. Gives those.
pub fn check_round_trips(module: &Module) -> Vec<hints::Omission> {
    let rewritten = Module::parse(module.hints.write_into(module.bytes()).unwrap()).unwrap();
    assert_eq!(rewritten.hints, module.hints);

    let listing = hints::show(module, Selection::Hinted).unwrap();
    let applied = hints::apply(module, None, listing.text.as_bytes(), Unmentioned::Remove);
    let applied = applied.unwrap_or_else(|error| panic!("{error}\nin\n{}", listing.text));
    assert!(applied.stale.is_empty(), "{:?}", applied.stale);
    if listing.omissions.is_empty() {
        assert_eq!(Module::parse(applied.binary).unwrap().hints, module.hints);
    }
    listing.omissions
}
