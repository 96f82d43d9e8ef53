//! Compiles each function when it is first called, and the others meanwhile on spare cores.

mod agenda;
mod linker;
mod tier;
mod tools;
mod trail;

use std::collections::BTreeSet;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Weak};

use rustc_hash::{FxHashMap, FxHashSet};
use sealift_ir::{Body, Module, ResumePoint};
use sealift_runtime::HostError;
use sealift_runtime::artifact::CodeMap;
use sealift_runtime::lazy::{CodeSpace, LazyArtifact, Resolver};

use self::agenda::{Agenda, Need};
use self::linker::{Access, Linker};
use self::tier::Tier;
use self::tools::Tools;
use crate::backend::Backends;
use crate::codegen::Generator;
use crate::unit::Unit;
use crate::{CompileError, Options, describe, link, perf_map, symbols, worklist};

/// A rough draft's frame may be a hundred times its final one. With a larger one than this, it is
/// not used where the stack is deep, so that it cannot cost a recursion much of its depth.
const MAX_UNWATCHED_FRAME: u32 = 2 << 10;

/// Prepares a module for lazy compilation, which starts on all but one thread of rayon's pool.
pub fn compile_lazily(module: Module, options: &Options) -> Result<LazyArtifact, CompileError> {
    let tools = Tools::for_module(module, options)?;
    let Generator { isa, environment, .. } = tools.generator(Tier::Final);
    let (module, spare_threads) = (tools.module(), rayon::current_num_threads() - 1);
    let bodies = module.functions.iter().filter_map(|function| function.body.as_ref());
    let code_bytes: usize = bodies.map(|body| body.len()).sum();
    let makes_drafts = spare_threads > 0 && code_bytes >= options.min_drafted_bytes;
    let tiers = [Tier::Final].into_iter().chain(makes_drafts.then_some(Tier::Draft));
    let stored_bytes =
        tiers.map(|tier| tools.generator(tier).optimizer.most_stored_bytes()).fold(0, u32::max);

    let space = CodeSpace::new(link::function_symbols(module, |_| 0..0));
    let (space, roots) = (space.map_err(CompileError::code_memory)?, worklist::roots(module));
    let linker = Linker::new(&space, module, environment.placement, &roots)?;
    let start = |unit| linker.stub_of(unit);
    let info =
        describe::module_info(environment, isa, options, start, &CodeMap::default(), stored_bytes);
    let data = describe::data(module);

    let state = Mutex::new(State {
        linker,
        agenda: Agenda::new(module, &roots),
        in_progress: FxHashSet::default(),
        resume_points: FxHashMap::default(),
        backends: Backends::default(),
        spare_threads,
    });
    let compiler = Arc::new_cyclic(|this| Compiler {
        this: this.clone(),
        makes_drafts,
        writes_perf_map: options.perf_map,
        tools,
        space,
        state,
        finished: Condvar::new(),
    });
    compiler.use_spare_thread(&mut compiler.state());
    Ok(LazyArtifact { info, data, resolver: compiler })
}

struct Compiler {
    /// Tasks hold only this between units, so they end with the module.
    this: Weak<Self>,
    makes_drafts: bool,
    writes_perf_map: bool,
    tools: Tools,
    space: CodeSpace,
    state: Mutex<State>,
    /// Signalled when a unit is no longer in progress.
    finished: Condvar,
}

struct State {
    linker: Linker,
    agenda: Agenda,
    in_progress: FxHashSet<Unit>,
    /// The points at which the code so far resumes each function's generic body.
    resume_points: FxHashMap<u32, BTreeSet<ResumePoint>>,
    backends: Backends,
    spare_threads: usize,
}

type Locked<'a> = MutexGuard<'a, State>;

impl State {
    /// Something to do while another thread compiles `awaited`, which should take less time.
    fn side_task(&self, module: &Module, awaited: Unit) -> Option<Unit> {
        self.agenda.upcoming(module).find(|unit| {
            unit.body_size(module) <= awaited.body_size(module)
                && self.linker.access(*unit).is_none()
                && !self.in_progress.contains(unit)
        })
    }

    fn next_task(&mut self, module: &Module) -> Option<(Unit, Need)> {
        let Self { agenda, linker, in_progress, .. } = self;
        std::iter::from_fn(|| agenda.next(module)).find(|&(unit, need)| {
            let is_done = match need.is_urgent() || unit.is_generic() {
                true => linker.access(unit).is_some(),
                false => linker.access(unit) == Some(Access::Direct),
            };
            !is_done && !in_progress.contains(&unit)
        })
    }

