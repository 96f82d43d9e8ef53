//! A validated WebAssembly module, with the whole-module facts that the optimizer relies on.

mod calls;
mod const_expr;
mod constants;
mod error;
mod items;
mod limits;
mod sections;
#[cfg(test)]
mod tests;
mod types;
mod uses;
mod validate;

use std::ops::Deref;
use std::sync::Arc;

pub use const_expr::{ConstExpr, ConstOp};
pub use error::{ModuleError, Warning};
pub use items::{
    DataSegment, ElementSegment, Export, Function, Global, Import, Items, Memory, SegmentMode,
    Table,
};

pub use types::storage_bytes;
use wasmparser::{BinaryReader, FuncType, FunctionBody, ValType};

use crate::Type;
use crate::hints::Hints;
use crate::profile::{CounterLayout, TooManyCounters};

/// A valid module and its bytes.
///
/// Compiled code is safe to run only because its module was validated. So the [`Items`] can be read
/// as if they were fields, but not changed:
///
/// ```compile_fail,E0594
/// let mut module = sealift_ir::Module::default();
/// module.start = Some(0);
/// ```
#[derive(Clone, Default)]
pub struct Module {
    /// The contents of the hint sections.
    pub hints: Hints,
    /// What was ignored while reading the module.
    pub warnings: Vec<Warning>,
    items: Items,
    hierarchy: types::Hierarchy,
    counters: Option<CounterLayout>,
    bytes: Arc<Vec<u8>>,
}

impl Module {
    /// Validates and reads a module in the binary format.
    pub fn parse(bytes: Vec<u8>) -> Result<Self, ModuleError> {
        let validate::Findings { bodies: uses, canonical_types } =
            validate::validate(&bytes, uses::Uses::gather)?;
        let mut module = sections::read(&bytes)?;
        module.bytes = Arc::new(bytes);
        module.hierarchy = types::Hierarchy::new(&module.types, &canonical_types);
        calls::analyze(&mut module, &uses);
        constants::find_constant_globals(&mut module, &uses);
        constants::find_constant_tables(&mut module, &uses);
        Ok(module)
    }

    /// Checks that [`Self::parse`] would accept these bytes, in less time.
    pub fn validate(bytes: &[u8]) -> Result<(), ModuleError> {
        validate::validate(bytes, validate::only_validate).map(drop)
    }

    /// A copy whose code will count what it does. It has no hints, and no table is constant, since
    /// callees are counted by their references.
    pub fn instrumented(&self) -> Result<Self, TooManyCounters> {
        let counters = Some(CounterLayout::new(self)?);
        let mut copy =
            Self { counters, hints: Hints::default(), warnings: Vec::new(), ..self.clone() };
        copy.items.tables.iter_mut().for_each(|table| table.constant = None);
        Ok(copy)
    }

    /// The counters of an [instrumented](Self::instrumented) module.
    pub fn counters(&self) -> Option<&CounterLayout> {
        self.counters.as_ref()
    }

    /// The number of a function's parameters and declared locals.
    pub fn local_count(&self, index: u32) -> u32 {
        let groups = self.body(index).and_then(|body| body.get_locals_reader().ok());
        let declared: u32 = groups.into_iter().flatten().flatten().map(|(count, _)| count).sum();
        self.function_type(index).params().len() as u32 + declared
    }

    /// The binary that the module was read from. Its length fits a `u32`.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The same bytes, to be kept without a copy.
    pub fn shared_bytes(&self) -> Arc<Vec<u8>> {
        Arc::clone(&self.bytes)
    }

    /// A function's type.
    pub fn function_type(&self, index: u32) -> &FuncType {
        self.signature(self.functions[index as usize].type_index)
    }

    /// The types of the values that exceptions with a tag carry.
    pub fn payload_types(&self, tag: u32) -> &[ValType] {
        self.signature(self.tags[tag as usize]).params()
    }

    /// The type of a memory's addresses.
    pub fn address_type(&self, memory: u32) -> Type {
        self.memories[memory as usize].ty.index_type().into()
    }

    /// The type of a table's indices.
    pub fn slot_type(&self, table: u32) -> Type {
        self.tables[table as usize].ty.index_type().into()
    }

    /// A function's body, unless it is imported. Its readers report offsets in the module.
    pub fn body(&self, index: u32) -> Option<FunctionBody<'_>> {
        let range = self.functions[index as usize].body.clone()?;
        let offset = range.start as u64;
        let reader = BinaryReader::new_features(&self.bytes[range], offset, validate::SUPPORTED);
        Some(FunctionBody::new(reader))
    }

    /// A function's name from the name section, or else the one it is exported or imported under.
    /// It may contain any character.
    pub fn function_name(&self, index: u32) -> Option<&str> {
        self.functions[index as usize].name.as_deref()
    }

    /// Whether a function can ever run: it escapes, or direct calls lead to it from one that does.
    pub fn is_reachable(&self, index: u32) -> bool {
        self.functions[index as usize].reachable
    }

    /// Whether a function lies on a cycle of direct calls.
    pub fn is_recursive(&self, index: u32) -> bool {
        self.functions[index as usize].recursive
    }

    /// The bits, zero-extended, of a numeric or vector global whose value is known and can never
    /// change.
    pub fn constant_global(&self, index: u32) -> Option<u128> {
        self.globals[index as usize].constant
    }

    /// The function in each slot of a table whose contents are known and which only indirect calls
    /// can observe.
    pub fn constant_table(&self, index: u32) -> Option<&[Option<u32>]> {
        self.tables[index as usize].constant.as_deref()
    }
}

impl Deref for Module {
    type Target = Items;

    fn deref(&self) -> &Items {
        &self.items
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Module")
            .field("bytes", &self.bytes.len())
            .field("functions", &self.functions.len())
            .finish_non_exhaustive()
    }
}
