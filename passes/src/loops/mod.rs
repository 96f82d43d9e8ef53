//! Loop analysis, and the passes that use it.

mod counted;
mod simple;
pub(crate) mod unroll;
