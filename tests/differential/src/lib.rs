//! Random modules with random hints, run by Sealift and by the wasmi interpreter side by side.
//!
//! A [`Generator`] writes a module, a [`Case`] adds hints and one way of compiling it, and a
//! [`Campaign`] checks the cases of many seeds. The tests, the `campaign` command and the fuzz
//! targets differ only in where the [random choices](Rng) come from.

mod campaign;
mod case;
mod compare;
mod configuration;
mod engine;
mod generators;
mod hints;
mod laziness;
mod oracle;
mod random;
mod subject;
mod values;

pub use campaign::{Campaign, Report};
pub use case::{Case, with_random_hints};
pub use compare::{Pair, Tally};
pub use generators::{Generator, Size};
pub use random::Rng;
