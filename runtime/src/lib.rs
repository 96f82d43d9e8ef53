//! Sealift's runtime: instances, traps, WASI and the ABI.

pub mod abi;
pub mod artifact;
