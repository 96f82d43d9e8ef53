//! From a file or bytes, in either format, to a validated module.

use std::path::Path;

use crate::{Error, input, precompiled, text, threads};

/// Validates a module in the binary or the text format, without compiling it.
pub fn parse_module(source: impl Into<Vec<u8>>) -> Result<sealift_ir::Module, Error> {
    parse(None, source.into())
}

/// Reads and validates a `.wasm` or `.wat` file, without compiling it.
pub fn read_module(path: impl AsRef<Path>) -> Result<sealift_ir::Module, Error> {
    let path = path.as_ref();
    parse(Some(path), input::read(path).map_err(Error::reading(path))?)
}

fn parse(path: Option<&Path>, source: Vec<u8>) -> Result<sealift_ir::Module, Error> {
    if precompiled::is_precompiled(&source) {
        return Err(Error::Precompiled {
            path: path.map(Into::into),
            defect: precompiled::Defect::NotAllowed,
        });
    }
    // A binary starts with a zero byte, which no text does. A broken one is known by its name.
    let extension = path.and_then(Path::extension).unwrap_or_default();
    let is_text =
        source.first().is_some_and(|&byte| byte != 0) && !extension.eq_ignore_ascii_case("wasm");
    let binary = if is_text { text::assemble(path, &source)? } else { source };
    threads::start(rayon::ThreadPoolBuilder::new())?;
    sealift_ir::Module::parse(binary)
        .map_err(|error| Error::Module { path: path.map(Into::into), error })
}
