//! Running one module on both engines, call by call.

use std::fmt::{self, Debug, Display, Formatter};
use std::ops::AddAssign;
use std::sync::{Mutex, PoisonError};

use sealift::profile::{self, Profile, Profiler};
use sealift::{Module, Options, Placement, precompiled};
use wasmparser::types::EntityType;
use wasmparser::{Parser, ValType, ValidPayload, Validator, WasmFeatures};

use crate::engine::Engine;
use crate::generators::REFUEL;
use crate::oracle::Oracle;
use crate::random::Rng;
use crate::subject::Subject;
use crate::values::Bits;

/// Calls cost little beside compiling, so a module with few exports has each called more often.
const MIN_CALLS_PER_FUNCTION: usize = 6;
const MIN_CALLS: usize = 16;

/// Held by whoever has an instance at the fixed address.
static FIXED_ADDRESS: Mutex<()> = Mutex::new(());

/// How much was compared.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// Modules.
    pub modules: u64,
    /// The size of their binaries, with their hints.
    pub bytes: u64,
    /// Calls of their exports.
    pub calls: u64,
    /// The calls that did not trap.
    pub returned: u64,
    /// The frames that left speculative code.
    pub deoptimizations: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.modules += other.modules;
        self.bytes += other.bytes;
        self.calls += other.calls;
        self.returned += other.returned;
        self.deoptimizations += other.deoptimizations;
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { modules, bytes, calls, returned, deoptimizations } = self;
        write!(f, "{modules} modules of {bytes} bytes, {calls} calls, {returned} returned, ")?;
        write!(f, "{deoptimizations} deoptimizations")
    }
}

/// The binaries that the two engines run.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    /// Sealift's.
    pub module: &'a [u8],
    /// One with the same exports and behaviour that wasmi can run.
    pub reference: &'a [u8],
}

#[derive(Default)]
struct Exports {
    functions: Vec<(String, Vec<ValType>)>,
    globals: Vec<String>,
    memories: Vec<String>,
    has_fuel: bool,
}

impl Exports {
    fn of(module: &[u8]) -> Self {
        let features = WasmFeatures::default()
            | WasmFeatures::CUSTOM_PAGE_SIZES
            | WasmFeatures::WIDE_ARITHMETIC;
        let mut validator = Validator::new_with_features(features);
        // wasmi has validated the bodies, which this leaves out.
        let types = Parser::new(0).parse_all(module).find_map(|payload| {
            match validator.payload(&payload.unwrap()).unwrap() {
                ValidPayload::End(types) => Some(types),
                _ => None,
            }
        });
        let types = types.expect("a module has an end");
        let mut exports = Self::default();
        for (name, ty) in types.as_ref().core_exports().unwrap() {
            match ty {
                EntityType::Func(_) if name == REFUEL => exports.has_fuel = true,
                EntityType::Func(id) => {
                    exports.functions.push((name.into(), types[id].unwrap_func().params().into()));
                }
                EntityType::Global(_) => exports.globals.push(name.into()),
                EntityType::Memory(_) => exports.memories.push(name.into()),
                _ => {}
            }
        }
        exports
    }

    fn compare_state(&self, subject: &Subject, oracle: &Oracle) -> Result<(), String> {
        for name in &self.globals {
            same(format_args!("global {name:?}"), subject.global(name), oracle.global(name))?;
        }
        for name in &self.memories {
            let (found, expected) = (subject.memory(name), oracle.memory(name));
            if found != expected {
                same(format_args!("the size of memory {name:?}"), found.len(), expected.len())?;
                for (address, (found, expected)) in found.iter().zip(expected).enumerate() {
                    same(format_args!("byte {address} of memory {name:?}"), found, expected)?;
                }
            }
        }
        Ok(())
    }
}

fn same<T: Debug + PartialEq>(what: impl ToString, found: T, expected: T) -> Result<(), String> {
    if found == expected {
        return Ok(());
    }
    Err(format!("{} is {found:?}, but {expected:?} in wasmi", what.to_string()))
}

