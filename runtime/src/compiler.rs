//! The seam through which a [`Module`] is made by a compiler, of which the runtime knows nothing.

use std::path::Path;

use crate::Module;

/// Something that makes modules, as `sealift::Engine` does.
pub trait Compiler {
    /// Why it could not.
    type Error;

    /// Compiles and loads a module in the binary or the text format.
    fn compile(&self, source: &[u8]) -> Result<Module, Self::Error>;

    /// Compiles and loads a `.wasm` or `.wat` file.
    fn compile_file(&self, path: &Path) -> Result<Module, Self::Error>;
}

impl Module {
    /// Compiles a module in the binary or the text format.
    pub fn new<C: Compiler>(engine: &C, source: impl AsRef<[u8]>) -> Result<Self, C::Error> {
        engine.compile(source.as_ref())
    }

    /// Compiles a `.wasm` or `.wat` file.
    pub fn from_file<C: Compiler>(engine: &C, path: impl AsRef<Path>) -> Result<Self, C::Error> {
        engine.compile_file(path.as_ref())
    }
}
