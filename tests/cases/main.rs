//! Runs every script in this folder.

#[path = "../common/mod.rs"]
mod common;

mod huge_functions;
mod runner;

use std::fs;
use std::num::NonZeroU32;
use std::path::Path;

use sealift::{Cpu, Options};
use sealift_ir::RangeBudget;

fn failures(options: &Options) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let scripts = paths.filter(|path| path.extension().is_some_and(|end| end == "wast"));
    let reports: Vec<_> = scripts.map(|path| sealift::wast::run_file(&path, options)).collect();
    assert!(!reports.is_empty(), "there are no scripts");
    reports.iter().flat_map(|report| &report.failures).map(ToString::to_string).collect()
}

#[test]
fn cases_pass_with_every_pass() {
    let failures = failures(&Options::default());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn cases_pass_on_the_oldest_cpu() {
    let failures = failures(&Options { cpu: Cpu::Baseline, ..Options::default() });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn cases_pass_without_each_pass() {
    for name in sealift::pass_names() {
        let mut options = Options::default();
        options.passes.disable(name).unwrap();
        let failures = failures(&options);
        assert!(failures.is_empty(), "without {name}:\n{}", failures.join("\n"));
    }
}

#[test]
fn cases_pass_with_guards_failing() {
    for period in [1, 3] {
        let mut options = Options::default();
        options.passes.failing_guards = NonZeroU32::new(period);
        let failures = failures(&options);
        assert!(failures.is_empty(), "one in {period}:\n{}", failures.join("\n"));
    }
}

#[test]
fn values_in_the_frame_mix_with_those_in_registers() {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/frame_slots.wast");
    let mut options = Options::default();
    options.heap.collects_always = true;
    for steps in [0, 4, 16, 64, 256] {
        for period in [0, 1, 3] {
            options.passes.range_budget = RangeBudget::of(steps);
            options.passes.failing_guards = NonZeroU32::new(period);
            let failures = sealift::wast::run_file(&script, &options).failures;
            assert!(failures.is_empty(), "{steps} steps, one in {period}: {}", failures[0]);
        }
    }
}