impl Pair<'_> {
    /// Compiles the module, calls every export several times, and describes the first difference
    /// between the engines.
    pub(crate) fn run(self, options: &Options, arguments: Rng) -> Result<Tally, String> {
        let loaded = sealift::parse_module(self.module).and_then(|it| sealift::load(it, options));
        let loaded = loaded.map_err(|error| error.to_string())?;
        assert!(loaded.warnings.is_empty(), "hints were lost: {:?}", loaded.warnings);
        self.run_loaded(&loaded.module, options, arguments)
    }

    /// Compares the engines on a module that has been compiled with `options`.
    pub fn run_loaded(
        self,
        module: &Module,
        options: &Options,
        arguments: Rng,
    ) -> Result<Tally, String> {
        self.compare(module, options, arguments, |_| {})
    }

    /// Like [`Self::run`], by way of a precompiled module.
    pub(crate) fn run_precompiled(
        self,
        options: &Options,
        arguments: Rng,
    ) -> Result<Tally, String> {
        let compilation = sealift::compile(self.module, options).map_err(|it| it.to_string())?;
        // SAFETY: Sealift has just made these bytes.
        let loaded = unsafe { precompiled::from_bytes(&compilation.precompiled()) };
        self.run_loaded(&loaded.map_err(|error| error.to_string())?.module, options, arguments)
    }

    /// Compares the engines on instrumented code. Gives the module with the profile of those calls.
    pub fn run_instrumented(self, options: &Options, arguments: Rng) -> Result<Vec<u8>, String> {
        let parsed = sealift::parse_module(self.module).unwrap();
        let (profiler, mut profile) = (Profiler::new(&parsed).unwrap(), Profile::default());
        let loaded = profiler.load(options).map_err(|error| error.to_string())?;
        self.compare(&loaded.module, options, arguments, |subject| {
            profiler.collect(&subject.store, subject.instance, &mut profile).unwrap();
        })?;
        Ok(profile::write(&parsed, &profile))
    }

    fn compare(
        self,
        module: &Module,
        options: &Options,
        mut rng: Rng,
        inspect: impl FnOnce(&Subject),
    ) -> Result<Tally, String> {
        let _fixed_address = (options.placement == Placement::Fixed)
            .then(|| FIXED_ADDRESS.lock().unwrap_or_else(PoisonError::into_inner));
        let (subject, oracle) = (Subject::new(module), Oracle::new(self.reference));
        same("instantiation's trap", subject.as_ref().err(), oracle.as_ref().err())?;
        let mut tally = Tally { modules: 1, bytes: self.module.len() as u64, ..Tally::default() };
        let (Ok(mut subject), Ok(mut oracle)) = (subject, oracle) else { return Ok(tally) };

        let exports = Exports::of(self.reference);
        exports.compare_state(&subject, &oracle)?;
        let calls = MIN_CALLS.max(MIN_CALLS_PER_FUNCTION * exports.functions.len());
        for (name, params) in exports.functions.iter().cycle().take(calls) {
            if exports.has_fuel {
                same("refuelling", subject.call(REFUEL, &[]), oracle.call(REFUEL, &[]))?;
            }
            let arguments: Vec<_> = params.iter().map(|&ty| Bits::random(ty, &mut rng)).collect();
            let expected = oracle.call(name, &arguments);
            tally.calls += 1;
            tally.returned += u64::from(expected.is_ok());
            same("the outcome", &subject.call(name, &arguments), &expected)
                .and_then(|()| exports.compare_state(&subject, &oracle))
                .map_err(|what| {
                    format!("after call {}, {name:?}{arguments:?}, {what}", tally.calls)
                })?;
        }
        inspect(&subject);
        Ok(Tally { deoptimizations: subject.deoptimizations(), ..tally })
    }
}
