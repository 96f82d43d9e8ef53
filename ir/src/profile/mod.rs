//! Profiles: counting what a module does, and turning the counts into hints.
//!
//! The code of an [instrumented](crate::Module::instrumented) module updates the counters of a
//! [`CounterLayout`]. Those are read into a [`Profile`], which adds up runs. Every hint is derived
//! from its counts alone, so merged runs give the same hints in any order.

mod annotate;
mod blocks;
mod check;
mod counts;
mod layout;
mod priority;

pub use check::{FalseProfile, check};
pub use counts::Profile;
pub use layout::{CounterLayout, TooManyCounters};
