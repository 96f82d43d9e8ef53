//! Running a module as a WASI program, as `sealift run` and standalone executables both do.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use crate::abi::TrapKind;
use crate::artifact::{ExternKind, FunctionType, ModuleInfo};
use crate::wasi::{self, Wasi};
use crate::{
    Error, Function, Instance, Linker, Module, Store, StoreCore, StoreLimits, Trap, Value,
};

/// The function at which a WASI command starts.
pub const START: &str = "_start";
/// The function that prepares a WASI reactor for calls to its other exports.
const INITIALIZE: &str = "_initialize";
/// What a shell reports for a native program that aborts.
const TRAP_STATUS: u8 = 134;
/// What the `timeout` command reports.
const TIMEOUT_STATUS: u8 = 124;

/// What a program may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Bounds {
    /// The limits of its store.
    pub limits: StoreLimits,
    /// How long it may take, from its instantiation on.
    pub timeout: Option<Duration>,
}

/// How a program ended, short of an error.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// The function returned these results.
    Returned(Vec<Value>),
    /// The program exited with this status.
    Exited(u32),
}

impl Outcome {
    /// The process's exit code. A status that does not fit becomes 255, so no failure reads as 0.
    pub fn exit_code(&self) -> ExitCode {
        match *self {
            Self::Returned(_) => ExitCode::SUCCESS,
            Self::Exited(status) => u8::try_from(status).unwrap_or(u8::MAX).into(),
        }
    }
}

/// The type of the exported function called `name`.
pub fn entry_type<'a>(module: &'a ModuleInfo, name: &str) -> Result<&'a FunctionType, Error> {
    let export = module.export(name).filter(|export| export.kind == ExternKind::Function);
    let export = export.ok_or_else(|| Error::NoSuchFunction(name.to_owned()))?;
    Ok(module.function_type(export.index))
}

/// Checks, without running anything, that a module imports only WASI and can start at [`START`].
pub fn check(module: &ModuleInfo) -> Result<(), Error> {
    linker()?.check(module)?;
    match entry_type(module, START)? {
        ty if ty.params.is_empty() => Ok(()),
        ty => Err(Error::Arguments { function: ty.clone(), arguments: Vec::new() }),
    }
}

/// Instantiates a module with WASI, initializes it if it is a reactor, and calls `entry`.
pub fn run(
    module: &Module,
    config: &wasi::Config,
    entry: &str,
    arguments: &[Value],
) -> Result<Outcome, Error> {
    run_and_inspect(module, config, Bounds::default(), entry, arguments, |_, _| {})
}

/// Like [`run`] within bounds, and shows the instance to `inspect` once the program has ended.
pub fn run_and_inspect(
    module: &Module,
    config: &wasi::Config,
    bounds: Bounds,
    entry: &str,
    arguments: &[Value],
    inspect: impl FnOnce(&StoreCore, Instance),
) -> Result<Outcome, Error> {
    let mut store = Store::with_data_and_heap(Wasi::new(config)?, module.info().heap);
    let linked = linker()?.instantiate_pre(module)?;
    entry_type(module.info(), entry)?;
    store.set_limits(bounds.limits);
    if let Some(timeout) = bounds.timeout {
        store.set_timeout(timeout);
    }

    let results = linked.instantiate(&mut store).and_then(|instance| {
        let entry = prepare(&mut store, instance, entry)?;
        store.call(entry, arguments)
    });
    if results.as_ref().err().is_none_or(|error| error.backtrace().is_some())
        && let Some(instance) = store.instances().next()
    {
        inspect(&store, instance);
    }
    if let Err(error) = &results
        && let Some(&wasi::Exit(status)) = error.downcast_ref()
    {
        return Ok(Outcome::Exited(status));
    }
    results.map(Outcome::Returned)
}

/// Initializes a new instance if it is a reactor, and returns its function called `entry`.
pub fn prepare(store: &mut StoreCore, instance: Instance, entry: &str) -> Result<Function, Error> {
    if let Some(initialize) = instance.get_func(store, INITIALIZE).filter(|_| entry != INITIALIZE) {
        store.call(initialize, &[])?;
    }
    instance.get_func(store, entry).ok_or_else(|| Error::NoSuchFunction(entry.to_owned()))
}

/// Prints the error that ends the process, and returns its exit code: 124 after a timeout, 134
/// after any other trap, else 1.
pub fn report(error: &(dyn std::error::Error + 'static)) -> ExitCode {
    // There is nowhere left to report a failure to write this.
    let _ = writeln!(io::stderr(), "error: {error}");
    match error.downcast_ref() {
        Some(Error::Trap(Trap { kind: TrapKind::TimedOut, .. })) => TIMEOUT_STATUS.into(),
        Some(error) if error.backtrace().is_some() => TRAP_STATUS.into(),
        _ => ExitCode::FAILURE,
    }
}

fn linker() -> Result<Linker<Wasi>, Error> {
    let mut linker = Linker::new();
    wasi::add_to_linker(&mut linker, |wasi| wasi)?;
    Ok(linker)
}
