//! Sealift, an optimizing WebAssembly compiler.
//!
//! ```
//! use sealift::{Extern, Options, Store, Value};
//!
//! let text = r#"(module (func (export "double") (param i32) (result i32)
//!                 (i32.add (local.get 0) (local.get 0))))"#;
//! let module = sealift::compile(text, &Options::default())?.load()?;
//!
//! let mut store = Store::new();
//! let instance = store.instantiate(&module, &[])?;
//! let double = store.export(instance, "double").and_then(Extern::function).unwrap();
//! assert_eq!(store.call(double, &[Value::I32(21)])?, [Value::I32(42)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod explain;
pub mod hints;
pub mod precompiled;
pub mod profile;
pub mod report;
pub mod runtimes;
pub mod text;
pub mod wast;

mod compile;
mod engine;
mod error;
mod load;
mod object;

pub use compile::{Compilation, compile, compile_file, parse_module, read_module};
pub use engine::Engine;
pub use error::Error;
pub use load::{Loaded, load};
pub use sealift_ir::{ModuleError, Warning};
pub use sealift_passes::{Options as PassOptions, UnknownPass, pass_names};
pub use sealift_runtime::abi::{Placement, Slot, Target, TrapKind, UnknownTarget};
pub use sealift_runtime::artifact::{
    AddressType, FunctionType, GlobalType, HeapType, Limits, MemoryType, RefType, TableType,
    ValueType,
};
pub use sealift_runtime::{
    AsStore, Caller, CancelHandle, Compiler, Error as RuntimeError, Exception, Extern, ExternRef,
    Frame, Function, Global, HeapOptions, HostError, HostResults, Instance, InstancePre,
    IntoHostFunction, Linker, Memory, Module, Object, ObjectFile, Printable, Reference, Resource,
    SlotFunction, Store, StoreCore, StoreLimits, Table, Tag, Trap, TypedFunction, Value,
    WasmBacktrace, WasmValue, WasmValues, command, wasi,
};
pub use sealift_targets::object::LinkableObject;
pub use sealift_targets::{CompileError, Cpu, Options, Progress, UnknownCpu};
