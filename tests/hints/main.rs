//! Hints: their text forms, the profiler that writes them, and what happens when they are wrong.

#[path = "../common/mod.rs"]
mod common;

mod annotations;
mod commands;
mod deoptimization;
mod file;
mod frequencies;
mod profile;

/// A module with every kind of hint.
const HINTED: &str = include_str!("../cases/hinted.wat");
