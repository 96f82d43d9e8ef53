//! The specification's test suite, from the checkout of WebAssembly/testsuite that `SEALIFT_SPEC`
//! names. It is not part of this repository, so these tests run only by name:
//! `cargo test --test spec`.

#[path = "differential/src/hints.rs"]
mod hints;
#[path = "differential/src/laziness.rs"]
mod laziness;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, panic};

use fastrand::Rng;
use sealift::Options;
use sealift_ir::RangeBudget;
use wast::lexer::{Lexer, TokenKind};

/// What the suite holds beside its top-level scripts that Sealift must pass too.
const EXTENSIONS: [&str; 3] =
    ["proposals/wide-arithmetic", "proposals/custom-page-sizes", "custom/branch_hint.wast"];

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

#[test]
fn every_script_passes() {
    run_all(&Options::default(), |binary| binary);
}

#[test]
fn they_pass_with_a_collection_at_every_allocation_and_failing_guards() {
    let mut options = Options::default();
    options.heap.collects_always = true;
    options.passes.failing_guards = NonZeroU32::new(3);
    run_all(&options, |binary| binary);
}

#[test]
fn they_pass_with_values_in_the_frame_as_in_huge_functions() {
    let mut options = Options::default();
    options.heap.collects_always = true;
    options.passes.range_budget = RangeBudget::of(0);
    run_all(&options, |binary| binary);
}

#[test]
fn they_pass_when_compiled_lazily_with_failing_guards() {
    let mut options = Options { lazy: true, ..Options::default() };
    options.passes.failing_guards = NonZeroU32::new(3);
    assert!(run_all(&options, |binary| binary) > 1000, "too few guards failed");
}

#[test]
fn they_pass_in_drafts() {
    let mut options = laziness::drafting();
    options.heap.collects_always = true;
    let exits = laziness::without_compiling_ahead(|| run_all(&options, |binary| binary));
    assert!(exits > 0, "no handler ran in a generic body");
}

fn with_random_hints(binary: Vec<u8>) -> Vec<u8> {
    hints::scatter(&binary, &mut Rng::with_seed(binary.len() as u64))
}

#[test]
fn they_pass_with_random_hints_and_with_those_inverted() {
    let as_given = run_all(&Options::default(), with_random_hints);
    let inverted = run_all(&Options::default(), |binary| hints::invert(&with_random_hints(binary)));
    assert!(as_given > 0 && inverted > 0, "no guard failed");
}

#[test]
fn they_pass_with_guards_that_fail_on_purpose() {
    for period in [1, 3] {
        let mut options = Options::default();
        options.passes.failing_guards = NonZeroU32::new(period);
        assert!(run_all(&options, |binary| binary) > 1000, "too few guards failed");
    }
}

/// Gives the number of frames that left speculative code.
fn run_all(options: &Options, transform: fn(Vec<u8>) -> Vec<u8>) -> u64 {
    let scripts = scripts();
    let (mut directives, mut deoptimizations, mut failed) = (0, 0, Vec::new());
    for (name, path) in &scripts {
        // One script's panic should not hide the results of the others.
        let report = panic::catch_unwind(|| {
            sealift::wast::run_transformed(path, &fs::read(path).unwrap(), options, &transform)
        });
        report.iter().flat_map(|report| &report.failures).for_each(|failure| println!("{failure}"));
        match report {
            Ok(report) if report.failures.is_empty() => {
                directives += report.passed;
                deoptimizations += report.deoptimizations;
            }
            _ => failed.push(name),
        }
    }
    println!("{} scripts passed, with {directives} directives", scripts.len() - failed.len());
    assert!(failed.is_empty(), "{} scripts failed: {failed:?}", failed.len());
    deoptimizations
}

/// The script with its text modules in binary. Only wabt reads the folded form of the legacy `try`.
fn with_binary_modules(script: &str) -> String {
    let lexer = Lexer::new(script);
    let tokens = lexer.iter(0).map(Result::unwrap);
    let tokens: Vec<_> = tokens.filter(|token| token.kind != TokenKind::Whitespace).collect();
    let (mut converted, mut copied, mut open) = (String::new(), 0, Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        match token.kind {
            TokenKind::LParen => open.push(index),
            TokenKind::RParen => {
                let form = &tokens[open.pop().unwrap()..];
                if form[1].src(script) == "module" && form[2].src(script) != "quote" {
                    let (start, end) = (form[0].offset, token.offset + 1);
                    let bytes = wat2wasm(&script[start..end]);
                    let bytes: String = bytes.iter().map(|byte| format!("\\{byte:02x}")).collect();
                    // Failures keep their line numbers.
                    let lines = "\n".repeat(script[start..end].matches('\n').count());
                    converted += &script[copied..start];
                    converted += &format!("(module binary \"{bytes}\"{lines})");
                    copied = end;
                }
            }
            _ => {}
        }
    }
    converted + &script[copied..]
}

fn wat2wasm(module: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("module.wat"), module).unwrap();
    let status = Command::new("wat2wasm")
        .args(["--enable-exceptions", "--enable-tail-call", "--no-check", "module.wat"])
        .current_dir(&folder)
        .status()
        .unwrap_or_else(|error| panic!("cannot run wat2wasm: {error}; install wabt"));
    assert!(status.success(), "wat2wasm refused {module}");
    fs::read(folder.path().join("module.wasm")).unwrap()
}

#[test]
fn the_scripts_for_legacy_exceptions_pass() {
    for (name, path) in scripts_at("legacy") {
        let script = with_binary_modules(&fs::read_to_string(&path).unwrap());
        for period in [0, 1, 3] {
            let mut options = Options::default();
            options.passes.failing_guards = NonZeroU32::new(period);
            options.heap.collects_always = period != 0;
            let report = sealift::wast::run(&path, script.as_bytes(), &options);
            report.failures.iter().for_each(|failure| println!("{failure}"));
            assert!(report.failures.is_empty() && report.passed > 0, "{name} failed");
        }
    }
}
