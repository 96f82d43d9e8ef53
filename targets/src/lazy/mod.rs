//! Compiles each function when it is first called, and the others meanwhile on spare cores.

mod forecast;
mod linker;

use std::collections::BTreeSet;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, Weak};

use cranelift_codegen::isa::OwnedTargetIsa;
use rustc_hash::{FxHashMap, FxHashSet};
use sealift_ir::{Body, Module, ResumePoint};
use sealift_lower::Environment;
use sealift_passes::Optimizer;
use sealift_runtime::HostError;
use sealift_runtime::artifact::CodeMap;
use sealift_runtime::lazy::{CodeSpace, LazyArtifact, Resolver};

use self::forecast::{Forecast, Need};
use self::linker::Linker;
use crate::backend::Backends;
use crate::codegen::{Generator, Unit};
use crate::{CompileError, Options, describe, describe_data, link, worklist};

/// Prepares a module for lazy compilation, which starts on all but one thread of rayon's pool.
pub fn compile_lazily(module: Module, options: &Options) -> Result<LazyArtifact, CompileError> {
    let isa = options.cpu.isa(options.target)?;
    let source = Source { module, options: options.clone(), isa };
    let tools = OwnedTools::new(source, |Source { module, options, isa }| Tools {
        environment: options.environment(module, &**isa),
        optimizer: Optimizer::new(module, &options.passes),
    });
    let Generator { isa, environment, optimizer } = tools.generator();
    let module = environment.module;

    let space = CodeSpace::new(link::function_symbols(module, |_| 0..0));
    let (space, roots) = (space.map_err(CompileError::code_memory)?, worklist::roots(module));
    let linker = Linker::new(&space, module, environment.placement, &roots)?;
    let (start, frames) = (|unit| linker.stub_of(unit), optimizer.most_stored_bytes());
    let info = describe::module_info(environment, isa, options, start, &CodeMap::default(), frames);
    let data = describe_data::data(module);

    let state = Mutex::new(State {
        linker,
        forecast: Forecast::new(module, &roots),
        in_progress: FxHashSet::default(),
        resume_points: FxHashMap::default(),
        backends: Backends::default(),
        spare_threads: rayon::current_num_threads() - 1,
    });
    let compiler = Arc::new_cyclic(|this| Compiler {
        this: this.clone(),
        tools,
        space,
        state,
        finished: Condvar::new(),
    });
    compiler.use_spare_threads(&mut compiler.state());
    Ok(LazyArtifact { info, data, resolver: compiler })
}

struct Source {
    module: Module,
    options: Options,
    isa: OwnedTargetIsa,
}

struct Tools<'a> {
    environment: Environment<'a>,
    optimizer: Optimizer<'a>,
}

self_cell::self_cell!(
    struct OwnedTools {
        owner: Source,
        #[covariant]
        dependent: Tools,
    }
);

impl OwnedTools {
    fn generator(&self) -> Generator<'_> {
        let Tools { environment, optimizer } = self.borrow_dependent();
        Generator { isa: &*self.borrow_owner().isa, environment, optimizer }
    }
}

struct Compiler {
    /// Tasks hold only this between units, so they end with the module.
    this: Weak<Self>,
    tools: OwnedTools,
    space: CodeSpace,
    state: Mutex<State>,
    /// Signalled when a unit is no longer in progress.
    finished: Condvar,
}

struct State {
    linker: Linker,
    forecast: Forecast,
    in_progress: FxHashSet<Unit>,
    /// The points at which the code so far resumes each function's generic body.
    resume_points: FxHashMap<u32, BTreeSet<ResumePoint>>,
    backends: Backends,
    spare_threads: usize,
}

type Locked<'a> = MutexGuard<'a, State>;

impl State {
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

    fn resolve(&self, stub: u32) -> Result<u32, HostError> {
        let mut state = self.state();
        let unit = state.linker.unit_behind(stub);
        loop {
            if let Some(start) = state.linker.connect(&self.space, stub)? {
                return Ok(start);
            }
            state = match state.in_progress.contains(&unit) {
                true => self.finished.wait(state).expect("nothing panics while it holds the lock"),
                false => self.compile(state, unit, Need::Now)?,
            };
        }
    }
}

impl Compiler {
    fn state(&self) -> Locked<'_> {
        self.state.lock().expect("nothing panics while it holds the lock")
    }

    /// Compiles a unit without the lock, and adds it unless it has become outdated meanwhile.
    fn compile<'a>(
        &'a self,
        mut state: Locked<'a>,
        unit: Unit,
        need: Need,
    ) -> Result<Locked<'a>, CompileError> {
        let generator = self.tools.generator();
        let (mut backend, points) = (state.backends.take(), state.entries(unit));
        state.in_progress.insert(unit);
        drop(state);

        let code = generator.generate(unit, &points, &mut backend);

        let mut state = self.state();
        state.backends.give_back(backend, unit.body_size(generator.environment.module));
        state.in_progress.remove(&unit);
        self.finished.notify_all();
        let code = code?;
        if state.entries(unit) == points {
            assert!(code.exits.frame_bytes <= generator.optimizer.most_stored_bytes());
            for &(function, point) in &code.exits.resume_points {
                if state.resume_points.entry(function).or_default().insert(point) {
                    state.linker.forget_generic(&self.space, function);
                }
            }
            state.forecast.follow(need, code.callees());
            state.linker.add(&self.space, unit, code)?;
            self.use_spare_threads(&mut state);
        }
        Ok(state)
    }

    /// Each task compiles one unit, so that the pool stays fair to its other work.
    fn use_spare_threads(&self, state: &mut State) {
        if !state.forecast.is_empty() {
            for _ in 0..std::mem::take(&mut state.spare_threads) {
                let this = self.this.clone();
                rayon::spawn(move || this.upgrade().iter().for_each(|it| it.compile_ahead()));
            }
        }
    }

    fn compile_ahead(&self) {
        let mut state = self.state();
        let State { forecast, linker, in_progress, .. } = &mut *state;
        let is_due = |(unit, _): &_| !linker.has_code(*unit) && !in_progress.contains(unit);
        if let Some((unit, need)) = std::iter::from_fn(|| forecast.next()).find(is_due) {
            // An error is for whoever calls the unit, and will come again then.
            state = self.compile(state, unit, need).unwrap_or_else(|_| self.state());
        }
        state.spare_threads += 1;
        self.use_spare_threads(&mut state);
    }
}
