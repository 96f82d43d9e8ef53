//! Lazy compilation: stubs, patching, drafts, and the memory that the code lies in.

mod calls;
mod drafts;
#[path = "../differential/src/laziness.rs"]
mod laziness;
mod memory;

use sealift::{Engine, Instance, Module, Options, Store};

fn lazy() -> Options {
    Options { lazy: true, ..Options::default() }
}

fn start(text: &str, options: Options) -> (Store, Instance) {
    let (module, mut store) = (Module::new(&Engine::new(options), text).unwrap(), Store::new());
    let instance = store.instantiate(&module, &[]).unwrap();
    (store, instance)
}
