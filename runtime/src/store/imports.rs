//! Matching what is provided against what a module imports.

use std::fmt;
use std::sync::Arc;

use super::{Extern, FunctionKey, HostFunction, Instance, Store, StoreCore};
use crate::abi::ImportRecord;
use crate::artifact::{
    DefinedType, ExternKind, FunctionType, GlobalType, Import, Limits, MemoryType, ModuleInfo,
    TableType,
};
use crate::registry::Registry;
use crate::{Error, Module};

/// What is provided for an import.
#[derive(Clone)]
pub(crate) enum Definition {
    /// A function that any store with the right type of data can run.
    Host(Arc<HostFunction>),
    /// An item of one store.
    Item(Extern),
}

/// Imports that have been checked against a module, by index space. All but the functions are
/// positions in the store's lists.
#[derive(Default)]
pub(super) struct Imports {
    pub(super) functions: Vec<ImportRecord>,
    pub(super) tables: Vec<u32>,
    pub(super) memories: Vec<u32>,
    pub(super) globals: Vec<u32>,
    pub(super) tags: Vec<u32>,
}

/// A module with a definition for each of its imports.
pub(crate) struct Linked {
    pub(crate) module: Module,
    definitions: Vec<Definition>,
    /// The imports, if they are the same for every store.
    checked: Option<Imports>,
}

// SAFETY: the records point only to the host functions among the definitions, which are both.
unsafe impl Send for Linked {}
// SAFETY: as above.
unsafe impl Sync for Linked {}

impl Linked {
    pub(crate) fn new(module: Module, definitions: Vec<Definition>) -> Result<Self, Error> {
        let fits_any_store = definitions.iter().all(|it| matches!(it, Definition::Host(_)));
        let checked = fits_any_store.then(|| Store::new().link(module.info(), &definitions));
        Ok(Self { checked: checked.transpose()?, module, definitions })
    }

    /// # Safety
    ///
    /// The store's data must have the type that the host functions expect.
    pub(crate) unsafe fn instantiate(
        self: &Arc<Self>,
        store: &mut StoreCore,
    ) -> Result<Instance, Error> {
        let imports = match &self.checked {
            Some(imports) => imports,
            None => &store.link(self.module.info(), &self.definitions)?,
        };
        if store.linked.last().is_none_or(|last| !Arc::ptr_eq(last, self)) {
            store.linked.push(Arc::clone(self));
        }
        store.instantiate_checked(&self.module, imports)
    }
}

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

impl StoreCore {
    /// Makes an instance, given an item for each of the module's imports, and runs its start
    /// function. A [`Linker`](crate::Linker) finds the items by their names.
    ///
    /// After a trap, what has been written to imported tables and memories stays there, and the
    /// instance's functions in those tables can still be called.
    pub fn instantiate(&mut self, module: &Module, imports: &[Extern]) -> Result<Instance, Error> {
        let definitions: Vec<_> = imports.iter().copied().map(Definition::Item).collect();
        let imports = self.link(module.info(), &definitions)?;
        self.instantiate_checked(module, &imports)
    }

    /// Checks that `definitions` provides, in order, exactly what a module imports.
    pub(crate) fn check_imports(
        &self,
        module: &ModuleInfo,
        definitions: &[Definition],
    ) -> Result<(), Error> {
        self.link(module, definitions).map(drop)
    }

    fn link(&self, module: &ModuleInfo, definitions: &[Definition]) -> Result<Imports, Error> {
        if definitions.len() > module.imports.len() {
            let (expected, found) = (module.imports.len(), definitions.len());
            return Err(Error::TooManyImports { expected, found });
        }
        let mut imports = Imports::default();
        if module.imports.is_empty() {
            return Ok(imports);
        }
        let registry = self.heap.registry.borrow();
        let ids = registry.resolve(module).ids;
        let standalone = standalone_types(module);
        for (position, import) in module.imports.iter().enumerate() {
            let definition =
                definitions.get(position).ok_or_else(|| Error::UnknownImport(import.clone()))?;
            let expected = ExternType::of_import(module, &ids, import);
            let found = match definition {
                Definition::Host(function) => imports.add_host_function(function),
                Definition::Item(item) => self.add_item(&mut imports, *item)?,
            };
            let is_host_function = matches!(found, ExternType::Function(_, None));
            if !found.matches(expected, &registry)
                || is_host_function && !host_can_provide(module, &standalone, import)
            {
                let (expected, found) = (expected.to_string(), found.to_string());
                return Err(Error::IncompatibleImport { import: import.clone(), expected, found });
            }
        }
        Ok(imports)
    }

    /// Appends an item to the imports of its kind, and gives its type.
    fn add_item(&self, imports: &mut Imports, item: Extern) -> Result<ExternType<'_>, Error> {
        let add = |list: &mut Vec<u32>, handle| self.id.open(handle).inspect(|&at| list.push(at));
        Ok(match item {
            Extern::Function(function) => match self.id.open(function.0)? {
                FunctionKey::Host(index) => {
                    imports.add_host_function(&self.host_functions[index as usize])
                }
                FunctionKey::Wasm { instance, index } => {
                    let instance = &self.instances[instance as usize];
                    let data = instance.function_reference(index) as *const u8;
                    imports.functions.push(ImportRecord { host: None, data });
                    ExternType::Function(function.ty(self)?, Some(instance.function_type_id(index)))
                }
            },
            Extern::Tag(tag) => {
                let index = add(&mut imports.tags, tag.0)?;
                ExternType::Tag(self.tag_type(index), self.tag_type_id(index))
            }
            Extern::Table(table) => {
                ExternType::Table(self.tables[add(&mut imports.tables, table.0)? as usize].ty())
            }
            Extern::Memory(memory) => {
                let index = add(&mut imports.memories, memory.0)?;
                ExternType::Memory(self.memories[index as usize].ty())
            }
            Extern::Global(global) => {
                ExternType::Global(self.globals[add(&mut imports.globals, global.0)? as usize].ty)
            }
        })
    }
}

impl Imports {
    fn add_host_function<'a>(&mut self, function: &'a HostFunction) -> ExternType<'a> {
        self.functions.push(function.import_record());
        ExternType::Function(&function.ty, None)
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
