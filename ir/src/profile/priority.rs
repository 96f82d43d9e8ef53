//! Ranks the functions that ran by when they are needed and by how hot they are.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use wasmparser::ExternalKind;

use crate::Module;
use crate::hints::Priority;

/// The exports of which WASI calls one, once, in every run.
const WASI_ENTRIES: [&str; 2] = ["_start", "_initialize"];

/// What one function did, over all runs.
pub(super) struct Activity {
    pub function: u32,
    /// How often it was called.
    pub calls: f64,
    /// The instructions that it executed itself.
    pub instructions: f64,
    /// The executions of its most frequent block.
    pub most_runs: f64,
    /// The functions that it called, in any order and with repeats.
    pub callees: Vec<u32>,
}

/// A priority for each of `activities`.
pub(super) fn priorities(module: &Module, activities: &[Activity]) -> Vec<Priority> {
    let by_function = activities.iter().map(|activity| (activity.function, activity)).collect();
    let (depths, runs) = (call_depths(module, &by_function), run_count(module, &by_function));
    let instructions: f64 = activities.iter().map(|activity| activity.instructions).sum();
    let priority = |activity: &Activity| {
        let hotness = match activity.most_runs <= runs {
            true => Priority::RUN_ONCE,
            false => ((instructions / activity.instructions) as u64).max(1).ilog2(),
        };
        // A function that no profiled call leads to was called by the host.
        let depth = depths.get(&activity.function).copied().unwrap_or(0);
        Priority { compilation: depth, optimization: Some(hotness) }
    };
    activities.iter().map(priority).collect()
}

/// The start function and those exported under a name that is `wanted`.
fn entries(module: &Module, wanted: fn(&str) -> bool) -> impl Iterator<Item = u32> {
    let functions = module.exports.iter().filter(|export| export.kind == ExternalKind::Func);
    let exported = functions.filter(move |export| wanted(&export.name)).map(|export| export.index);
    exported.chain(module.start)
}

/// How many runs were merged, as far as the functions that each run calls once tell.
fn run_count(module: &Module, activities: &FxHashMap<u32, &Activity>) -> f64 {
    let once_per_run = entries(module, |name| WASI_ENTRIES.contains(&name));
    let calls = once_per_run.filter_map(|function| Some(activities.get(&function)?.calls));
    calls.reduce(f64::min).unwrap_or(1.0)
}

/// The fewest calls that led from an entry to each function.
fn call_depths(module: &Module, activities: &FxHashMap<u32, &Activity>) -> FxHashMap<u32, u32> {
    let mut pending: VecDeque<_> = entries(module, |_| true).map(|entry| (entry, 0)).collect();
    let mut depths = FxHashMap::default();
    while let Some((function, depth)) = pending.pop_front() {
        if let Some(activity) = activities.get(&function)
            && !depths.contains_key(&function)
        {
            depths.insert(function, depth);
            pending.extend(activity.callees.iter().map(|&callee| (callee, depth + 1)));
        }
    }
    depths
}
