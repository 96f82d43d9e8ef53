//! Resolving imports by name.

use std::collections::HashMap;

use crate::artifact::ModuleInfo;
use crate::{Error, Extern, Instance, Module, Store};

/// Items of one store under the names by which modules import them.
#[derive(Clone, Debug, Default)]
pub struct Linker {
    modules: HashMap<String, HashMap<String, Extern>>,
}

impl Linker {
    /// Makes a linker that knows no names.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names an item, in place of any that had the name.
    pub fn define(&mut self, module: &str, field: &str, item: impl Into<Extern>) {
        self.modules.entry(module.to_owned()).or_default().insert(field.to_owned(), item.into());
    }

    /// Makes the exports of an instance the fields of `module`, in place of any that it had.
    pub fn define_instance(&mut self, store: &Store, module: &str, instance: Instance) {
        let fields = store.exports(instance).map(|(name, item)| (name.to_owned(), item));
        self.modules.insert(module.to_owned(), fields.collect());
    }

    /// The item for each of a module's imports.
    pub fn resolve(&self, module: &ModuleInfo) -> Result<Vec<Extern>, Error> {
        let items = module.imports.iter().map(|import| {
            let item =
                self.modules.get(&import.module).and_then(|fields| fields.get(&import.field));
            item.copied().ok_or_else(|| Error::UnknownImport(import.clone()))
        });
        items.collect()
    }

    /// Resolves a module's imports and calls [`Store::instantiate`].
    pub fn instantiate(&self, store: &mut Store, module: &Module) -> Result<Instance, Error> {
        store.instantiate(module, &self.resolve(module.info())?)
    }
}
