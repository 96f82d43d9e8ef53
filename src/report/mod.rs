//! What the reports of `sealift bench` and `sealift explain` share.

pub mod units;

mod columns;
mod page;

pub use columns::align;
pub use page::{Page, text};
