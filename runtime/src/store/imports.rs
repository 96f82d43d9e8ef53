//! Matching what is provided against what a module imports.

use std::fmt;

use super::{Extern, Store};
use crate::Error;
use crate::artifact::{
    ExternKind, FunctionType, GlobalType, Import, Limits, MemoryType, ModuleInfo, TableType,
};

#[derive(Clone, Copy)]
enum ExternType<'a> {
    Function(&'a FunctionType),
    Table(TableType),
    Memory(MemoryType),
    Global(GlobalType),
}

impl Store {
    /// Checks that `imports` provides, in order, exactly what a module imports.
    pub fn check_imports(&self, module: &ModuleInfo, imports: &[Extern]) -> Result<(), Error> {
        if imports.len() > module.imports.len() {
            let (expected, found) = (module.imports.len(), imports.len());
            return Err(Error::TooManyImports { expected, found });
        }
        for (position, import) in module.imports.iter().enumerate() {
            let item = imports.get(position).ok_or_else(|| Error::UnknownImport(import.clone()))?;
            let (expected, found) = (ExternType::of_import(module, import), self.type_of(*item));
            if !found.matches(expected) {
                let (expected, found) = (expected.to_string(), found.to_string());
                return Err(Error::IncompatibleImport { import: import.clone(), expected, found });
            }
        }
        Ok(())
    }

    fn type_of(&self, item: Extern) -> ExternType<'_> {
        let index = |handle| self.id.open::<u32>(handle) as usize;
        match item {
            Extern::Function(function) => ExternType::Function(self.function_type(function)),
            Extern::Table(table) => ExternType::Table(self.tables[index(table.0)].ty()),
            Extern::Memory(memory) => ExternType::Memory(self.memories[index(memory.0)].ty()),
            Extern::Global(global) => ExternType::Global(self.globals[index(global.0)].ty),
        }
    }
}

impl<'a> ExternType<'a> {
    fn of_import(module: &'a ModuleInfo, import: &Import) -> Self {
        let index = import.index as usize;
        match import.kind {
            ExternKind::Function => Self::Function(module.function_type(import.index)),
            ExternKind::Table => Self::Table(module.tables[index]),
            ExternKind::Memory => Self::Memory(module.memories[index]),
            ExternKind::Global => Self::Global(module.globals[index].ty),
        }
    }

    fn matches(self, expected: Self) -> bool {
        match (self, expected) {
            (Self::Function(found), Self::Function(expected)) => found == expected,
            (Self::Table(found), Self::Table(expected)) => {
                found.address == expected.address
                    && found.element == expected.element
                    && is_within(found.limits, expected.limits)
            }
            (Self::Memory(found), Self::Memory(expected)) => {
                MemoryType { limits: expected.limits, ..found } == expected
                    && is_within(found.limits, expected.limits)
            }
            (Self::Global(found), Self::Global(expected)) => found == expected,
            _ => false,
        }
    }
}

fn is_within(inner: Limits, outer: Limits) -> bool {
    inner.minimum >= outer.minimum
        && outer.maximum.is_none_or(|outer| inner.maximum.is_some_and(|inner| inner <= outer))
}

impl fmt::Display for ExternType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function(ty) => ty.fmt(f),
            Self::Table(ty) => ty.fmt(f),
            Self::Memory(ty) => ty.fmt(f),
            Self::Global(ty) => ty.fmt(f),
        }
    }
}
