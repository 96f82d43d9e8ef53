//! Sealift's code generation, linking and output files.