    fn entries(&self, unit: Unit) -> Vec<ResumePoint> {
        match unit {
            Unit::Function(index, Body::Generic) => {
                self.resume_points[&index].iter().copied().collect()
            }
            _ => Vec::new(),
        }
    }
}

// SAFETY: only the linker writes to the space, and it describes code before anything leads to it.
unsafe impl Resolver for Compiler {
    fn space(&self) -> &CodeSpace {
        &self.space
    }

    fn resolve(&self, stub: u32, is_deep: bool) -> Result<u32, HostError> {
        let (module, mut state) = (self.tools.module(), self.state());
        let unit = state.linker.unit_behind(stub);
        state.agenda.note_call(module, unit);
        self.use_spare_thread(&mut state);
        let start = loop {
            if is_deep && state.linker.access(unit) == Some(Access::Resolved) {
                state.linker.forget(&self.space, unit);
            }
            if let Some(start) = state.linker.connect(&self.space, stub)? {
                break start;
            }
            state = if !state.in_progress.contains(&unit) {
                let tier = if is_deep { Tier::Final } else { self.tier(unit, Need::Soon) };
                self.compile(state, unit, tier)?
            } else if let Some(other) = state.side_task(module, unit) {
                self.compile(state, other, self.tier(other, Need::Soon))
                    .unwrap_or_else(|_| self.wait(self.state(), unit))
            } else {
                self.wait(state, unit)
            };
        };
        if state.linker.access(unit) != Some(Access::Direct) && !unit.is_generic() {
            state.agenda.note_draft(module, unit);
            self.use_spare_thread(&mut state);
        }
        Ok(start)
    }
}

impl Compiler {
    fn state(&self) -> Locked<'_> {
        self.state.lock().expect("nothing panics while it holds the lock")
    }

    fn tier(&self, unit: Unit, need: Need) -> Tier {
        let wants_draft = self.makes_drafts && need.is_urgent();
        if wants_draft { Tier::first(self.tools.module(), unit) } else { Tier::Final }
    }

    fn wait<'a>(&self, state: Locked<'a>, unit: Unit) -> Locked<'a> {
        let state = self.finished.wait_while(state, |state| state.in_progress.contains(&unit));
        state.expect("nothing panics while it holds the lock")
    }

    /// Compiles a unit without the lock, and adds it unless it has become outdated meanwhile.
    fn compile<'a>(
        &'a self,
        mut state: Locked<'a>,
        unit: Unit,
        tier: Tier,
    ) -> Result<Locked<'a>, CompileError> {
        let module = self.tools.module();
        let generator = self.tools.generator(tier);
        let (mut backend, points) = (state.backends.take(), state.entries(unit));
        state.in_progress.insert(unit);
        drop(state);

        let code = generator.generate(unit, &points, &mut backend);

        let mut state = self.state();
        state.backends.give_back(backend, unit.body_size(module));
        state.in_progress.remove(&unit);
        self.finished.notify_all();
        let code = code?;
        if state.entries(unit) == points {
            assert!(code.exits.stored_bytes <= generator.optimizer.most_stored_bytes());
            for &(function, point) in &code.exits.resume_points {
                if state.resume_points.entry(function).or_default().insert(point) {
                    state.linker.forget(&self.space, Unit::Function(function, Body::Generic));
                }
            }
            if tier == Tier::Final {
                state.agenda.note_references(code.callees());
                self.use_spare_thread(&mut state);
            }
            let access = match tier {
                Tier::Rough if code.frame_bytes > MAX_UNWATCHED_FRAME => Access::Resolved,
                Tier::Final if !unit.is_generic() => Access::Direct,
                _ => Access::Switched,
            };
            let extent = state.linker.add(&self.space, unit, code, access)?;
            if self.writes_perf_map {
                perf_map::append(self.space.address(0), &[symbols::of_unit(module, unit, extent)])?;
            }
        }
        Ok(state)
    }

    /// Each task compiles one unit, so that the pool stays fair to its other work.
    fn use_spare_thread(&self, state: &mut State) {
        if let Some(others) = state.spare_threads.checked_sub(1) {
            state.spare_threads = others;
            let this = self.this.clone();
            rayon::spawn(move || this.upgrade().iter().for_each(|it| it.compile_ahead()));
        }
    }

    fn compile_ahead(&self) {
        let mut state = self.state();
        let Some((unit, need)) = state.next_task(self.tools.module()) else {
            state.spare_threads += 1;
            return;
        };
        self.use_spare_thread(&mut state);
        // An error is for whoever calls the unit, and will come again then.
        state = self.compile(state, unit, self.tier(unit, need)).unwrap_or_else(|_| self.state());
        state.spare_threads += 1;
        self.use_spare_thread(&mut state);
    }
}
