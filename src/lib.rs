//! Sealift, an optimizing WebAssembly compiler.

pub mod text;
