//! Sealift's optimizations. [`pipeline`] lists them in order; each has its own file or folder.

mod canonicalize;
mod catching;
mod dead_code;
mod declared;
mod defer;
mod devirtualize;
mod eliminate_loads;
mod escape;
mod estimate;
mod fold_branches;
mod hoist_guards;
mod inline;
mod journal;
mod loops;
mod optimizer;
mod options;
mod peel_cases;
pub mod pipeline;
mod profile;
mod prune;
mod reentry;
mod remark;
mod thread_jumps;
mod verdict;

pub use journal::{CodeMap, Guard, Journal, Snapshot, Step};
pub use optimizer::{Compilation, Optimizer};
pub use options::{Options, UnknownPass};
pub use pipeline::pass_names;
pub use remark::Remark;
pub use verdict::{Reason, Topic, Verdict};
