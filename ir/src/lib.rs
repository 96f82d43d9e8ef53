//! Sealift's module model, hints and sea-of-nodes graph.

pub mod hints;
mod probability;

pub use probability::Probability;
