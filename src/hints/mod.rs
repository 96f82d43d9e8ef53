//! The hints file: a module's hints as text that people can review and edit.
//!
//! ```text
//! sealift-hints 1
//!
//! fn sum @b1eed4ab177acc13 #[priority(compilation = 0)]
//!      3 loop #[freq = 512]
//!     11 if #[unlikely]
//!     22 call_indirect #[targets(double: 0.73, increment: 0.21)]
//! ```
//!
//! [`show`] writes such a file and [`apply`] reads it. The format is described in `docs/hints.md`.

mod apply;
mod attribute;
mod code;
mod line;
mod lookup;
mod names;
mod show;

pub use apply::{Applied, Unmentioned, apply};
pub(crate) use attribute::Attributes;
pub(crate) use code::instructions;
pub use lookup::UnknownFunction;
pub(crate) use lookup::defined_functions;
pub use show::{Listing, Omission, Selection, show};

use sealift_ir::Module;
use sealift_ir::hints::Hints;

/// The word that opens a hints file, before its version.
const FORMAT: &str = "sealift-hints";
const VERSION: u32 = 1;

/// The module's binary without its hint sections, malformed ones included.
pub fn strip(module: &Module) -> Vec<u8> {
    with_hints(module, &Hints::default())
}

pub(crate) fn with_hints(module: &Module, hints: &Hints) -> Vec<u8> {
    hints.write_into(module.bytes()).expect("a valid module consists of sections")
}
