//! Profiles: running an instrumented build of a module, and writing what it did as hints.
//!
//! ```
//! use sealift::profile::{Profile, Profiler};
//! use sealift::{Extern, Options, Store};
//!
//! let module = sealift::parse_module(r#"(func (export "run"))"#)?;
//! let profiler = Profiler::new(&module)?;
//!
//! let mut store = Store::new();
//! let instance = store.instantiate(&profiler.compile(&Options::default())?.load()?, &[])?;
//! store.call(store.export(instance, "run").and_then(Extern::function).unwrap(), &[])?;
//!
//! let mut profile = Profile::default();
//! profiler.collect(&store, instance, &mut profile)?;
//! let hinted = sealift::parse_module(sealift::profile::write(&module, &profile))?;
//! assert_eq!(hinted.hints.function(0).counts(0), Some(&[1][..]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use sealift_ir::Module;
pub use sealift_ir::profile::Profile;

use crate::hints::with_hints;
use crate::{Compilation, Error, Instance, Loaded, Options, StoreCore};

/// Makes code that counts what a module does, and reads the counts from its instances.
#[derive(Debug)]
pub struct Profiler {
    instrumented: Module,
}

impl Profiler {
    /// Prepares to profile `module`, whose hints have no effect on the instrumented code.
    pub fn new(module: &Module) -> Result<Self, Error> {
        Ok(Self { instrumented: module.instrumented()? })
    }

    /// Compiles the instrumented code. It behaves as the module's does, only more slowly.
    pub fn compile(&self, options: &Options) -> Result<Compilation, Error> {
        Compilation::new(&self.instrumented, options)
    }

    /// The same for this process, lazily if the options say so.
    pub fn load(&self, options: &Options) -> Result<Loaded, Error> {
        crate::load(self.instrumented.clone(), options)
    }

    /// Adds to `profile` everything that an instance of the instrumented code has done so far.
    pub fn collect(
        &self,
        store: &StoreCore,
        instance: Instance,
        profile: &mut Profile,
    ) -> Result<(), NotInstrumented> {
        let layout = self.instrumented.counters().expect("the module is instrumented");
        let counters =
            store.scratch(instance).ok().filter(|it| it.len() >= layout.bytes() as usize);
        profile.add_counters(layout, counters.ok_or(NotInstrumented)?);
        Ok(())
    }
}

/// An instance that is not the store's, or has no room for a [`Profiler`]'s counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the store has no such instance of the instrumented code")]
pub struct NotInstrumented;

/// The module's binary with the hints of `profile`, which was taken from the same code. Of the
/// module's own hints, only those that turn optimization on or off stay.
pub fn write(module: &Module, profile: &Profile) -> Vec<u8> {
    with_hints(module, &profile.hints(module))
}

/// Two modules whose profiles cannot be merged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the code of function {0} differs")]
pub struct DifferentCode(pub u32);

/// Adds up the profiles in several copies of one module.
#[derive(Debug)]
pub struct Merger {
    module: Module,
    profile: Profile,
}

impl Merger {
    /// Starts with the copy that supplies everything but the hints.
    pub fn new(mut module: Module) -> Self {
        let mut profile = Profile::default();
        profile.add_recorded(&module);
        // Its frequencies would cut short the reach of the other copies' directives.
        let hints = std::mem::take(&mut module.hints);
        module.hints.copy_directives(&hints);
        Self { module, profile }
    }

    /// Adds another copy's counts, and its hints that turn optimization on or off.
    pub fn add(&mut self, copy: &Module) -> Result<(), DifferentCode> {
        let mut functions = 0..self.module.functions.len().max(copy.functions.len()) as u32;
        if let Some(index) = functions.find(|&index| code(&self.module, index) != code(copy, index))
        {
            return Err(DifferentCode(index));
        }
        self.profile.add_recorded(copy);
        self.module.hints.copy_directives(&copy.hints);
        Ok(())
    }

    /// The first copy's binary with the hints of the merged profile.
    pub fn finish(self) -> Vec<u8> {
        write(&self.module, &self.profile)
    }
}

/// The body of a function, if the module has one at `index`. An import's is empty.
fn code(module: &Module, index: u32) -> Option<&[u8]> {
    let body = module.functions.get(index as usize)?.body.clone();
    Some(&module.bytes()[body.unwrap_or_default()])
}
