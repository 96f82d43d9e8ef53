//! The life of instances: how they start, what bounds them, how they are stopped and what they
//! leave behind.

mod cancel;
mod cli;
mod footprint;
mod limits;
mod process;
mod races;
mod reuse;
mod signals;

use std::process::{Command, Output};
use std::{env, thread};

use sealift::{Extern, Instance, Module, Options, RuntimeError, Store, Trap, TrapKind, Value};

fn load(text: &str) -> Module {
    sealift::compile(text, &Options::default()).unwrap().load().unwrap()
}

/// An instance in a store of its own.
struct Guest {
    store: Store,
    instance: Instance,
}

impl Guest {
    fn new(module: &Module) -> Self {
        Self::within(Store::new(), module, &[])
    }

    fn within(mut store: Store, module: &Module, imports: &[Extern]) -> Self {
        let instance = store.instantiate(module, imports).unwrap();
        Self { store, instance }
    }

    fn export(&self, name: &str) -> Extern {
        self.store.export(self.instance, name).unwrap()
    }

    /// Calls a function of `i32`s, and gives its result or zero.
    fn call(&mut self, name: &str, arguments: &[i32]) -> Result<i32, RuntimeError> {
        let arguments: Vec<_> = arguments.iter().copied().map(Value::I32).collect();
        match self.store.call(self.export(name).function().unwrap(), &arguments)?[..] {
            [Value::I32(result)] => Ok(result),
            _ => Ok(0),
        }
    }

    #[track_caller]
    fn get(&mut self, name: &str, arguments: &[i32]) -> i32 {
        self.call(name, arguments).unwrap()
    }

    #[track_caller]
    fn trap(&mut self, name: &str, arguments: &[i32]) -> TrapKind {
        trap_kind(&self.call(name, arguments).unwrap_err())
    }

    fn memory(&mut self, name: &str) -> &mut [u8] {
        self.export(name).memory().unwrap().data_mut(&mut self.store).unwrap()
    }
}

#[track_caller]
fn trap_kind(error: &RuntimeError) -> TrapKind {
    match error {
        RuntimeError::Trap(Trap { kind, .. }) => *kind,
        _ => panic!("{error}"),
    }
}

/// Runs the current test again in a process of its own, where this runs `body` and exits.
fn in_child(body: impl FnOnce()) -> Output {
    const IN_CHILD: &str = "SEALIFT_TEST_CHILD";
    if env::var_os(IN_CHILD).is_some() {
        body();
        std::process::exit(0);
    }
    // A crash may leave a core file.
    let folder = tempfile::tempdir().unwrap();
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--nocapture", "--exact", thread::current().name().unwrap()]);
    child.env(IN_CHILD, "1").current_dir(&folder).output().unwrap()
}

/// The same for a body that must succeed.
#[track_caller]
fn alone(body: impl FnOnce()) {
    let child = in_child(body);
    assert!(child.status.success(), "{}: {}", child.status, String::from_utf8_lossy(&child.stderr));
    assert!(String::from_utf8_lossy(&child.stdout).contains("running 1 test"));
}
