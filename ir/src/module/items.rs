//! The things that a module imports, defines and exports.

use std::ops::Range;

use wasmparser::{ExternalKind, GlobalType, MemoryType, SubType, TableType, TypeRef};

use super::ConstExpr;

/// All the items of a module. Index spaces are whole: imported items come first.
#[derive(Clone, Default)]
pub struct Items {
    /// The types.
    pub types: Vec<SubType>,
    /// How many of the types, one after another, are in each recursion group.
    pub recursion_groups: Vec<u32>,
    /// The imports, in the module's order.
    pub imports: Vec<Import>,
    /// The functions.
    pub functions: Vec<Function>,
    /// How many of the functions are imported.
    pub imported_functions: u32,
    /// The memories.
    pub memories: Vec<Memory>,
    /// The tables.
    pub tables: Vec<Table>,
    /// The globals.
    pub globals: Vec<Global>,
    /// The index of each tag's type.
    pub tags: Vec<u32>,
    /// The exports, in the module's order.
    pub exports: Vec<Export>,
    /// The function that instantiation runs.
    pub start: Option<u32>,
    /// The element segments.
    pub element_segments: Vec<ElementSegment>,
    /// The data segments.
    pub data_segments: Vec<DataSegment>,
}

/// Something that the module needs from outside.
#[derive(Clone, Debug)]
pub struct Import {
    /// The first part of the name.
    pub module: String,
    /// The second part of the name.
    pub name: String,
    /// What it must be.
    pub ty: TypeRef,
}

/// Something that the module offers.
#[derive(Clone, Debug)]
pub struct Export {
    /// The name it is offered under.
    pub name: String,
    /// The index space that `index` belongs to.
    pub kind: ExternalKind,
    /// The item.
    pub index: u32,
}

/// An imported or defined function.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// An index into the module's types.
    pub type_index: u32,
    /// Where its local declarations and code lie in the module; `None` if it is imported.
    pub body: Option<Range<usize>>,
    /// The functions that it calls directly, in the order in which it first names them.
    pub callees: Box<[u32]>,
    /// How many direct calls it has.
    pub calls: u32,
    /// Whether it has a `loop`.
    pub has_loops: bool,
    /// The most cases that one of its `br_table`s has.
    pub widest_switch: u32,
    /// Whether anything but a direct call can reach it: it is exported, is the start function, or
    /// a reference to it can be made.
    pub escapes: bool,
    /// Whether code makes a reference to it.
    pub is_referenced: bool,
    pub(super) reachable: bool,
    pub(super) recursive: bool,
    pub(super) name: Option<Box<str>>,
}

/// An imported or defined memory.
#[derive(Clone, Debug)]
pub struct Memory {
    /// Its limits.
    pub ty: MemoryType,
    /// Whether it is imported.
    pub imported: bool,
}

impl Memory {
    /// Whether its pages are smaller than the usual 64 KiB, so that it may end inside a page of
    /// the system.
    pub fn has_small_pages(&self) -> bool {
        self.ty.page_size() < 64 << 10
    }

    /// Whether it has 32-bit addresses and the usual pages, so that guard pages check its bounds.
    pub fn is_plain(&self) -> bool {
        !self.ty.memory64 && !self.has_small_pages()
    }
}

/// An imported or defined table.
#[derive(Clone, Debug)]
pub struct Table {
    /// Its element type and limits.
    pub ty: TableType,
    /// Whether it is imported.
    pub imported: bool,
    /// The first value of its elements, unless that is null or it is imported.
    pub initializer: Option<ConstExpr>,
    pub(super) constant: Option<Box<[Option<u32>]>>,
}

/// An imported or defined global.
#[derive(Clone, Debug)]
pub struct Global {
    /// Its value type and mutability.
    pub ty: GlobalType,
    /// Whether it is imported.
    pub imported: bool,
    /// Its first value; `None` if it is imported.
    pub initializer: Option<ConstExpr>,
    pub(super) constant: Option<u128>,
}

/// When a segment is used.
#[derive(Clone, Debug)]
pub enum SegmentMode {
    /// Instantiation copies it and then drops it.
    Active {
        /// The memory or table that it is copied to.
        target: u32,
        /// Where its first item goes.
        offset: ConstExpr,
    },
    /// `memory.init` or `table.init` copies it.
    Passive,
    /// Never: it only declares the functions that `ref.func` may name.
    Declared,
}

/// References for a table.
#[derive(Clone, Debug)]
pub struct ElementSegment {
    /// When it is used.
    pub mode: SegmentMode,
    /// The references.
    pub items: Vec<ConstExpr>,
}

/// Bytes for a memory.
#[derive(Clone, Debug)]
pub struct DataSegment {
    /// When it is used.
    pub mode: SegmentMode,
    /// Where its bytes lie in the module.
    pub bytes: Range<usize>,
}
