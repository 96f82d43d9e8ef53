//! Running one module on both engines, call by call.

use std::fmt::Debug;
use std::ops::AddAssign;
use std::sync::{Mutex, PoisonError};

use fastrand::Rng;
use sealift::profile::{self, Profile, Profiler};
use sealift::{Loaded, Module, Options, Placement};
use wasmparser::types::EntityType;
use wasmparser::{ValType, Validator, WasmFeatures};

use crate::engine::Engine;
use crate::oracle::Oracle;
use crate::smith::REFUEL;
use crate::subject::Subject;
use crate::values::Bits;

const CALLS_PER_FUNCTION: usize = 6;

/// Held by whoever has an instance at the fixed address.
static FIXED_ADDRESS: Mutex<()> = Mutex::new(());

/// How many calls were compared, and how many of them did not trap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub calls: u64,
    pub returned: u64,
    pub deoptimizations: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.returned += other.returned;
        self.deoptimizations += other.deoptimizations;
    }
}

/// A module, and one with the same exports and behaviour that wasmi can run.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub module: &'a [u8],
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
        let types = Validator::new_with_features(features).validate_all(module).unwrap();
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

/// Calls every export several times, and describes the first difference between the engines.
pub fn run(case: Case<'_>, options: &Options, rng: Rng) -> Result<Tally, String> {
    let loaded = sealift::parse_module(case.module).and_then(|it| sealift::load(it, options));
    let Loaded { module, warnings, .. } = loaded.map_err(|error| error.to_string())?;
    assert!(warnings.is_empty(), "hints were lost: {warnings:?}");
    let _fixed_address = (options.placement == Placement::Fixed)
        .then(|| FIXED_ADDRESS.lock().unwrap_or_else(PoisonError::into_inner));
    compare(case.reference, &module, rng, |_| {})
}

/// Like [`run`] with instrumented code. Gives the module with the profile of those calls.
pub fn run_instrumented(case: Case<'_>, rng: Rng) -> Result<Vec<u8>, String> {
    let parsed = sealift::parse_module(case.module).unwrap();
    let (profiler, mut profile) = (Profiler::new(&parsed).unwrap(), Profile::default());
    let loaded = profiler.load(&Options::default()).map_err(|error| error.to_string())?;
    compare(case.reference, &loaded.module, rng, |subject| {
        profiler.collect(&subject.store, subject.instance, &mut profile).unwrap();
    })?;
    Ok(profile::write(&parsed, &profile))
}

fn compare(
    reference: &[u8],
    module: &Module,
    mut rng: Rng,
    inspect: impl FnOnce(&Subject),
) -> Result<Tally, String> {
    let (subject, oracle) = (Subject::new(module), Oracle::new(reference));
    same("instantiation's trap", subject.as_ref().err(), oracle.as_ref().err())?;
    let mut tally = Tally::default();
    let (Ok(mut subject), Ok(mut oracle)) = (subject, oracle) else { return Ok(tally) };

    let exports = Exports::of(reference);
    exports.compare_state(&subject, &oracle)?;
    for (name, params) in [&exports.functions; CALLS_PER_FUNCTION].into_iter().flatten() {
        if exports.has_fuel {
            same("refuelling", subject.call(REFUEL, &[]), oracle.call(REFUEL, &[]))?;
        }
        let arguments: Vec<_> = params.iter().map(|&ty| Bits::random(ty, &mut rng)).collect();
        let expected = oracle.call(name, &arguments);
        tally += Tally { calls: 1, returned: expected.is_ok().into(), deoptimizations: 0 };
        same("the outcome", &subject.call(name, &arguments), &expected)
            .and_then(|()| exports.compare_state(&subject, &oracle))
            .map_err(|what| format!("after call {}, {name:?}{arguments:?}, {what}", tally.calls))?;
    }
    inspect(&subject);
    Ok(Tally { deoptimizations: subject.deoptimizations(), ..tally })
}
