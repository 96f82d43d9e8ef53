//! Sealift, an optimizing WebAssembly compiler.
//!
//! An [`Engine`] compiles a [`Module`]. A [`Linker`] supplies its imports and makes an [`Instance`]
//! in a [`Store`], which owns all that the instance uses, and data of the host.
//!
//! ```
//! use sealift::{Caller, Engine, Linker, Module, Store};
//!
//! let text = r#"(module (import "host" "record" (func $record (param i32)))
//!                 (func (export "add") (param i32 i32) (result i32)
//!                   (call $record (local.get 0))
//!                   (i32.add (local.get 0) (local.get 1))))"#;
//! let module = Module::new(&Engine::default(), text)?;
//!
//! let mut linker = Linker::new();
//! linker.func_wrap("host", "record", |mut caller: Caller<'_, Vec<i32>>, number: i32| {
//!     caller.data_mut().push(number);
//! })?;
//!
//! let mut store = Store::with_data(Vec::new());
//! let instance = linker.instantiate(&mut store, &module)?;
//! let add = instance.get_typed_func::<(i32, i32), i32>(&store, "add")?;
//! assert_eq!(add.call(&mut store, (40, 2))?, 42);
//! assert_eq!(store.data(), &[40]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | For | See |
//! |---|---|
//! | Host functions | [`Linker::func_wrap`], [`Function::new`], [`Caller`] |
//! | Checking a module without compiling it | [`validate`] |
//! | Many instances of a module | [`Linker::instantiate_pre`] |
//! | Memories, globals and tables | [`Memory`], [`Global`], [`Table`] |
//! | WASI | [`wasi::add_to_linker`], [`wasi::Wasi`] |
//! | References and exceptions | [`ExternRef`], [`Exception`] |
//! | Traps and other failures | [`RuntimeError`] |
//! | Profiles | [`profile`] |
//!
//! Underneath, [`compile()`] gives code that can be loaded or written out, imports can be given in
//! order, and calls can take [`Value`]s:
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
#[cfg(doctest)]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/embedding/instances.md")]
struct EmbeddingGuide;

pub mod hints;
pub mod input;
pub mod precompiled;
pub mod profile;
pub mod report;
pub mod runtimes;
pub mod text;
pub mod threads;
pub mod wast;

mod compile;
mod engine;
mod error;
mod load;
mod object;
mod parse;

pub use compile::{Compilation, compile, compile_file};
pub use engine::Engine;
pub use error::Error;
pub use load::{Loaded, load};
pub use parse::{parse_module, read_module, validate};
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
