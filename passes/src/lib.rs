//! Sealift's optimizations. [`pipeline`] lists them in order; each has its own file or folder.

mod canonicalize;
mod dead_code;
mod defer;
mod eliminate_loads;
mod estimate;
mod fold_branches;
mod inline;
mod loops;
mod optimizer;
mod options;
mod peel_cases;
pub mod pipeline;
mod thread_jumps;

pub use optimizer::{Compilation, Optimizer};
pub use options::{Options, UnknownPass};
pub use pipeline::pass_names;
