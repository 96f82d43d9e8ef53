//! One `.wat` file, and the ways in which it is checked.

use std::path::PathBuf;
use std::{env, fs};

use sealift::{Compilation, Options, Store};

use crate::directive::{GraphCheck, Run};

pub struct Case {
    pub path: PathBuf,
    /// The pass, or a stage such as `lift`, which is the name of the case's folder.
    pub pass: String,
    checks: Vec<GraphCheck>,
    runs: Vec<Run>,
}

impl Case {
    pub fn read(path: PathBuf) -> Self {
        let pass = path.parent().unwrap().file_name().unwrap().to_string_lossy().into_owned();
        let (mut checks, mut runs) = (Vec::new(), Vec::new());
        for line in fs::read_to_string(&path).unwrap().lines().map(str::trim) {
            let complaint = format!("{}: cannot read `{line}`", path.display());
            if let Some(check) = line.strip_prefix(";; $") {
                checks.push(GraphCheck::parse(check).expect(&complaint));
            } else if let Some(run) = line.strip_prefix(";; run ") {
                runs.push(Run::parse(run).expect(&complaint));
            }
        }
        assert!(!checks.is_empty(), "{} checks no graph", path.display());
        assert!(!runs.is_empty(), "{} runs nothing", path.display());
        Self { path, pass, checks, runs }
    }

    pub fn check_graphs(&self) -> Vec<String> {
        self.checks.iter().filter_map(|check| check.failure(&self.graph(&check.function))).collect()
    }

    pub fn check_snapshot(&self) -> Vec<String> {
        let mut functions: Vec<_> = self.checks.iter().map(|check| &check.function).collect();
        functions.dedup();
        let graphs = functions.iter().map(|name| format!("${name}\n{}", self.graph(name)));
        let found = graphs.collect::<Vec<_>>().join("\n");

        let path = self.path.with_extension("snap");
        if env::var_os("UPDATE_SNAPSHOTS").is_some() {
            fs::write(&path, &found).unwrap();
        }
        let expected = fs::read_to_string(&path).unwrap_or_default();
        if expected.lines().eq(found.lines()) {
            return Vec::new();
        }
        vec![format!("the snapshot differs; UPDATE_SNAPSHOTS=1 would make it\n{found}")]
    }

    pub fn check_results(&self) -> Vec<String> {
        let mut failures = self.failed_runs("the pass on", &Options::default());
        let mut options = Options::default();
        // A stage cannot be turned off, so it runs without any of the passes instead.
        let is_stage = sealift::pass_names().all(|name| name != self.pass);
        for name in sealift::pass_names().filter(|&name| is_stage || name == self.pass) {
            options.passes.disable(name).unwrap();
        }
        failures.extend(self.failed_runs("the pass off", &options));
        failures
    }

    /// Gives the passes more and more steps, until all of them have enough.
    pub fn check_small_budgets(&self) -> Vec<String> {
        let (mut options, mut failures) = (Options::default(), Vec::new());
        let complete = self.compile(&options);
        let mut previous = Vec::new();
        for steps in std::iter::successors(Some(0), |steps| Some(steps + 1 + steps / 2)) {
            options.passes.pass_budget = Some(steps);
            let code = self.compile(&options).artifact().code.clone();
            if code == complete.artifact().code {
                break;
            } else if code != previous {
                failures.extend(self.failed_runs(&format!("a budget of {steps}"), &options));
            }
            previous = code;
        }
        failures
    }

    /// The runs share one instance, so each sees what the earlier ones wrote.
    fn failed_runs(&self, mode: &str, options: &Options) -> Vec<String> {
        let mut store = Store::new();
        let instance = store.instantiate(&self.compile(options).load().unwrap(), &[]).unwrap();
        let failures = self.runs.iter().filter_map(|run| run.failure(&mut store, instance));
        failures.map(|failure| format!("with {mode}: {failure}")).collect()
    }

    /// A function's graph after the last run of the pass.
    fn graph(&self, function: &str) -> String {
        let mut options = Options::default();
        options.passes.dump_after(&self.pass).unwrap();
        options.passes.dump_function = Some(function.into());
        let dumps = self.compile(&options).dumps;
        let Some((_, graph)) = dumps.rsplit_once(&format!("\" after {}\n", self.pass)) else {
            panic!("{} has no function ${function}", self.path.display());
        };
        // The function's other bodies, whose titles differ, may follow.
        format!("{}\n", graph.split("\n\n").next().unwrap())
    }

    fn compile(&self, options: &Options) -> Compilation {
        let compilation = sealift::compile_file(&self.path, options);
        compilation.unwrap_or_else(|error| panic!("{error}"))
    }
}
