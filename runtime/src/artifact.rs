//! What the compiler hands to the runtime.
