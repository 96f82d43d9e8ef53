//! Tests of the graph and its analyses, mostly against naive definitions on seeded random input.

mod flow;
mod fold;
mod frequency;
mod identity;
mod semantics;
mod stamp;
mod verify;
