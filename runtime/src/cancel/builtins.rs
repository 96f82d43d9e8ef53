//! The builtins of a store that can be cancelled.
//!
//! A guest may spend so much of its time in builtins that no signal finds it in its own code. So
//! such a store has a table of its own, all of whose entries end the call once it is cancelled.

use std::ffi::c_int;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::reason;
use crate::abi::Builtin;
use crate::{activation, builtins, sys};

/// This much is written in about a millisecond even if every page faults. It is a multiple of
/// every element's size.
const STEP: usize = 512 << 10;

/// An address for each of [`Builtin::ALL`].
pub(super) struct BuiltinTable([AtomicUsize; Builtin::ALL.len()]);

impl BuiltinTable {
    pub(super) fn new() -> Self {
        Self(
            Builtin::ALL
                .map(|builtin| match builtin {
                    Builtin::MoveBytes => move_bytes as *const () as usize,
                    Builtin::FillBytes => fill_bytes as *const () as usize,
                    Builtin::FillPattern => fill_pattern as *const () as usize,
                    _ => builtins::ADDRESSES[builtin as usize],
                })
                .map(AtomicUsize::new),
        )
    }

    pub(super) fn addresses(&self) -> *const usize {
        self.0.as_ptr().cast()
    }

    /// Makes every builtin end the call instead. The store must be cancelled.
    pub(super) fn close(&self) {
        let address = sys::with_frame!(end_call) as usize;
        self.0.iter().for_each(|entry| entry.store(address, Ordering::Release));
    }
}

extern "C" fn end_call(_: usize, _: usize, _: usize, frame: usize) {
    // SAFETY: compiled code has called this builtin, which owns nothing.
    unsafe { activation::abandon(Some(frame)) }
}

/// Runs `work` on the parts of `0..length`, and ends the call between two if it is cancelled.
///
/// # Safety
///
/// The caller must be a builtin, and neither it nor `work` may own anything.
#[inline(always)]
unsafe fn in_steps(length: usize, is_downward: bool, work: impl Fn(Range<usize>) + Copy) {
    #[cold]
    #[inline(never)]
    fn in_many(length: usize, is_downward: bool, work: impl Fn(Range<usize>)) {
        let steps = length.div_ceil(STEP);
        for step in 0..steps {
            if reason().is_some() {
                // SAFETY: the builtin owns nothing.
                unsafe { activation::abandon(None) }
            }
            let start = STEP * if is_downward { steps - 1 - step } else { step };
            work(start..length.min(start + STEP));
        }
    }
    if length <= STEP { work(0..length) } else { in_many(length, is_downward, work) }
}

unsafe extern "C" fn move_bytes(to: *mut u8, from: *const u8, length: usize) {
    // SAFETY: the caller has checked both ranges, and no step overwrites a later one's source.
    unsafe {
        in_steps(length, to.addr() > from.addr(), move |part| {
            to.add(part.start).copy_from(from.add(part.start), part.len())
        })
    }
}

unsafe extern "C" fn fill_bytes(to: *mut u8, byte: c_int, length: usize) {
    // SAFETY: the caller has checked the range.
    unsafe {
        in_steps(length, false, move |part| to.add(part.start).write_bytes(byte as u8, part.len()))
    }
}

unsafe extern "C" fn fill_pattern(to: *mut u8, length: usize, low: u64, high: u64) {
    // SAFETY: the caller has checked the range.
    unsafe {
        in_steps(length, false, move |part| {
            builtins::fill_pattern(to.add(part.start), part.len(), low, high)
        })
    }
}
