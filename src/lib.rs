//! Sealift, an optimizing WebAssembly compiler.
