//! Runs the pipeline on the functions of one module.

use std::cell::RefCell;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use sealift_ir::{
    Body, Checkpoints, FrameLayout, Graph, LiftOptions, Module, ResumePoint, Schedule, lift,
};

use crate::inline::{Callee, Cost, MAX_DEPTH};
use crate::pipeline::{CANONICALIZE, EARLY, LATE, Mode, Pass, Subject};
use crate::profile::Profile;
use crate::{Journal, Options, Reason, Snapshot, reentry};

/// Frame states take room for each live local in each block, so this keeps them linear in size.
const MAX_SPECULATIVE_LOCALS: u32 = 256;

/// Optimizes a module's functions, in any order and on any threads, always with the same result.
pub struct Optimizer<'a> {
    /// The module.
    pub module: &'a Module,
    /// What users asked for.
    pub options: &'a Options,
    pub(crate) profile: Profile,
    /// Each function as it is inlined, in each mode.
    callees: Vec<[CalleeSlot; 3]>,
    reentry_points: Vec<OnceLock<Vec<ResumePoint>>>,
    constant_slots: OnceLock<FxHashMap<(u32, u32), Vec<u32>>>,
}

#[derive(Default)]
struct CalleeSlot {
    cost: OnceLock<Cost>,
    kept: OnceLock<Box<Callee>>,
}

/// A function on its way through the compiler.
pub struct Compilation<'a> {
    /// The function's graph.
    pub graph: Graph,
    /// What was recorded so far.
    pub journal: Journal,
    subject: Subject<'a>,
}

impl<'a> Optimizer<'a> {
    /// Prepares to optimize `module`.
    pub fn new(module: &'a Module, options: &'a Options) -> Self {
        let callees = module.functions.iter().map(|_| Default::default()).collect();
        let profile = Profile::new(module);
        let reentry_points = vec![OnceLock::new(); module.functions.len()];
        Self { module, options, profile, callees, reentry_points, constant_slots: OnceLock::new() }
    }

    /// Whether the function's main body may have guards.
    pub fn speculates(&self, function: u32) -> bool {
        self.speculation(function).is_ok()
    }

    fn speculation(&self, function: u32) -> Result<(), Reason> {
        self.may_speculate(function)?;
        self.options
            .failing_guards
            .map_or_else(|| self.profile.favours_speculation(function), |_| Ok(()))
    }

    /// A bound on what any exit to a generic body stores. Code that counts has no exits, and its
    /// counters are found only if nothing else takes room in the scratch area.
    pub fn most_stored_bytes(&self) -> u32 {
        let is_hinted = self.module.hints.functions().next().is_some();
        let may_have_guards = is_hinted || self.options.failing_guards.is_some();
        let may_exit = may_have_guards && self.module.counters().is_none();
        if may_exit { (MAX_DEPTH + 1) * FrameLayout::MAX_BYTES } else { 0 }
    }

    fn may_speculate(&self, function: u32) -> Result<(), Reason> {
        let is_hinted = !self.module.hints.function(function).is_empty();
        // Counters and stored frames would share the scratch area.
        if self.module.counters().is_some() || !self.options.is_enabled(crate::pipeline::SPECULATE)
        {
            Err(Reason::SpeculationOff)
        } else if function < self.module.imported_functions {
            Err(Reason::Imported)
        } else if !is_hinted && self.options.failing_guards.is_none() {
            Err(Reason::Unhinted)
        } else if self.module.local_count(function) > MAX_SPECULATIVE_LOCALS {
            Err(Reason::ManyLocals(MAX_SPECULATIVE_LOCALS))
        } else {
            Ok(())
        }
    }

    /// The points at which the function's [`Body::Reentry`] starts. With none it has no such body.
    pub fn reentry_points(&self, function: u32) -> &[ResumePoint] {
        self.reentry_points[function as usize].get_or_init(|| {
            if self.may_speculate(function).is_err() {
                return Vec::new();
            }
            let mode = Mode::Speculative;
            let graph = self.start(function, mode, self.lift_options(mode), None).graph;
            reentry::points(&graph, self.profile.share(function, 1.0).unwrap_or(0.0))
        })
    }

