//! From a file or bytes, in either format, to a validated module.

use std::borrow::Cow;
use std::path::Path;

use crate::{Error, input, precompiled, text, threads};

/// Checks that a module in the binary or the text format is valid, needs only features that Sealift
/// has, and is within its limits on a module's size. Functions are checked in parallel.
///
/// ```
/// assert!(sealift::validate("(module (func (result i32) (i32.const 1)))").is_ok());
/// assert!(sealift::validate("(module (func (result i32)))").is_err());
/// ```
pub fn validate(source: impl AsRef<[u8]>) -> Result<(), Error> {
    sealift_ir::Module::validate(&to_binary(None, source.as_ref().into())?)
        .map_err(|error| Error::Module { path: None, error })
}

/// Validates and analyzes a module in the binary or the text format, without compiling it.
pub fn parse_module(source: impl Into<Vec<u8>>) -> Result<sealift_ir::Module, Error> {
    parse(None, source.into())
}

/// Reads and validates a `.wasm` or `.wat` file, without compiling it.
pub fn read_module(path: impl AsRef<Path>) -> Result<sealift_ir::Module, Error> {
    let path = path.as_ref();
    parse(Some(path), input::read(path).map_err(Error::reading(path))?)
}

fn parse(path: Option<&Path>, source: Vec<u8>) -> Result<sealift_ir::Module, Error> {
    let binary = to_binary(path, source.into())?.into_owned();
    sealift_ir::Module::parse(binary)
        .map_err(|error| Error::Module { path: path.map(Into::into), error })
}

/// Assembles a source if it is a text, and starts the threads that will validate the result.
fn to_binary<'a>(path: Option<&Path>, source: Cow<'a, [u8]>) -> Result<Cow<'a, [u8]>, Error> {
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
    let binary = if is_text { text::assemble(path, &source)?.into() } else { source };
    threads::start(rayon::ThreadPoolBuilder::new())?;
    Ok(binary)
}
