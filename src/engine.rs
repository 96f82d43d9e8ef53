//! The options with which a program compiles all its modules.

use std::path::Path;
use std::sync::Arc;

use crate::{
    Compiler, Error, Extern, Function, FunctionType, Module, Options, StoreCore, Tag, ValueType,
    load, parse_module, read_module,
};

/// Compiles modules with one set of [`Options`]. Clones share them.
///
/// Modules, stores and linkers do not belong to an engine: those of any two can be mixed.
///
/// ```
/// use sealift::{Engine, Module};
///
/// let module = Module::new(&Engine::default(), r#"(module (func (export "run")))"#)?;
/// assert_eq!(module.info().exports[0].name, "run");
/// # Ok::<(), sealift::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Engine(Arc<Options>);

impl Engine {
    /// Makes an engine with other than the default options.
    pub fn new(options: Options) -> Self {
        Self(Arc::new(options))
    }

    /// The engine's options.
    pub fn options(&self) -> &Options {
        &self.0
    }

    /// The same function, in a form that can be a `funcref`. A host function lacks the code through
    /// which Wasm code calls it, so this compiles a small module and adds an instance to the store.
    pub fn funcref(&self, store: &mut StoreCore, function: Function) -> Result<Function, Error> {
        let ty = function.ty(store).map_err(Error::Load)?;
        let fields = format!(r#"(import "" "" {ty}) (export "" (func 0))"#);
        let export = self.only_export(store, &fields, &[function.into()])?;
        Ok(export.function().expect("the module exports a function"))
    }

    /// Makes a tag whose exceptions carry values of these types. It adds an instance to the store.
    pub fn tag(
        &self,
        store: &mut StoreCore,
        payload: impl IntoIterator<Item = ValueType>,
    ) -> Result<Tag, Error> {
        let fields = format!(r#"{} (export "" (tag 0))"#, FunctionType::new(payload, []).as_tag());
        Ok(self.only_export(store, &fields, &[])?.tag().expect("the module exports a tag"))
    }

    fn only_export(
        &self,
        store: &mut StoreCore,
        fields: &str,
        imports: &[Extern],
    ) -> Result<Extern, Error> {
        let options = Options { cpu: self.options().cpu, ..Options::default() };
        let module = crate::compile(fields, &options)?.load().map_err(Error::Load)?;
        let instance = store.instantiate(&module, imports).map_err(Error::Load)?;
        Ok(store.export(instance, "").expect("the module has that export"))
    }
}

impl Compiler for Engine {
    type Error = Error;

    fn compile(&self, source: &[u8]) -> Result<Module, Error> {
        Ok(load(parse_module(source)?, self.options())?.module)
    }

    fn compile_file(&self, path: &Path) -> Result<Module, Error> {
        Ok(load(read_module(path)?, self.options())?.module)
    }
}
