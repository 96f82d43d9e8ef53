//! The embedding API, as a Rust program meets it.

mod calls;
mod exceptions;
mod host_functions;
mod items;
mod linking;
mod references;
mod sharing;
mod slots;
mod wasi;

use std::fmt::Debug;

use sealift::{
    Engine, Instance, Linker, Module, RuntimeError, Store, StoreCore, TrapKind, WasmValues,
};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn module(text: &str) -> Module {
    Module::new(&Engine::default(), text).unwrap()
}

/// An instance of a module that imports nothing, in a store of its own.
fn alone(text: &str) -> (Store, Instance) {
    linked(&Linker::new(), (), text)
}

fn linked<T>(linker: &Linker<T>, data: T, text: &str) -> (Store<T>, Instance) {
    let mut store = Store::with_data(data);
    let instance = linker.instantiate(&mut store, &module(text)).unwrap();
    (store, instance)
}

fn call<Params: WasmValues, Results: WasmValues>(
    store: &mut StoreCore,
    instance: Instance,
    name: &str,
    params: Params,
) -> Result<Results, RuntimeError> {
    instance.get_typed_func(store, name)?.call(store, params)
}

/// The first line of an error's message.
#[track_caller]
fn message<T: Debug>(outcome: Result<T, RuntimeError>) -> String {
    outcome.unwrap_err().to_string().lines().next().unwrap().to_owned()
}

fn trap_kind(error: &RuntimeError) -> Option<TrapKind> {
    if let RuntimeError::Trap(trap) = error { Some(trap.kind) } else { None }
}

/// The names in an error's backtrace, innermost first.
fn frames(error: &RuntimeError) -> Vec<&str> {
    error.backtrace().unwrap().frames.iter().map(|frame| frame.name.as_deref().unwrap()).collect()
}
