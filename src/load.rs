//! From a validated module to one that this process can run, compiled at once or lazily.

use std::borrow::Cow;

use sealift_targets::perf_map;

use crate::compile::with_checked_profile;
use crate::{Compilation, Error, Module, Options, Warning};

/// A module that is ready to be instantiated, with what the compiler had to say.
#[derive(Debug)]
pub struct Loaded {
    /// The module.
    pub module: Module,
    /// What the compiler ignored in it.
    pub warnings: Vec<Warning>,
    /// The graphs that the options asked for.
    pub dumps: String,
}

/// Compiles a module for this process, lazily if [`Options::lazy`] says so.
pub fn load(module: sealift_ir::Module, options: &Options) -> Result<Loaded, Error> {
    if !options.lazy || options.passes.has_dumps() {
        let mut compilation = Compilation::new(&module, options)?;
        let warnings = std::mem::take(&mut compilation.warnings);
        let dumps = std::mem::take(&mut compilation.dumps);
        let symbols = options.perf_map.then(|| compilation.symbols());
        let module = compilation.load().map_err(Error::Load)?;
        if let Some(symbols) = symbols {
            perf_map::append(module.code_address(0).addr(), &symbols)?;
        }
        return Ok(Loaded { module, warnings, dumps });
    }
    let module = with_checked_profile(Cow::Owned(module), options).into_owned();
    let warnings = module.warnings.clone();
    let artifact = sealift_targets::compile_lazily(module, options)?;
    // SAFETY: the artifact is as the compiler made it.
    let module = unsafe { artifact.load() }.map_err(Error::Load)?;
    Ok(Loaded { module, warnings, dumps: String::new() })
}
