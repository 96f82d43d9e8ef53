//! The table of passes, which drives running, budgeting, disabling, dumping and checking them.

use std::cell::RefCell;

use sealift_ir::{Budget, Graph};

use crate::{
    Optimizer, Remark, canonicalize, dead_code, defer, devirtualize, eliminate_loads, escape,
    estimate, fold_branches, hoist_guards, inline, loops, peel_cases, prune, thread_jumps,
};

/// Each run of a pass may take this many steps for each unit of its graph's [size](Graph::size),
/// so that time and code stay linear in a function's size, whatever its shape.
const STEPS_PER_SIZE: usize = 160;

/// A small function counts as larger by this much, since inlining may multiply its size.
const EXTRA_SIZE: usize = 20_000;

/// One optimization. It pays for its work from a budget, and once that has run out leaves the rest
/// of the graph as it is.
pub struct Pass {
    /// The name by which users turn it off or dump it.
    pub name: &'static str,
    run: Run,
}

type Run = fn(&mut Graph, Subject<'_>, &Budget);

impl Pass {
    /// Runs the pass, and says whether its budget was enough.
    pub(crate) fn apply(&self, graph: &mut Graph, subject: Subject<'_>) -> bool {
        let steps = STEPS_PER_SIZE * (graph.size() + EXTRA_SIZE);
        let budget = Budget::new(subject.optimizer.options.pass_budget.unwrap_or(steps));
        (self.run)(graph, subject, &budget);
        !budget.has_run_out()
    }
}

/// The function that a pass works on.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub optimizer: &'a Optimizer<'a>,
    pub function: u32,
    pub mode: Mode,
    /// Where [remarks](Self::remark) go, if the module is being explained.
    pub remarks: Option<&'a RefCell<Vec<Remark>>>,
}

impl Subject<'_> {
    /// Whether the graph's probabilities come from the counts of a run.
    pub fn is_profiled(self) -> bool {
        self.mode != Mode::Generic
            && self.optimizer.profile.executions(self.function, 1.0).is_some()
    }
}

/// How far a graph relies on the profile.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// It has frame states, and may leave out what was never seen.
    Speculative,
    /// It favours what was seen, but handles everything.
    Hinted,
    /// It ignores the profile, which has proved wrong.
    Generic,
}

const fn pass(name: &'static str, run: Run) -> Pass {
    Pass { name, run }
}

/// The pass whose name also stands for the rewrite rules that apply whenever a value is made.
pub(crate) const CANONICALIZE: &str = "canonicalize";

/// No pass, but turned off like one: without it no graph has frame states, and so none has guards.
pub(crate) const SPECULATE: &str = "speculate";

/// Likewise: without it, even a profile that contradicts itself is believed.
pub const CHECK_PROFILE: &str = "check-profile";

/// What a function goes through on its own. Callees are inlined as they come out of this.
pub const EARLY: &[Pass] = &[
    pass("prune", prune::run),
    pass("thread-jumps", thread_jumps::run),
    pass(CANONICALIZE, canonicalize::run),
    pass("estimate", estimate::run),
    pass("devirtualize", devirtualize::run),
];

/// What follows for a function that gets code of its own.
pub const LATE: &[Pass] = &[
    pass("inline", inline::run),
    pass("thread-jumps", thread_jumps::run),
    pass("eliminate-loads", eliminate_loads::run),
    pass("fold-branches", fold_branches::run),
    pass(CANONICALIZE, canonicalize::run),
    pass("hoist-guards", hoist_guards::run),
    pass("dead-code", dead_code::run),
    pass("escape", escape::run),
    pass("vectorize", loops::vectorize::run),
    pass("unroll", loops::unroll::run),
    pass("peel-cases", peel_cases::run),
    pass("defer", defer::run),
];

/// The steps around the passes, which can be dumped but not turned off.
pub const STAGES: [&str; 4] = ["lift", "snippets", "schedule", "clif"];

/// The name of each pass, once, in the order in which they first run.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    let names = || EARLY.iter().chain(LATE).map(|pass| pass.name);
    names().enumerate().filter_map(move |(index, name)| {
        names().take(index).all(|earlier| earlier != name).then_some(name)
    })
}
