//! Sealift's runtime: instances, traps, WASI and the ABI.

pub mod abi;
pub mod artifact;
pub mod command;
pub mod lazy;
pub mod standalone;
pub mod stored;
pub mod wasi;

mod activation;
mod backtrace;
mod builtins;
mod callee_counts;
mod cancel;
mod compiler;
mod context;
mod error;
mod evaluate;
mod heap;
mod instance;
mod limits;
mod linker;
mod lookup;
mod memory;
mod module;
mod object;
mod printable;
mod registry;
mod reservation;
mod speculation;
mod store;
mod symbols;
mod sys;
mod table;
mod template;
mod unwind;

pub use backtrace::{Frame, WasmBacktrace};
pub use cancel::CancelHandle;
pub use compiler::Compiler;
pub use error::{Error, HostError, Trap};
pub use heap::HeapOptions;
pub use limits::{Resource, StoreLimits};
pub use linker::{InstancePre, Linker};
pub use module::Module;
pub use object::ObjectFile;
pub use printable::Printable;
pub use speculation::GuardFailures;
pub use store::{
    AsStore, Caller, Exception, Extern, ExternRef, Function, Global, HostResults, Instance,
    IntoHostFunction, Memory, Object, Reference, SlotFunction, Store, StoreCore, Table, Tag,
    TypedFunction, Value, WasmValue, WasmValues,
};
pub use sys::{ExitWhenExhausted, Samples, ignore_file_size_signal, sample};
pub use table::MAX_TABLE_ELEMENTS;
