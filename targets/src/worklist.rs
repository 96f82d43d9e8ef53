//! Compiles, in parallel, just the code that a module needs.
//!
//! Which functions are needed shows only as their callers are compiled: one that is inlined at all
//! its call sites, or called only from dead code, is never referred to.

use std::collections::{BTreeMap, BinaryHeap};
use std::sync::{Mutex, MutexGuard};

use cranelift_codegen::Context;
use rayon::Scope;
use rustc_hash::FxHashSet;
use sealift_ir::Module;

use crate::CompileError;
use crate::codegen::{Code, Generator, Unit};

/// Bodies of this size are compiled before any reference to them is seen. They are hardly ever
/// inlined, and one that turned up late would leave the other cores idle until it was done.
const EAGER_BODY_SIZE: usize = 8 << 10;

/// The code of every unit that the host can reach or that such code refers to.
pub(crate) fn compile_needed(
    generator: &Generator<'_>,
) -> Result<BTreeMap<Unit, Code>, CompileError> {
    let module = generator.environment.module;
    let roots = roots(module);
    let eager = (0..module.functions.len() as u32)
        .filter(|&index| module.is_reachable(index))
        .map(Unit::Function)
        .filter(|unit| unit.body_size(module) >= EAGER_BODY_SIZE);

    let worklist = Worklist { generator, state: Mutex::default() };
    rayon::scope(|scope| worklist.request(scope, roots.iter().copied().chain(eager)));
    let finished = std::mem::take(&mut worklist.state().finished);
    referenced_from(roots, finished)
}

/// The escaping functions, and the thunks through which the host calls them.
fn roots(module: &Module) -> Vec<Unit> {
    let escaping = (0..).zip(&module.functions).filter(|(_, function)| function.escapes);
    let units = escaping.flat_map(|(index, function)| {
        [Unit::Function(index), Unit::EntryThunk(module.canonical_type(function.type_index))]
    });
    units.collect()
}

/// Keeps what `pending` leads to. The error, like the result, does not depend on timing.
fn referenced_from(
    mut pending: Vec<Unit>,
    mut finished: BTreeMap<Unit, Result<Code, CompileError>>,
) -> Result<BTreeMap<Unit, Code>, CompileError> {
    let mut needed = BTreeMap::new();
    while let Some(unit) = pending.pop() {
        if let Some(code) = finished.remove(&unit).transpose()? {
            pending.extend(code.callees());
            needed.insert(unit, code);
        }
    }
    Ok(needed)
}

struct Worklist<'a> {
    generator: &'a Generator<'a>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    requested: FxHashSet<Unit>,
    /// Requested units that no thread has started, by body size.
    waiting: BinaryHeap<(usize, Unit)>,
    finished: BTreeMap<Unit, Result<Code, CompileError>>,
    /// At most one per thread, and freed with the worklist, unlike thread-local ones.
    idle_contexts: Vec<Context>,
}

impl Worklist<'_> {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it holds the lock")
    }

    /// Spawns a task for each new unit. Tasks are not tied to units: each takes the largest that
    /// is waiting when it starts, whichever order rayon runs them in.
    fn request<'s>(&'s self, scope: &Scope<'s>, units: impl Iterator<Item = Unit>) {
        let mut state = self.state();
        for unit in units {
            if state.requested.insert(unit) {
                state.waiting.push((unit.body_size(self.generator.environment.module), unit));
                scope.spawn(|scope| self.compile_largest(scope));
            }
        }
    }

    fn compile_largest<'s>(&'s self, scope: &Scope<'s>) {
        let (_, unit) = self.state().waiting.pop().expect("there is a unit for each task");
        let mut context = self.state().idle_contexts.pop().unwrap_or_else(Context::new);
        let result = self.generator.generate(unit, &mut context);
        self.state().idle_contexts.push(context);
        self.request(scope, result.iter().flat_map(Code::callees));
        self.state().finished.insert(unit, result);
    }
}
