//! Sealift's optimizations.
