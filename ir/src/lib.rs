//! Sealift's module model, hints and sea-of-nodes graph.

mod budget;
mod copy;
mod flow;
mod fold;
mod graph;
pub mod hints;
mod lift;
mod module;
mod probability;
pub mod profile;
mod resume;
mod schedule;
mod ssa;
mod stamp;
#[cfg(test)]
mod tests;
mod text;
mod verify;

pub use budget::Budget;
pub use copy::{FixedCopy, Plan, Template};
pub use flow::{BlockId, BlockMap, Cfg, Flow, Frequencies, Groups, Loop, LoopId, Loops};
pub use graph::*;
pub use lift::{Checkpoints, LiftOptions, THROWS, callee_type, lift};
pub use module::{
    ConstExpr, ConstOp, DataSegment, ElementSegment, Export, Function, Global, Import, Items,
    Memory, Module, ModuleError, SegmentMode, Table, Warning, storage_bytes,
};
pub use probability::Probability;
pub use resume::{Body, FrameLayout, ResumePoint};
pub use schedule::{Blocks, Demand, Schedule, values_needed};
pub use ssa::{RangeBudget, Solution, Variable, Variables};
pub use stamp::Stamp;
pub use verify::Violation;
