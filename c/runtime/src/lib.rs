//! Sealift's C API, but for the compiler. `c/include/sealift.h` is made from it.
//!
//! A pointer that C may get wrong only by passing null is an `Option` of a reference or a box here.
//! Each function that does more than read a field runs under [`error::attempt`], so that no panic
//! reaches C.

#![allow(non_camel_case_types, reason = "the types have their names in C")]
#![allow(clippy::missing_safety_doc, reason = "the header's first comment covers all functions")]

pub mod error;
pub mod function;
pub mod global;
pub mod input;
pub mod instance;
pub mod limits;
pub mod linker;
pub mod memory;
pub mod module;
pub mod object;
pub mod store;
pub mod table;
pub mod value;
pub mod wasi;
