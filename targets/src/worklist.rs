//! Compiles, in parallel, just the code that a module needs.
//!
//! Which functions are needed shows only as their callers are compiled: one that is inlined at all
//! its call sites, or called only from dead code, is never referred to. A generic body needs to
//! know every point at which it resumes, so it waits until all speculative code is done.

use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::sync::{Mutex, MutexGuard};

use rayon::Scope;
use rustc_hash::{FxHashMap, FxHashSet};
use sealift_ir::{Body, Module, ResumePoint};

use crate::CompileError;
use crate::backend::Backends;
use crate::codegen::{Code, Generator};
use crate::unit::Unit;

/// Bodies of this size are compiled before any reference to them is seen. They are hardly ever
/// inlined, and one that turned up late would leave the other cores idle until it was done.
const EAGER_BODY_SIZE: usize = 8 << 10;

/// When so many units in a row each showed only the next, waiting for references costs more than
/// compiling some functions in vain.
const MAX_SOLITARY_UNITS: usize = 64;

/// The code of every unit that the host can reach or that such code refers to, in their order.
pub(crate) fn compile_needed(
    generator: &Generator<'_>,
    report: &(dyn Fn(Unit) + Sync),
) -> Result<Vec<(Unit, Box<Code>)>, CompileError> {
    let module = generator.environment.module;
    let roots = roots(module);
    let eager = reachable(module).filter(|&unit| {
        unit.body_size(module) >= EAGER_BODY_SIZE || is_speculative(generator, unit)
    });

    let worklist = Worklist { generator, report, state: Mutex::default() };
    rayon::scope(|scope| {
        worklist.request(scope, &mut worklist.state(), roots.iter().copied().chain(eager))
    });
    let finished = std::mem::take(&mut worklist.state().finished);
    referenced_from(roots, finished)
}

fn reachable(module: &Module) -> impl Iterator<Item = Unit> {
    let indices = (0..module.functions.len() as u32).filter(|&index| module.is_reachable(index));
    indices.map(|index| Unit::Function(index, Body::Main))
}

fn is_speculative(generator: &Generator<'_>, unit: Unit) -> bool {
    match unit {
        Unit::Function(index, Body::Main) => generator.optimizer.speculates(index),
        Unit::Function(_, body) => body == Body::Reentry,
        Unit::EntryThunk(_) => false,
    }
}

/// The escaping functions, and the thunks through which the host calls them.
pub(crate) fn roots(module: &Module) -> Vec<Unit> {
    let escaping = (0..).zip(&module.functions).filter(|(_, function)| function.escapes);
    let units = escaping.flat_map(|(index, function)| {
        [
            Unit::Function(index, Body::Main),
            Unit::EntryThunk(module.canonical_type(function.type_index)),
        ]
    });
    units.collect()
}

/// Keeps what `pending` leads to. The error, like the result, does not depend on timing.
fn referenced_from(
    mut pending: Vec<Unit>,
    mut finished: FxHashMap<Unit, Result<Box<Code>, CompileError>>,
) -> Result<Vec<(Unit, Box<Code>)>, CompileError> {
    let mut needed = Vec::with_capacity(finished.len());
    while let Some(unit) = pending.pop() {
        if let Some(code) = finished.remove(&unit).transpose()? {
            pending.extend(code.callees());
            needed.push((unit, code));
        }
    }
    needed.sort_unstable_by_key(|&(unit, _)| unit);
    Ok(needed)
}

struct Worklist<'a> {
    generator: &'a Generator<'a>,
    /// Hears of each finished unit.
    report: &'a (dyn Fn(Unit) + Sync),
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    requested: FxHashSet<Unit>,
    /// Requested units that no thread has started: the speculative ones first, then by body size.
    waiting: BinaryHeap<(bool, usize, Unit)>,
    unfinished_speculative: usize,
    /// How many units in a row were the only one waiting.
    solitary: usize,
    resume_points: BTreeMap<u32, BTreeSet<ResumePoint>>,
    finished: FxHashMap<Unit, Result<Box<Code>, CompileError>>,
    backends: Backends,
}

impl Worklist<'_> {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds the lock")
    }

    /// Spawns a task for each new unit. Tasks are not tied to units: each takes the largest that
    /// is waiting when it starts, whichever order rayon runs them in.
    fn request<'s>(
        &'s self,
        scope: &Scope<'s>,
        state: &mut State,
        units: impl Iterator<Item = Unit>,
    ) {
        for unit in units {
            if state.requested.insert(unit) {
                let speculates = is_speculative(self.generator, unit);
                state.unfinished_speculative += usize::from(speculates);
                state.waiting.push((
                    speculates,
                    unit.body_size(self.generator.environment.module),
                    unit,
                ));
                scope.spawn(|scope| self.compile_largest(scope));
            }
        }
    }

    fn compile_largest<'s>(&'s self, scope: &Scope<'s>) {
        let mut state = self.state();
        let (speculates, _, unit) = state.waiting.pop().expect("there is a unit for each task");
        state.solitary = if state.waiting.is_empty() { state.solitary + 1 } else { 0 };
        if state.solitary == MAX_SOLITARY_UNITS {
            self.request(scope, &mut state, reachable(self.generator.environment.module));
        }
        let mut backend = state.backends.take();
        let points = match unit {
            Unit::Function(index, Body::Generic) => {
                Vec::from_iter(state.resume_points[&index].iter().copied())
            }
            _ => Vec::new(),
        };
        drop(state);

        let result = self.generator.generate(unit, &points, &mut backend).map(Box::new);
        (self.report)(unit);
        let code = result.as_deref().ok();
        let resumed = code.map_or(&[][..], |code| &code.exits.resume_points);
        let reentered: Vec<_> = BTreeSet::from_iter(resumed.iter().map(|&(function, _)| function))
            .into_iter()
            .filter(|&function| !self.generator.optimizer.reentry_points(function).is_empty())
            .map(|function| Unit::Function(function, Body::Reentry))
            .collect();

        let state = &mut *self.state();
        state.backends.give_back(backend, unit.body_size(self.generator.environment.module));
        for &(function, point) in resumed {
            state.resume_points.entry(function).or_default().insert(point);
        }
        let callees = code.into_iter().flat_map(Code::callees);
        let callees = callees.filter(|unit| !unit.is_generic());
        self.request(scope, state, callees.chain(reentered));
        state.unfinished_speculative -= usize::from(speculates);
        if speculates && state.unfinished_speculative == 0 {
            let generic =
                state.resume_points.keys().map(|&index| Unit::Function(index, Body::Generic));
            let generic: Vec<_> = generic.collect();
            self.request(scope, state, generic.into_iter());
        }
        state.finished.insert(unit, result);
    }
}