    /// Lifts one body of a function and runs every pass on it. A generic body resumes at `points`,
    /// which are sorted.
    pub fn optimize(&self, function: u32, body: Body, points: &[ResumePoint]) -> Compilation<'_> {
        let loops = if body == Body::Main { &[] } else { self.reentry_points(function) };
        let (mode, entries, reentries) = match body {
            Body::Main if self.speculates(function) => (Mode::Speculative, &[][..], &[][..]),
            Body::Main => (Mode::Hinted, &[][..], &[][..]),
            Body::Generic => (Mode::Generic, points, loops),
            Body::Reentry => (Mode::Speculative, loops, &[][..]),
        };
        let options = LiftOptions { entries, reentries, ..self.lift_options(mode) };
        let mut compilation = self.start(function, mode, options, Some(body));
        compilation.journal.unspeculative = self.speculation(function).err();
        compilation.run(LATE);
        compilation
    }

    /// A function as it is inlined into code of the given mode.
    pub(crate) fn callee(&self, function: u32, mode: Mode) -> &Callee {
        let mode = self.callee_mode(function, mode);
        let kept = &self.callees[function as usize][mode as usize].kept;
        kept.get_or_init(|| self.prepare_callee(function, mode))
    }

    /// The cost of a [callee](Self::callee). One whose size is above `limit` is not kept in memory.
    pub(crate) fn callee_cost(&self, function: u32, mode: Mode, limit: f64) -> Cost {
        let mode = self.callee_mode(function, mode);
        let CalleeSlot { cost, kept } = &self.callees[function as usize][mode as usize];
        *cost.get_or_init(|| match self.prepare_callee(function, mode) {
            callee if callee.cost.size <= limit => kept.get_or_init(|| callee).cost,
            callee => callee.cost,
        })
    }

    /// Where two modes would give the same graph, they share it.
    fn callee_mode(&self, function: u32, mode: Mode) -> Mode {
        match mode {
            Mode::Speculative if self.may_speculate(function).is_ok() => mode,
            Mode::Generic if !self.module.hints.function(function).is_empty() => mode,
            _ => Mode::Hinted,
        }
    }

    fn prepare_callee(&self, function: u32, mode: Mode) -> Box<Callee> {
        let prepared = self.start(function, mode, self.lift_options(mode), None);
        Box::new(Callee::new(prepared.graph, prepared.journal.remarks))
    }

    /// The slots of a constant table that hold `function`.
    pub(crate) fn constant_slots(&self, table: u32, function: u32) -> &[u32] {
        let index = || {
            let mut slots = FxHashMap::<_, Vec<_>>::default();
            for table in 0..self.module.tables.len() as u32 {
                for (slot, entry) in
                    (0..).zip(self.module.constant_table(table).unwrap_or_default())
                {
                    if let &Some(function) = entry {
                        slots.entry((table, function)).or_default().push(slot);
                    }
                }
            }
            slots
        };
        self.constant_slots.get_or_init(index).get(&(table, function)).map_or(&[], Vec::as_slice)
    }

    fn lift_options(&self, mode: Mode) -> LiftOptions<'static> {
        LiftOptions {
            folds: self.options.is_enabled(CANONICALIZE),
            trusts_profile: mode != Mode::Generic,
            tracks_sources: self.options.explains,
            checkpoints: match (mode, self.options.failing_guards) {
                (Mode::Speculative, None) => Checkpoints::WhereUnseen,
                (Mode::Speculative, Some(_)) => Checkpoints::Everywhere,
                _ => Checkpoints::Nowhere,
            },
            is_draft: self.options.is_for_drafts(),
            range_budget: self.options.range_budget,
            ..LiftOptions::PLAIN
        }
    }

    fn start(
        &self,
        function: u32,
        mode: Mode,
        options: LiftOptions<'_>,
        recorded_as: Option<Body>,
    ) -> Compilation<'_> {
        let journal = match recorded_as {
            Some(body) => Journal::new(self.module, self.options, function, body),
            None => Journal::of_remarks(function, Body::Main),
        };
        let graph = lift(self.module, function, options);
        let subject = Subject { optimizer: self, function, mode, remarks: None };
        let mut compilation = Compilation { graph, journal, subject };
        compilation.finish_step("lift");
        compilation.run(EARLY);
        compilation
    }
}

impl Compilation<'_> {
    fn run(&mut self, passes: &[Pass]) {
        let options = self.subject.optimizer.options;
        let remarks = RefCell::default();
        let subject = Subject { remarks: options.explains.then_some(&remarks), ..self.subject };
        for pass in
            passes.iter().filter(|pass| !options.is_for_drafts() && options.is_enabled(pass.name))
        {
            if !pass.apply(&mut self.graph, subject) {
                self.journal.out_of_budget.push(pass.name);
            }
            self.finish_step(pass.name);
        }
        self.journal.remarks.append(&mut remarks.borrow_mut());
    }

    /// Settles the graph after a step, records it if asked, and in debug builds verifies it.
    pub fn finish_step(&mut self, name: &'static str) {
        let graph = &mut self.graph;
        graph.credit(|_| None);
        graph.settle();
        if cfg!(debug_assertions)
            && let Err(violation) = graph.verify()
        {
            panic!("after {name}: {violation}");
        }
        self.journal.record(name, || Some(Snapshot::of(graph, Schedule::as_written(graph))));
    }
}
