//! The runtime's description of a module.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{DefinedType, FunctionType, GlobalType, MemoryType, Shape, StackMaps, TableType};
use crate::HeapOptions;
use crate::abi::{ContextLayout, Placement, Slot, Target};

/// Everything about a module that instantiation needs. Functions, tables, memories and globals are
/// listed by their Wasm index, so the imported ones come first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModuleInfo {
    /// The system that the code runs on.
    pub target: Target,
    /// How the code finds its context.
    pub placement: Placement,
    /// The CPU features that the code uses, as Rust's `target_feature` spells them.
    pub cpu_features: Vec<String>,
    /// The types.
    pub types: Vec<DefinedType>,
    /// How many of the types, one after another, are in each recursion group.
    pub recursion_groups: Vec<u32>,
    /// A number for each type, from 1 up, which is the same for equal types only.
    pub type_numbers: Vec<u32>,
    /// For each type, the code offset of its [`EntryThunk`](crate::abi::EntryThunk). The type of
    /// the start function and of every function that can escape must have one.
    pub entry_thunks: Vec<Option<u32>>,
    /// The imports, in the module's order.
    pub imports: Vec<Import>,
    /// The functions.
    pub functions: Vec<FunctionInfo>,
    /// The functions that code makes references to.
    pub referenced_functions: Vec<u32>,
    /// The tables.
    pub tables: Vec<TableType>,
    /// The size of all the tables that are part of the code, which are listed as empty.
    pub constant_table_elements: u64,
    /// The tables that do not start out null, each with the value of its elements.
    pub table_initializers: Vec<(u32, ConstExpr)>,
    /// The memories.
    pub memories: Vec<MemoryType>,
    /// The globals.
    pub globals: Vec<GlobalInfo>,
    /// The index of each tag's type.
    pub tags: Vec<u32>,
    /// The calls that catch exceptions, by rising return address.
    pub handlers: Vec<Handler>,
    /// The exports, in the module's order.
    pub exports: Vec<Export>,
    /// The function that instantiation calls last.
    pub start: Option<u32>,
    /// The element segments.
    pub element_segments: Vec<ElementSegment>,
    /// The data segments. If all are active, some may have been joined; an index past the end then
    /// stands for one that is dropped.
    pub data_segments: Vec<DataSegment>,
    /// The size of the context's scratch area.
    pub scratch_bytes: u32,
    /// What the collector needs to know about the code.
    pub stack_maps: StackMaps,
    /// The heap that the module gets when it runs as a [command](crate::command).
    pub heap: HeapOptions,
}

impl ModuleInfo {
    /// The number of imports of one kind.
    pub fn imported(&self, kind: ExternKind) -> u32 {
        self.imports.iter().filter(|import| import.kind == kind).count() as u32
    }

    /// The layout of an instance's context.
    pub fn layout(&self) -> ContextLayout {
        ContextLayout {
            functions: self.functions.len() as u32,
            imported_functions: self.imported(ExternKind::Function),
            memories: self.memories.len() as u32,
            tables: self.tables.len() as u32,
            globals: self.globals.len() as u32,
            tags: self.tags.len() as u32,
            scratch_bytes: self.scratch_bytes,
        }
    }

    /// The type of the function at `index`.
    pub fn function_type(&self, index: u32) -> &FunctionType {
        self.signature(self.functions[index as usize].type_index)
    }

    /// The type at `type_index`, which must be a function type.
    pub fn signature(&self, type_index: u32) -> &FunctionType {
        match &self.types[type_index as usize].shape {
            Shape::Func(ty) => ty,
            _ => panic!("type {type_index} is not a function type"),
        }
    }

    /// The export called `name`.
    pub fn export(&self, name: &str) -> Option<&Export> {
        self.exports.iter().find(|export| export.name == name)
    }
}

/// The index space of an import or export.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ExternKind {
    /// A function.
    Function,
    /// A table.
    Table,
    /// A memory.
    Memory,
    /// A global.
    Global,
    /// A tag.
    Tag,
}

/// An import.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Import {
    /// The first level of its name.
    pub module: String,
    /// The second level of its name.
    pub field: String,
    /// Its index space.
    pub kind: ExternKind,
    /// Its index in that space.
    pub index: u32,
}

/// An export.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Export {
    /// Its name.
    pub name: String,
    /// Its index space.
    pub kind: ExternKind,
    /// Its index in that space.
    pub index: u32,
}

/// A function, imported or defined.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct FunctionInfo {
    /// Its index in [`ModuleInfo::types`].
    pub type_index: u32,
    /// Where its code starts; an import's code is its thunk.
    pub code_offset: u32,
}

/// Where a call goes on if an exception reaches it. The code there expects only the frame pointer
/// and stack pointer of the call, and the tag in the register of a first result.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Handler {
    /// The code offset to which the call returns.
    pub return_address: u32,
    /// The code offset at which it goes on instead.
    pub landing: u32,
    /// How far the stack pointer lies below the frame pointer.
    pub frame_bytes: u32,
}

/// A global, imported or defined.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GlobalInfo {
    /// Its type.
    pub ty: GlobalType,
    /// Its initial value, or `None` if it is imported.
    pub initializer: Option<ConstExpr>,
}

/// A constant expression, in postfix order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConstExpr(pub Vec<ConstOp>);

/// A step of a [`ConstExpr`]. Arithmetic serves both `i32` and `i64`, because the low bits of a
/// result depend only on the low bits of its operands.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum ConstOp {
    /// Pushes the bits of a number or vector; zero is also the null reference.
    Bits(Slot),
    /// Pushes the value of a global.
    Global(u32),
    /// Pushes a reference to a function.
    Function(u32),
    /// Wrapping addition.
    Add,
    /// Wrapping subtraction.
    Sub,
    /// Wrapping multiplication.
    Mul,
    /// Makes an `i31`.
    I31,
    /// Makes a struct of a type from this many values. Any further fields are zero.
    Struct(u32, u32),
    /// Makes an array of a type from a value and a length.
    Array(u32),
    /// Makes an array of zeros of a type from a length.
    DefaultArray(u32),
    /// Makes an array of a type from this many values.
    FixedArray(u32, u32),
}

/// Where instantiation copies an active segment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SegmentTarget {
    /// The index of the table or memory.
    pub index: u32,
    /// The first element or byte to write.
    pub offset: ConstExpr,
}

/// An element segment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ElementSegment {
    /// When it is used.
    pub mode: ElementMode,
    /// The expressions of all elements, one after another.
    pub items: ConstExpr,
}

/// When an element segment is used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ElementMode {
    /// At instantiation.
    Active(SegmentTarget),
    /// By `table.init`.
    Passive,
    /// Never: it only allows `ref.func` to name its functions.
    Declared,
}

/// A data segment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DataSegment {
    /// Where instantiation copies it, or `None` if it is passive.
    pub target: Option<SegmentTarget>,
    /// Its part of [`Artifact::data`](super::Artifact::data).
    pub bytes: Range<u32>,
}
