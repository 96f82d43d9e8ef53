//! Turns blocks that assign variables into a graph in SSA form. The lifter and the copier share
//! this, so no pass places a phi for the code that it duplicates.

mod assembler;
mod budget;
mod frontiers;
mod live_range;
mod variables;

pub(crate) use assembler::{Arm, Assembler};
pub use budget::RangeBudget;
pub use variables::{Solution, Variable, Variables};
