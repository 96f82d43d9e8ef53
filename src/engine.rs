//! The options with which a program compiles all its modules.

use std::path::Path;
use std::sync::Arc;

use crate::{Compiler, Error, Module, Options, load, parse_module, read_module};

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
