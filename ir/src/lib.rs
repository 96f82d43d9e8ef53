//! Sealift's module model, hints and sea-of-nodes graph.

pub mod hints;
mod module;
mod probability;

pub use module::{
    ConstExpr, ConstOp, DataSegment, ElementSegment, Export, Function, Global, Import, Memory,
    Module, ModuleError, SegmentMode, Table, Warning,
};
pub use probability::Probability;
