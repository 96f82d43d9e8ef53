//! From a module's bytes to code that can be run here or written out.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use sealift_ir::Warning;
use sealift_passes::pipeline::CHECK_PROFILE;
use sealift_runtime::artifact::Artifact;
use sealift_runtime::command::Bounds;
use sealift_runtime::{Module, command, wasi};
use sealift_targets::{CodeLayout, CodeSymbol, Compiled, Options, executable};

use crate::{Error, parse_module, read_module, runtimes};

/// A compiled module.
#[derive(Debug)]
pub struct Compilation {
    /// Private, since [`Self::load`] is safe only for what the compiler made.
    artifact: Artifact,
    layout: CodeLayout,
    pub(crate) wasm: Arc<Vec<u8>>,
    pub(crate) options: Options,
    pub(crate) journals: Vec<sealift_passes::Journal>,
    /// What the compiler ignored in the module.
    pub warnings: Vec<Warning>,
    /// The graphs that the options asked for.
    pub dumps: String,
}

/// Compiles a module in the binary or the text format.
pub fn compile(source: impl Into<Vec<u8>>, options: &Options) -> Result<Compilation, Error> {
    Compilation::new(&parse_module(source)?, options)
}

/// Compiles a `.wasm` or `.wat` file.
pub fn compile_file(path: impl AsRef<Path>, options: &Options) -> Result<Compilation, Error> {
    Compilation::new(&read_module(path)?, options)
}

/// The module, but without a profile that no run could have given.
pub(crate) fn with_checked_profile<'a>(
    mut module: Cow<'a, sealift_ir::Module>,
    options: &Options,
) -> Cow<'a, sealift_ir::Module> {
    if options.passes.is_enabled(CHECK_PROFILE)
        && let Err(reason) = sealift_ir::profile::check(&module)
    {
        let module = module.to_mut();
        let hints = std::mem::take(&mut module.hints);
        module.hints.copy_directives(&hints);
        module.warnings.push(reason.into());
    }
    module
}

impl Compilation {
    pub(crate) fn new(module: &sealift_ir::Module, options: &Options) -> Result<Self, Error> {
        let module = with_checked_profile(Cow::Borrowed(module), options);
        let Compiled { artifact, layout, journals } = sealift_targets::compile(&module, options)?;
        let dumps = journals.iter().map(|journal| journal.dump(&module)).collect();
        let (wasm, options) = (module.shared_bytes(), options.clone());
        let journals = if options.passes.explains { journals } else { Vec::new() };
        Ok(Self {
            artifact,
            layout,
            wasm,
            options,
            journals,
            warnings: module.warnings.clone(),
            dumps,
        })
    }

    /// The machine code and its description.
    pub fn artifact(&self) -> &Artifact {
        &self.artifact
    }

    pub(crate) fn symbols(&self) -> Vec<CodeSymbol> {
        self.layout.symbols(&self.artifact)
    }

    /// Loads the code into this process. Code for another target or CPU is refused.
    pub fn load(self) -> Result<Module, sealift_runtime::Error> {
        // SAFETY: the artifact is as the compiler made it.
        unsafe { Module::load(self.artifact) }
    }

    /// The bytes of a standalone executable that runs the module as a WASI command. It gets the
    /// folders and variables of `config`, and the arguments with which it is started. One for
    /// another target needs that target's [runtime](runtimes::add).
    pub fn executable(&self, config: &wasi::Config) -> Result<Vec<u8>, Error> {
        self.bounded_executable(config, Bounds::default())
    }

    /// Like [`Self::executable`], with limits on each run.
    pub fn bounded_executable(
        &self,
        config: &wasi::Config,
        bounds: Bounds,
    ) -> Result<Vec<u8>, Error> {
        command::check(&self.artifact.info).map_err(Error::NotACommand)?;
        let launcher = runtimes::launcher(self.artifact.info.target)?;
        Ok(executable::write(&launcher, &self.artifact, &self.symbols(), config, bounds)?)
    }
}
