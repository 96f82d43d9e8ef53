//! What the compiler hands to the runtime.

mod code_map;
mod info;
mod references;
mod source_map;
mod stack_maps;
mod types;

pub use code_map::CodeMap;
pub use info::{
    ConstExpr, ConstOp, DataSegment, ElementMode, ElementSegment, Export, ExternKind, FunctionInfo,
    GlobalInfo, Handler, Import, ModuleInfo, SegmentTarget,
};
pub use references::{DefinedType, FieldType, HeapType, RefType, Shape, TypeKind};
pub use source_map::{FunctionSymbol, Position, Site, SourceMap};
pub use stack_maps::StackMaps;
pub use types::{AddressType, FunctionType, GlobalType, Limits, MemoryType, TableType, ValueType};

/// A compiled module.
#[derive(Clone, Debug)]
pub struct Artifact {
    /// What instantiation needs to know.
    pub info: ModuleInfo,
    /// Position-independent machine code and its read-only tables, without relocations. It is
    /// loaded at the start of a page.
    pub code: Vec<u8>,
    /// The contents of all data segments; see [`DataSegment::bytes`].
    pub data: Vec<u8>,
    /// What traps and backtraces need to know.
    pub source_map: SourceMap,
}
