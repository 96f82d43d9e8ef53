//! Everything that depends on the operating system or the CPU.
//!
//! The `arch` module is all that a new CPU needs; the others speak to Linux.

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!("Sealift's runtime supports only Linux on x86-64 and aarch64");

mod allocator;
#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod arch;
mod file_size;
mod interrupts;
mod mapping;
mod residency;
mod sampling;
mod segments;
mod signal_stack;
mod signals;
mod stack;
pub(crate) mod stubs;
mod twin;

pub use allocator::ExitWhenExhausted;
pub(crate) use allocator::{fallibly, zeroed_words};
pub(crate) use arch::{
    Registers, abandon_call, caller_frame, enter, has_cpu_feature, land, publish_code, with_frame,
};
pub use file_size::ignore_file_size_signal;
pub(crate) use interrupts::{Thread, accept_interrupts, with_signals_blocked};
pub(crate) use mapping::{Access, HUGE_PAGE, Mapping, page_size, round_to_pages};
pub(crate) use residency::ResidentPage;
pub use sampling::{Samples, sample};
pub(crate) use segments::added_segments;
pub(crate) use signals::handle_interrupts;
pub(crate) use stack::{Stack, StackBounds};
pub(crate) use twin::Twins;
