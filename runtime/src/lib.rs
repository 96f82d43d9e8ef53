//! Sealift's runtime: instances, traps, WASI and the ABI.

pub mod abi;
pub mod artifact;
pub mod command;
pub mod standalone;
pub mod stored;
pub mod wasi;

mod activation;
mod backtrace;
mod builtins;
mod callee_counts;
mod context;
mod error;
mod evaluate;
mod heap;
mod instance;
mod linker;
mod memory;
mod module;
mod printable;
mod registry;
mod speculation;
mod store;
mod symbols;
mod sys;
mod table;
mod unwind;

pub use backtrace::{Frame, WasmBacktrace};
pub use error::{Error, HostError, Trap};
pub use heap::HeapOptions;
pub use linker::Linker;
pub use module::Module;
pub use printable::Printable;
pub use store::{
    Caller, Extern, Function, Global, Instance, Memory, Object, Reference, Store, Table, Tag, Value,
};
pub use table::MAX_TABLE_ELEMENTS;
