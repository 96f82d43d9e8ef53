//! Generates programs with GC objects, which wasmi cannot run.
//!
//! So each program is written twice from the same random choices: with GC instructions, and as a
//! *model* that keeps its objects in linear memory and never frees them.

mod dialect;
mod exceptions;
mod program;

use self::dialect::Dialect;
use super::Size;
use crate::random::Rng;

pub fn generate(size: Size, rng: &mut Rng) -> String {
    format!("(module {})", program::fields(Dialect::Gc, size, rng))
}

/// The model of what [`generate`] makes from the same state.
pub fn model(size: Size, rng: &mut Rng) -> String {
    format!("(module {})", program::fields(Dialect::Model, size, rng))
}
