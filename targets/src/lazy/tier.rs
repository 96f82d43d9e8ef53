//! Decides how much effort a function's first code gets.
//!
//! A large program runs megabytes of code once while it starts. Such a function first gets a
//! *draft*, which takes half the time to compile, and a spare core optimizes it afterwards.

use sealift_ir::{Body, Module};

use crate::unit::Unit;

/// A function with a call in every so many bytes leaves the work of its loops to its callees.
const MAX_BYTES_PER_CALL: usize = 160;

/// The single-pass allocator's time grows with the product of a merge's values and predecessors.
const MAX_ROUGH_BYTES: usize = 256 << 10;

/// A rough draft of a larger function has so large a frame that it is replaced on a deep stack.
const MAX_UNWATCHED_BYTES: usize = 16 << 10;

/// How a unit is compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tier {
    /// A draft whose registers are allocated in a single pass, which makes it slow and its frame
    /// large. A call that is under way stays in its draft, so it must not be one that runs long.
    Rough,
    /// Without optimizing.
    Draft,
    /// As in an executable.
    Final,
}

impl Tier {
    /// The tier of a unit that is needed soon, in a module that gets drafts.
    pub fn first(module: &Module, unit: Unit) -> Self {
        let Unit::Function(index, Body::Main) = unit else { return Self::Final };
        let (function, bytes) = (&module.functions[index as usize], unit.body_size(module));
        let priority = module.hints.function(index).priority;
        let is_hot = priority.is_some_and(|it| it.optimization.is_some() && !it.runs_once());
        let computes = function.has_loops && bytes > function.calls as usize * MAX_BYTES_PER_CALL;
        let needs_small_frame = bytes <= MAX_UNWATCHED_BYTES && module.is_recursive(index);
        if function.body.is_none() || is_hot {
            Self::Final
        } else if computes || needs_small_frame || bytes > MAX_ROUGH_BYTES {
            Self::Draft
        } else {
            Self::Rough
        }
    }
}
