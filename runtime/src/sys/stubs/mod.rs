//! The machine code through which a call reaches a function that may not be compiled yet.
//!
//! ```text
//! caller → stub → its slot → the function
//!                          ↘ gate → shim → the resolver → the function
//! ```
//!
//! A *stub* jumps through the slot that follows it, and leaves the slot's address in a scratch
//! register. Until the function exists, the slot leads to the *gate*, which probes for the stack
//! that Rust code needs and jumps through its own slot to the *shim*. That keeps the arguments safe
//! while it calls [`resolve`](crate::lazy::resolve), and goes on at the address which that returns.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod arch;

pub(crate) use arch::{GATE, STUB, TRAP, call_on_stack, shim};

/// The code of a stub or of the gate, which its slot follows.
pub(crate) type Jump = [u8; 24];
