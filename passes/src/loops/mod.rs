//! Loop analysis, and the passes that use it.

mod counted;
mod evolution;
mod linear;
mod pointers;
mod simple;
mod summary;
pub(crate) mod unroll;
pub(crate) mod vectorize;

pub(crate) use summary::summarize;
