//! Sealift's lowering from the graph to Cranelift IR.

mod environment;
mod thunks;

pub use environment::{
    ConstantTableEntry, Environment, POINTER, Symbol, probe_host_stack, trap_code, trap_kind,
    value_type,
};
pub use thunks::{entry_thunk, import_thunk};
