//! Resolving imports by name.

use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::abi::Slot;
use crate::artifact::{ExternKind, FunctionType, Import, ModuleInfo};
use crate::store::{Definition, HostFunction, Linked};
use crate::{
    AsStore, Caller, Error, Extern, HostError, Instance, IntoHostFunction, Module, Store,
    StoreCore, Value,
};

/// Ties host functions to stores of `T`, without holding one.
type ForData<T> = PhantomData<fn(T) -> T>;

/// What modules can import, by name.
///
/// Its host functions belong to no store, so one linker serves every `Store<T>`, on any thread. An
/// item of a store can be imported only in that store.
///
/// ```
/// # use sealift_runtime::{Caller, Linker};
/// let mut linker = Linker::<Vec<i64>>::new();
/// linker.func_wrap("math", "hypot", f64::hypot)?;
/// linker.func_wrap("host", "record", |mut caller: Caller<'_, Vec<i64>>, number: i64| {
///     caller.data_mut().push(number);
/// })?;
/// # Ok::<(), sealift_runtime::Error>(())
/// ```
pub struct Linker<T = ()> {
    modules: HashMap<String, HashMap<String, Definition>>,
    allows_shadowing: bool,
    data: ForData<T>,
}

impl<T> Linker<T> {
    /// Makes a linker that knows no names.
    pub fn new() -> Self {
        Self { modules: HashMap::new(), allows_shadowing: false, data: PhantomData }
    }

    /// Whether a definition replaces an earlier one of the same name. By default that is an error.
    pub fn allow_shadowing(&mut self, allow: bool) -> &mut Self {
        self.allows_shadowing = allow;
        self
    }

    /// Defines a host function, like [`Function::wrap`](crate::Function::wrap).
    pub fn func_wrap<Params, Results>(
        &mut self,
        module: &str,
        field: &str,
        body: impl IntoHostFunction<T, Params, Results>,
    ) -> Result<&mut Self, Error> {
        self.insert_function(module, field, body.into_host_function())
    }

    /// Defines a host function, like [`Function::new`](crate::Function::new).
    pub fn func_new(
        &mut self,
        module: &str,
        field: &str,
        ty: FunctionType,
        body: impl Fn(Caller<'_, T>, &[Value], &mut [Value]) -> Result<(), HostError>
        + Send
        + Sync
        + 'static,
    ) -> Result<&mut Self, Error> {
        self.insert_function(module, field, HostFunction::with_values(ty, body))
    }

    /// Defines a host function, like [`Store::add_function`].
    pub fn func_with_slots(
        &mut self,
        module: &str,
        field: &str,
        ty: FunctionType,
        body: impl Fn(&mut Caller<'_, T>, &mut [Slot]) -> Result<(), HostError> + Send + Sync + 'static,
    ) -> Result<&mut Self, Error> {
        self.insert_function(module, field, HostFunction::with_slots(ty, body))
    }

    /// Names an item of a store.
    pub fn define(
        &mut self,
        module: &str,
        field: &str,
        item: impl Into<Extern>,
    ) -> Result<&mut Self, Error> {
        self.insert(module, field, Definition::Item(item.into()))
    }

    /// Makes the exports of an instance the only fields of `module`.
    pub fn instance(
        &mut self,
        store: &StoreCore,
        module: &str,
        instance: Instance,
    ) -> Result<&mut Self, Error> {
        let taken = self.modules.get(module).and_then(|fields| fields.keys().min());
        if let Some(field) = taken.filter(|_| !self.allows_shadowing) {
            return Err(Error::AlreadyDefined { module: module.into(), field: field.clone() });
        }
        let exports = instance.exports(store)?;
        let fields = exports.map(|(name, item)| (name.to_owned(), Definition::Item(item)));
        self.modules.insert(module.to_owned(), fields.collect());
        Ok(self)
    }

    /// Defines each function that a module imports and the linker lacks as one that fails when it
    /// is called.
    pub fn define_unknown_imports_as_traps(&mut self, module: &Module) -> Result<&mut Self, Error> {
        let info = module.info();
        for import in info.imports.iter().filter(|import| import.kind == ExternKind::Function) {
            if self.find(import).is_none() {
                let (ty, unknown) = (info.function_type(import.index).clone(), import.clone());
                self.func_new(&import.module, &import.field, ty, move |_, _, _| {
                    Err(Error::UnknownImport(unknown.clone()).into())
                })?;
            }
        }
        Ok(self)
    }

    /// Makes an instance with the imports that this linker defines, and runs its start function.
    pub fn instantiate(
        &self,
        store: &mut impl AsStore<Data = T>,
        module: &Module,
    ) -> Result<Instance, Error> {
        self.instantiate_pre(module)?.instantiate(store)
    }

    /// Finds a module's imports once, for any number of instances. If they are all host functions
    /// of the linker, their types are checked now too; otherwise that takes a store.
    pub fn instantiate_pre(&self, module: &Module) -> Result<InstancePre<T>, Error> {
        let linked = Linked::new(module.clone(), self.resolve(module.info())?)?;
        Ok(InstancePre { linked: Arc::new(linked), data: PhantomData })
    }

    /// Checks the imports of a module that need not be loaded against the host functions.
    pub(crate) fn check(&self, module: &ModuleInfo) -> Result<(), Error> {
        Store::new().check_imports(module, &self.resolve(module)?)
    }

    fn resolve(&self, module: &ModuleInfo) -> Result<Vec<Definition>, Error> {
        let items = module.imports.iter().map(|import| {
            self.find(import).cloned().ok_or_else(|| Error::UnknownImport(import.clone()))
        });
        items.collect()
    }

    fn find(&self, import: &Import) -> Option<&Definition> {
        self.modules.get(&import.module)?.get(&import.field)
    }

    fn insert_function(
        &mut self,
        module: &str,
        field: &str,
        function: HostFunction,
    ) -> Result<&mut Self, Error> {
        self.insert(module, field, Definition::Host(Arc::new(function)))
    }

    fn insert(&mut self, module: &str, field: &str, item: Definition) -> Result<&mut Self, Error> {
        let fields = self.modules.entry(module.to_owned()).or_default();
        if !self.allows_shadowing && fields.contains_key(field) {
            return Err(Error::AlreadyDefined { module: module.into(), field: field.into() });
        }
        fields.insert(field.to_owned(), item);
        Ok(self)
    }
}

impl<T> Default for Linker<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Clone for Linker<T> {
    fn clone(&self) -> Self {
        Self { modules: self.modules.clone(), ..*self }
    }
}

impl<T> fmt::Debug for Linker<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.modules.iter().map(|(name, it)| (name, it.keys()))).finish()
    }
}

/// A module with its imports, from [`Linker::instantiate_pre`]. This is the fastest way to make
/// instances. Clones share it, and can go to other threads.
pub struct InstancePre<T = ()> {
    linked: Arc<Linked>,
    data: ForData<T>,
}

impl<T> InstancePre<T> {
    /// Makes an instance, and runs its start function.
    pub fn instantiate(&self, store: &mut impl AsStore<Data = T>) -> Result<Instance, Error> {
        // SAFETY: a `Linker<T>` has only functions for stores of `T`.
        unsafe { self.linked.instantiate(store) }
    }

    /// The module.
    pub fn module(&self) -> &Module {
        &self.linked.module
    }
}

impl<T> Clone for InstancePre<T> {
    fn clone(&self) -> Self {
        Self { linked: Arc::clone(&self.linked), data: PhantomData }
    }
}

impl<T> fmt::Debug for InstancePre<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("InstancePre").field(self.module()).finish()
    }
}
