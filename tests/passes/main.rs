//! Tests of single passes. Each is a module `PASS/NAME.wat`, whose comments say what must hold:
//!
//! ```text
//! ;; $sum has Load(u32 +8)       the graph of `$sum` after the pass holds this text
//! ;; $sum has 4 x Store          ... exactly four times
//! ;; $sum lacks Call             ... nowhere
//! ;; run sum(3, -1) = 2          an export's results, with the pass on and off
//! ;; run div(1, 0) traps integer divide by zero
//! ```
//!
//! The graphs of the functions that a case names, after the last run of the pass, are also compared
//! with `PASS/NAME.snap`. To rewrite the snapshots, which leaves the checks above in force:
//!
//! ```text
//! UPDATE_SNAPSHOTS=1 cargo test --test passes
//! ```

mod budgets;
mod case;
mod directive;
mod division;

use std::fs;
use std::path::{Path, PathBuf};

use case::Case;
use sealift::{Extern, Options, Store, Value};

/// The text that `piece` gives for each number below `count`.
fn repeat(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// The results of the export `run` of a generated module.
fn call(text: &str, options: &Options, argument: i32) -> Vec<Value> {
    let module = sealift::compile(text, options).unwrap().load().unwrap();
    let mut store = Store::with_heap(options.heap);
    let instance = store.instantiate(&module, &[]).unwrap();
    let function = store.export(instance, "run").and_then(Extern::function).unwrap();
    store.call(function, &[Value::I32(argument)]).unwrap()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

fn cases() -> Vec<Case> {
    let folders = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes"));
    let files = folders.iter().filter(|path| path.is_dir()).flat_map(|folder| entries(folder));
    files.filter(|path| path.extension().is_some_and(|end| end == "wat")).map(Case::read).collect()
}

fn assert_all(check: fn(&Case) -> Vec<String>) {
    let failures_of = |case: &Case| {
        let path = case.path.display();
        check(case).iter().map(|failure| format!("{path}: {failure}\n")).collect::<String>()
    };
    let failures: String = cases().iter().map(failures_of).collect();
    assert!(failures.is_empty(), "\n{failures}");
}

#[test]
fn graphs_pass_their_checks() {
    assert_all(Case::check_graphs);
}

#[test]
fn graphs_match_their_snapshots() {
    assert_all(Case::check_snapshot);
}

#[test]
fn results_are_right_with_the_pass_on_and_off() {
    assert_all(Case::check_results);
}

#[test]
fn results_are_right_wherever_the_budgets_run_out() {
    assert_all(Case::check_small_budgets);
}

#[test]
fn every_pass_has_a_case() {
    let cases = cases();
    for name in sealift::pass_names() {
        assert!(cases.iter().any(|case| case.pass == name), "tests/passes/{name} has no case");
    }
}
