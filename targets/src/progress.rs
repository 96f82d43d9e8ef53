//! Telling a user how far a compilation has come.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use sealift_ir::{Body, Module};

use crate::unit::Unit;

/// A function that is called whenever a Wasm function has been compiled. The default does nothing.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<dyn Fn(u64, u64) + Send + Sync + RefUnwindSafe>>);

impl Progress {
    /// `report(done, total)` gets sizes of Wasm code, on any of the compiling threads. `done` may
    /// stop short of `total`, since a function that is always inlined needs no code of its own.
    pub fn new(report: impl Fn(u64, u64) + Send + Sync + RefUnwindSafe + 'static) -> Self {
        Self(Some(Arc::new(report)))
    }

    /// A function to call with each finished unit of `module`.
    pub(crate) fn meter<'a>(&'a self, module: &'a Module) -> impl Fn(Unit) + Sync + 'a {
        let size = |index| Unit::Function(index, Body::Main).body_size(module) as u64;
        let functions = 0..module.functions.len() as u32;
        let total = functions.filter(|&index| module.is_reachable(index)).map(size).sum();
        let done = AtomicU64::new(0);
        move |unit| {
            if let (Some(report), Unit::Function(index, Body::Main)) = (&self.0, unit) {
                report(done.fetch_add(size(index), Ordering::Relaxed) + size(index), total);
            }
        }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}
