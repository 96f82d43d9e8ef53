//! Entering and leaving compiled code on aarch64.

use std::arch::{asm, is_aarch64_feature_detected, naked_asm};
use std::ffi::c_int;
use std::io;
use std::ops::Range;

use super::{Mapping, check};
use crate::abi::{EntryThunk, Slot};

/// Calls `thunk(code, context, slots)` on the stack that ends at `stack_top`, or on the current
/// one if that is zero. Stores its own frame pointer in `entry_frame`, and returns `false` if
/// [`Registers::abandon_call`] cut the call short.
///
/// # Safety
///
/// The call must be valid, and the stack unused.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn enter(
    code: *const u8,
    context: *mut u8,
    slots: *mut Slot,
    thunk: EntryThunk,
    stack_top: usize,
    entry_frame: *mut usize,
) -> bool {
    naked_asm!(
        "stp x29, x30, [sp, #-{frame}]!",
        "mov x29, sp",
        // An abandoned callee restores nothing.
        "stp x19, x20, [sp, #16]",
        "stp x21, x22, [sp, #32]",
        "stp x23, x24, [sp, #48]",
        "stp x25, x26, [sp, #64]",
        "stp x27, x28, [sp, #80]",
        "stp d8, d9, [sp, #96]",
        "stp d10, d11, [sp, #112]",
        "stp d12, d13, [sp, #128]",
        "stp d14, d15, [sp, #144]",
        "str x29, [x5]",
        "cmp x4, #0",
        "csel x4, x4, x29, ne",
        "mov sp, x4",
        "blr x3",
        "mov w0, #1",
        "b {leave}",
        frame = const FRAME_BYTES,
        leave = sym leave,
    )
}

/// The frame of [`enter`], which lies above its frame pointer: ten pairs of registers.
const FRAME_BYTES: usize = 10 * 16;

/// The epilogue of [`enter`]; it needs only the frame pointer and the result.
#[unsafe(naked)]
unsafe extern "C" fn leave() {
    naked_asm!(
        "mov sp, x29",
        "ldp x19, x20, [sp, #16]",
        "ldp x21, x22, [sp, #32]",
        "ldp x23, x24, [sp, #48]",
        "ldp x25, x26, [sp, #64]",
        "ldp x27, x28, [sp, #80]",
        "ldp d8, d9, [sp, #96]",
        "ldp d10, d11, [sp, #112]",
        "ldp d12, d13, [sp, #128]",
        "ldp d14, d15, [sp, #144]",
        "ldp x29, x30, [sp], #{frame}",
        "ret",
        frame = const FRAME_BYTES,
    )
}

/// Returns `false` from the [`enter`] that owns `entry_frame`.
///
/// # Safety
///
/// That call must be live, and no newer frame may own anything.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn abandon_call(entry_frame: usize) -> ! {
    naked_asm!("mov x29, x0", "mov w0, #0", "b {leave}", leave = sym leave)
}

/// The number of the register that holds the frame pointer.
const FRAME_POINTER: usize = 29;

/// The registers of a thread that a signal has interrupted.
pub(crate) struct Registers<'a>(pub(super) &'a mut libc::mcontext_t);

impl Registers<'_> {
    pub(crate) fn program_counter(&self) -> usize {
        self.0.pc as usize
    }

    pub(crate) fn frame_pointer(&self) -> usize {
        self.0.regs[FRAME_POINTER] as usize
    }

    /// Makes the thread resume by returning `false` from the [`enter`] that owns `entry_frame`.
    pub(crate) fn abandon_call(&mut self, entry_frame: usize) {
        self.0.pc = leave as *const () as u64;
        self.0.sp = entry_frame as u64;
        self.0.regs[FRAME_POINTER] = entry_frame as u64;
        self.0.regs[0] = 0;
    }
}

/// The address of a function that passes its three arguments on to the C function `$target`, and
/// as a fourth a frame pointer from which [`caller_frame`](super::caller_frame) leads to its
/// caller's frame. Rust code need not keep one itself.
macro_rules! with_frame {
    ($target:path) => {{
        #[unsafe(naked)]
        unsafe extern "C" fn shim() {
            std::arch::naked_asm!(
                "stp x29, x30, [sp, #-16]!",
                "mov x29, sp",
                "mov x3, sp",
                "bl {target}",
                "ldp x29, x30, [sp], #16",
                "ret",
                target = sym $target,
            )
        }
        shim as *const ()
    }};
}
pub(crate) use with_frame;

/// Goes on at a [`Handler`](crate::artifact::Handler)'s `landing`, dropping all newer frames.
///
/// # Safety
///
/// `frame` and `stack` must be the pointers of a live call that has this handler, and no newer
/// frame may own anything.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn land(
    landing: *const u8,
    frame: usize,
    stack: usize,
    tag: u32,
) -> ! {
    naked_asm!("mov x16, x0", "mov w0, w3", "mov x29, x1", "mov sp, x2", "br x16")
}

/// Lets instruction fetches see what was just written to `code`, which must be readable. They go
/// through a cache of their own, which does not see stores.
pub(crate) fn flush_code(mapping: &Mapping, code: Range<usize>) {
    let cache_type: usize;
    // SAFETY: Linux lets programs read this register.
    unsafe { asm!("mrs {}, ctr_el0", out(reg) cache_type, options(nomem, nostack)) };
    // Each cache's field holds the logarithm of the number of words in a line.
    let code = mapping.part(code);
    let lines = |field: u32| {
        let bytes = 4 << (cache_type >> field & 0xf);
        (code.addr() / bytes * bytes..code.addr() + code.len()).step_by(bytes)
    };
    // SAFETY: the lines are the mapping's, and cleaning or dropping them changes no contents.
    unsafe {
        lines(16).for_each(|line| asm!("dc cvau, {}", in(reg) line, options(nostack)));
        asm!("dsb ish", options(nostack));
        lines(0).for_each(|line| asm!("ic ivau, {}", in(reg) line, options(nostack)));
        asm!("dsb ish", "isb", options(nostack));
    }
}

/// Keeps other threads from running what they fetched before a [flush](flush_code).
pub(super) fn synchronize_cores() -> io::Result<()> {
    // SAFETY: the call takes no pointers.
    let barrier =
        |command: c_int| check(unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) } == 0);
    let synchronize = || barrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
    // The kernel refuses a process that has not registered.
    synchronize().or_else(|_| {
        barrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE)?;
        synchronize()
    })
}

/// Whether this CPU has the feature called `name`.
pub(crate) fn has_cpu_feature(name: &str) -> bool {
    match name {
        "dotprod" => is_aarch64_feature_detected!("dotprod"),
        "i8mm" => is_aarch64_feature_detected!("i8mm"),
        _ => false,
    }
}
