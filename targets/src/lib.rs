//! Sealift's code generation, linking and output files.

pub mod executable;
