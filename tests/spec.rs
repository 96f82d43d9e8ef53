//! The specification's test suite, from the checkout of WebAssembly/testsuite that `SEALIFT_SPEC`
//! names. It is not part of this repository, so these tests run only by name:
//! `cargo test --test spec`.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::{env, fs, panic};

use sealift::Options;
use sealift::text::Document;
use wasmparser::{Validator, WasmFeatures};
use wast::{QuoteWat, Wast, WastDirective, WastExecute};

/// Lines of the form `FILE: FEATURE, FEATURE`.
const EXCLUDED: &str = include_str!("spec_excluded.txt");

const SUPPORTED: WasmFeatures = WasmFeatures::WASM2
    .union(WasmFeatures::MULTI_MEMORY)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::RELAXED_SIMD)
    .union(WasmFeatures::WIDE_ARITHMETIC)
    .union(WasmFeatures::CUSTOM_PAGE_SIZES)
    .union(WasmFeatures::MEMORY64)
    .union(WasmFeatures::FUNCTION_REFERENCES)
    .union(WasmFeatures::GC);

/// What the suite holds beside its top-level scripts that Sealift must pass too.
const EXTENSIONS: [&str; 3] =
    ["proposals/wide-arithmetic", "proposals/custom-page-sizes", "custom/branch_hint.wast"];

/// The rest of WebAssembly 3.0.
const LATER_FEATURES: [(WasmFeatures, &str); 1] = [(WasmFeatures::EXCEPTIONS, "exceptions")];

fn suite() -> PathBuf {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/spec");
    env::var_os("SEALIFT_SPEC").map_or_else(default, PathBuf::from)
}

/// The script at `place` in the suite, or those in the folder there, by their paths in the suite.
fn scripts_at(place: &str) -> Vec<(String, PathBuf)> {
    let path = suite().join(place);
    if path.is_file() {
        return vec![(place.into(), path)];
    }
    let entries = fs::read_dir(&path)
        .unwrap_or_else(|error| panic!("cannot read {path:?}: {error}; set SEALIFT_SPEC"));
    let mut scripts: Vec<_> = entries
        .map(Result::unwrap)
        .map(|entry| (Path::new(place).join(entry.file_name()).display().to_string(), entry.path()))
        .filter(|(name, _)| name.ends_with(".wast"))
        .collect();
    assert!(!scripts.is_empty(), "{path:?} holds no scripts; set SEALIFT_SPEC");
    scripts.sort();
    scripts
}

/// The suite's top-level scripts, and those of the extensions.
fn scripts() -> Vec<(String, PathBuf)> {
    [""].into_iter().chain(EXTENSIONS).flat_map(scripts_at).collect()
}

fn exclusions() -> impl Iterator<Item = &'static str> {
    EXCLUDED.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The modules that a script takes to be valid.
fn valid_modules(path: &Path) -> Vec<Vec<u8>> {
    let script = fs::read(path).unwrap();
    let document = Document::new(Some(path), &script).unwrap();
    let buffer = document.buffer().unwrap();
    let directives = document.parse::<Wast>(&buffer).unwrap().directives;
    let modules = directives.into_iter().filter_map(|directive| match directive {
        WastDirective::Module(module) | WastDirective::ModuleDefinition(module) => Some(module),
        WastDirective::AssertUnlinkable { module, .. }
        | WastDirective::AssertTrap { exec: WastExecute::Wat(module), .. } => {
            Some(QuoteWat::Wat(module))
        }
        _ => None,
    });
    modules.map(|mut module| document.encode_quoted(&mut module).unwrap()).collect()
}

#[test]
fn exactly_the_scripts_that_need_later_features_are_excluded() {
    let all = LATER_FEATURES.iter().fold(SUPPORTED, |all, &(feature, _)| all | feature);
    let mut derived = Vec::new();
    let mut only_2_0 = 0;
    for (name, path) in scripts() {
        let modules = valid_modules(&path);
        let suffices = |features| {
            let validate = |module| Validator::new_with_features(features).validate_all(module);
            modules.iter().all(|module| validate(module).is_ok())
        };
        assert!(suffices(all), "{name} needs more than WebAssembly 3.0");
        only_2_0 += usize::from(suffices(WasmFeatures::WASM2));
        if !suffices(SUPPORTED) {
            let needed = LATER_FEATURES.iter().filter(|&&(feature, _)| !suffices(all - feature));
            let needed: Vec<_> = needed.map(|&(_, feature)| feature).collect();
            derived.push(format!("{name}: {}", needed.join(", ")));
        }
    }
    println!("{only_2_0} scripts need only WebAssembly 2.0; {} are excluded", derived.len());
    assert!(exclusions().eq(&derived), "spec_excluded.txt should list:\n{}", derived.join("\n"));
}

#[test]
fn every_other_script_passes() {
    run_scripts(&Options::default());
}

#[test]
fn they_pass_with_a_collection_at_every_allocation_and_failing_guards() {
    let mut options = Options::default();
    options.heap.collects_always = true;
    options.passes.failing_guards = NonZeroU32::new(3);
    run_scripts(&options);
}

fn run_scripts(options: &Options) {
    let mut scripts = scripts();
    scripts.retain(|(name, _)| !exclusions().any(|line| line.starts_with(&format!("{name}:"))));
    let (mut directives, mut failed) = (0, Vec::new());
    for (name, path) in &scripts {
        // One script's panic should not hide the results of the others.
        let report = panic::catch_unwind(|| sealift::wast::run_file(path, options));
        report.iter().flat_map(|report| &report.failures).for_each(|failure| println!("{failure}"));
        match report {
            Ok(report) if report.failures.is_empty() => directives += report.passed,
            _ => failed.push(name),
        }
    }
    println!("{} scripts passed, with {directives} directives", scripts.len() - failed.len());
    assert!(failed.is_empty(), "{} scripts failed: {failed:?}", failed.len());
}
