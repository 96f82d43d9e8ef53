//! Matching what is provided against what a module imports.

use std::fmt;

use super::{Extern, FunctionKey, Store};
use crate::Error;
use crate::artifact::{
    DefinedType, ExternKind, FunctionType, GlobalType, Import, Limits, MemoryType, ModuleInfo,
    TableType,
};
use crate::registry::Registry;

/// The types of tables and globals have ids for the types that they mention.
#[derive(Clone, Copy)]
enum ExternType<'a> {
    /// With the id of the type, unless it is a host function's.
    Function(&'a FunctionType, Option<u32>),
    Table(TableType),
    Memory(MemoryType),
    Global(GlobalType),
    /// With the id of the type.
    Tag(&'a FunctionType, u32),
}

impl Store {
    /// Checks that `imports` provides, in order, exactly what a module imports.
    pub fn check_imports(&self, module: &ModuleInfo, imports: &[Extern]) -> Result<(), Error> {
        if imports.len() > module.imports.len() {
            let (expected, found) = (module.imports.len(), imports.len());
            return Err(Error::TooManyImports { expected, found });
        }
        let registry = self.heap.registry.borrow();
        let ids = registry.resolve(module).ids;
        let standalone = standalone_types(module);
        for (position, import) in module.imports.iter().enumerate() {
            let item = imports.get(position).ok_or_else(|| Error::UnknownImport(import.clone()))?;
            let (expected, found) =
                (ExternType::of_import(module, &ids, import), self.type_of(*item));
            let is_host_function = matches!(found, ExternType::Function(_, None));
            if !found.matches(expected, &registry)
                || is_host_function && !host_can_provide(module, &standalone, import)
            {
                let (expected, found) = (expected.to_string(), found.to_string());
                return Err(Error::IncompatibleImport { import: import.clone(), expected, found });
            }
        }
        Ok(())
    }

    fn type_of(&self, item: Extern) -> ExternType<'_> {
        let index = |handle| self.id.open::<u32>(handle) as usize;
        match item {
            Extern::Function(function) => {
                let id = match self.id.open(function.0) {
                    FunctionKey::Host(_) => None,
                    FunctionKey::Wasm { instance, index } => {
                        Some(self.instances[instance as usize].function_type_id(index))
                    }
                };
                ExternType::Function(self.function_type(function), id)
            }
            Extern::Tag(tag) => ExternType::Tag(self.tag_type(tag), self.tag_type_id(tag)),
            Extern::Table(table) => ExternType::Table(self.tables[index(table.0)].ty()),
            Extern::Memory(memory) => ExternType::Memory(self.memories[index(memory.0)].ty()),
            Extern::Global(global) => ExternType::Global(self.globals[index(global.0)].ty),
        }
    }
}

impl<'a> ExternType<'a> {
    fn of_import(module: &'a ModuleInfo, ids: &[u32], import: &Import) -> Self {
        let id = |type_index: u32| ids[type_index as usize];
        let index = import.index as usize;
        match import.kind {
            ExternKind::Function => Self::Function(
                module.function_type(import.index),
                Some(id(module.functions[index].type_index)),
            ),
            ExternKind::Table => {
                let ty = module.tables[index];
                Self::Table(TableType { element: ty.element.renumbered(id), ..ty })
            }
            ExternKind::Tag => {
                Self::Tag(module.signature(module.tags[index]), id(module.tags[index]))
            }
            ExternKind::Memory => Self::Memory(module.memories[index]),
            ExternKind::Global => {
                let ty = module.globals[index].ty;
                Self::Global(GlobalType { value: ty.value.renumbered(id), ..ty })
            }
        }
    }

    fn matches(self, expected: Self, registry: &Registry) -> bool {
        match (self, expected) {
            (Self::Function(_, Some(found)), Self::Function(_, Some(expected))) => {
                registry.descends_from(found, expected)
            }
            (Self::Function(found, _), Self::Function(expected, _)) => found == expected,
            (Self::Table(found), Self::Table(expected)) => {
                found.address == expected.address
                    && found.element == expected.element
                    && is_within(found.limits, expected.limits)
            }
            (Self::Memory(found), Self::Memory(expected)) => {
                MemoryType { limits: expected.limits, ..found } == expected
                    && is_within(found.limits, expected.limits)
            }
            (Self::Global(found), Self::Global(expected))
                if !found.mutable && !expected.mutable =>
            {
                registry.is_subtype(found.value, expected.value)
            }
            (Self::Global(found), Self::Global(expected)) => found == expected,
            (Self::Tag(_, found), Self::Tag(_, expected)) => found == expected,
            _ => false,
        }
    }
}

/// For each type, whether it is final, has no supertype and is alone in its recursion group.
fn standalone_types(module: &ModuleInfo) -> Vec<bool> {
    let sizes = module.recursion_groups.iter().flat_map(|&size| (0..size).map(move |_| size));
    let is_standalone =
        |(ty, size): (&DefinedType, u32)| size == 1 && ty.is_final && ty.supertype.is_none();
    module.types.iter().zip(sizes).map(is_standalone).collect()
}

/// A host function's type is standalone, and mentions no defined type.
fn host_can_provide(module: &ModuleInfo, standalone: &[bool], import: &Import) -> bool {
    let type_index = module.functions[import.index as usize].type_index;
    let FunctionType { params, results } = module.signature(type_index);
    standalone[type_index as usize] && !params.iter().chain(results).any(|ty| ty.is_defined())
}

fn is_within(inner: Limits, outer: Limits) -> bool {
    inner.minimum >= outer.minimum
        && outer.maximum.is_none_or(|outer| inner.maximum.is_some_and(|inner| inner <= outer))
}

impl fmt::Display for ExternType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function(ty, _) => ty.fmt(f),
            Self::Table(ty) => ty.fmt(f),
            Self::Memory(ty) => ty.fmt(f),
            Self::Global(ty) => ty.fmt(f),
            Self::Tag(ty, _) => ty.as_tag().fmt(f),
        }
    }
}
