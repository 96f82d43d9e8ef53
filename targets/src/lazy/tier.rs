//! Decides how much effort a function's first code gets.
//!
//! A large program runs megabytes of code once while it starts. Such a function first gets a
//! *draft*, which takes half the time to compile, and a spare core optimizes it afterwards.

use sealift_ir::{Body, Module};

use crate::codegen::Unit;

/// How a unit is compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tier {
    /// Without optimizing.
    Draft,
    /// As in an executable.
    Final,
}

impl Tier {
    /// The tier of a unit that is needed soon, in a module that gets drafts.
    pub fn first(module: &Module, unit: Unit) -> Self {
        let Unit::Function(index, Body::Main) = unit else { return Self::Final };
        let function = &module.functions[index as usize];
        let priority = module.hints.function(index).priority;
        let is_hot = priority.is_some_and(|it| it.optimization.is_some() && !it.runs_once());
        if function.body.is_none() || is_hot { Self::Final } else { Self::Draft }
    }
}
