//! Finding what an instance exports.

use super::{
    Extern, Function, Global, Instance, Memory, StoreCore, Table, Tag, TypedFunction, WasmValues,
};
use crate::artifact::{Export, ExternKind};
use crate::instance::InstanceState;
use crate::{Error, Module};

impl StoreCore {
    /// The export of an instance that is called `name`, if the instance is this store's.
    pub fn export(&self, instance: Instance, name: &str) -> Option<Extern> {
        self.named_export(self.instance(instance).ok()?, name)
    }

    pub(super) fn named_export(&self, instance: &InstanceState, name: &str) -> Option<Extern> {
        let module = &instance.module;
        self.exported(instance, module.template().export(module.info(), name)?)
    }

    /// An instance whose initializers trapped exports nothing: it has nulls where its types say not.
    fn exported(&self, instance: &InstanceState, export: &Export) -> Option<Extern> {
        let index = export.index as usize;
        instance.is_initialized.get().then(|| match export.kind {
            ExternKind::Function => self.wasm_function(instance, export.index).into(),
            ExternKind::Table => Table(self.id.wrap(instance.tables[index].index)).into(),
            ExternKind::Memory => Memory(self.id.wrap(instance.memories[index].index)).into(),
            ExternKind::Global => Global(self.id.wrap(instance.globals[index].index)).into(),
            ExternKind::Tag => Tag(self.id.wrap(instance.tags[index])).into(),
        })
    }
}

macro_rules! getters {
    ($($getter:ident $kind:ident $method:ident),*) => {$(
        #[doc = concat!("The exported ", stringify!($method), " called `name`, if there is one.")]
        pub fn $getter(self, store: &StoreCore, name: &str) -> Option<$kind> {
            store.export(self, name)?.$method()
        }
    )*};
}

impl Instance {
    /// The module of which this is an instance.
    pub fn module(self, store: &StoreCore) -> Result<&Module, Error> {
        Ok(&store.instance(self)?.module)
    }

    /// All the exports, with their names, in the module's order.
    pub fn exports(self, store: &StoreCore) -> Result<impl Iterator<Item = (&str, Extern)>, Error> {
        let instance = store.instance(self)?;
        let exports = instance.module.info().exports.iter();
        Ok(exports.filter_map(move |it| Some((it.name.as_str(), store.exported(instance, it)?))))
    }

    /// The export called `name`, if there is one.
    pub fn get_export(self, store: &StoreCore, name: &str) -> Option<Extern> {
        store.export(self, name)
    }

    getters!(
        get_func Function function,
        get_table Table table,
        get_memory Memory memory,
        get_global Global global,
        get_tag Tag tag
    );

    /// The exported function called `name`, checked once against the Rust types of its parameters
    /// and results.
    pub fn get_typed_func<Params: WasmValues, Results: WasmValues>(
        self,
        store: &StoreCore,
        name: &str,
    ) -> Result<TypedFunction<Params, Results>, Error> {
        let function = store.named_export(store.instance(self)?, name).and_then(Extern::function);
        function.ok_or_else(|| Error::NoSuchFunction(name.to_owned()))?.typed(store)
    }
}
