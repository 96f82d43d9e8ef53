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
mod generation;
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

use std::io;
use std::ops::Range;

pub use allocator::ExitWhenExhausted;
pub(crate) use allocator::{fallibly, zeroed_words};
pub(crate) use arch::{
    Registers, abandon_call, enter, flush_code, has_cpu_feature, land, with_frame,
};
pub use file_size::ignore_file_size_signal;
pub(crate) use generation::Generation;
pub(crate) use interrupts::{Thread, accept_interrupts, with_signals_blocked};
pub(crate) use mapping::{Access, HUGE_PAGE, Mapping, page_size, round_to_pages};
pub(crate) use residency::ResidentPage;
pub use sampling::{Samples, sample};
pub(crate) use segments::added_segments;
pub(crate) use signals::handle_interrupts;
pub(crate) use stack::{Stack, StackBounds};
pub(crate) use twin::Twins;

/// The outcome of a system call that sets `errno` unless it has succeeded.
fn check(has_succeeded: bool) -> io::Result<()> {
    if has_succeeded { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// The frame pointer and return address that a function saved on entry.
///
/// # Safety
///
/// `frame` must be the aligned address of two readable words, as a live frame pointer is.
pub(crate) unsafe fn caller_frame(frame: usize) -> (usize, usize) {
    // SAFETY: the caller vouches for the words.
    unsafe { (frame as *const [usize; 2]).read() }.into()
}

/// Makes code that was just written fit to run on every thread. It must be readable.
pub(crate) fn publish_code(mapping: &Mapping, code: Range<usize>) -> io::Result<()> {
    flush_code(mapping, code);
    arch::synchronize_cores()
}
