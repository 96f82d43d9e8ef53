//! Sealift's code generation, linking and output files.

mod backend;
mod codegen;
mod compile;
mod constant_tables;
mod cpu;
mod describe;
mod error;
pub mod executable;
mod lazy;
mod link;
pub mod object;
pub mod perf_map;
mod progress;
mod relocate;
mod sites;
mod symbols;
mod unit;
mod worklist;

pub use compile::{Compiled, Options, compile};
pub use cpu::{Cpu, UnknownCpu};
pub use error::CompileError;
pub use lazy::compile_lazily;
pub use progress::Progress;
pub use symbols::{CodeLayout, CodeSymbol};

/// Identifies the compiler: a hash of its sources, and Cranelift's version.
pub const FINGERPRINT: [&str; 2] = [env!("SEALIFT_FINGERPRINT"), cranelift_codegen::VERSION];
