//! Generates programs with GC objects, which wasmi cannot run.
//!
//! So each program is written twice from the same random choices: with GC instructions, and as a
//! *model* that keeps its objects in linear memory and never frees them.

mod dialect;
mod program;

use fastrand::Rng;

use self::dialect::Dialect;

pub fn generate(rng: &mut Rng) -> String {
    format!("(module {})", program::fields(Dialect::Gc, rng))
}

/// The model of what [`generate`] makes from the same state.
pub fn model(rng: &mut Rng) -> String {
    format!("(module {})", program::fields(Dialect::Model, rng))
}
