//! Entering and leaving compiled code on x86-64.

use std::arch::{is_x86_feature_detected, naked_asm};
use std::io;
use std::ops::Range;

use super::Mapping;
use crate::abi::{EntryThunk, Slot};

/// The end of [`enter`]; it needs only the frame pointer and the result.
macro_rules! epilogue {
    () => {
        "lea rsp, [rbp - {saved}]
        pop r15
        pop r14
        pop r13
        pop r12
        pop rbx
        pop rbp
        ret"
    };
}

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
        "push rbp",
        "mov rbp, rsp",
        // An abandoned callee restores nothing.
        "push rbx",
        "push r12",
        "push r13",
        "push r14",
        "push r15",
        "mov [r9], rbp",
        "test r8, r8",
        "cmovnz rsp, r8",
        "and rsp, -16",
        "call rcx",
        "mov eax, 1",
        epilogue!(),
        saved = const SAVED_BYTES,
    )
}

/// The bytes that [`enter`] pushes below its frame pointer.
const SAVED_BYTES: usize = 5 * 8;

/// Where an abandoned call leaves [`enter`].
#[unsafe(naked)]
unsafe extern "C" fn leave() {
    naked_asm!(epilogue!(), saved = const SAVED_BYTES)
}

/// Returns `false` from the [`enter`] that owns `entry_frame`.
///
/// # Safety
///
/// That call must be live, and no newer frame may own anything.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn abandon_call(entry_frame: usize) -> ! {
    naked_asm!("mov rbp, rdi", "xor eax, eax", "jmp {leave}", leave = sym leave)
}

/// The registers of a thread that a signal has interrupted.
pub(crate) struct Registers<'a>(pub(super) &'a mut libc::mcontext_t);

impl Registers<'_> {
    pub(crate) fn program_counter(&self) -> usize {
        self.0.gregs[libc::REG_RIP as usize] as usize
    }

    pub(crate) fn frame_pointer(&self) -> usize {
        self.0.gregs[libc::REG_RBP as usize] as usize
    }

    /// Makes the thread resume by returning `false` from the [`enter`] that owns `entry_frame`.
    pub(crate) fn abandon_call(&mut self, entry_frame: usize) {
        for (register, value) in [
            (libc::REG_RIP, leave as *const () as usize),
            (libc::REG_RBP, entry_frame),
            (libc::REG_RSP, entry_frame - SAVED_BYTES),
            (libc::REG_RAX, 0),
        ] {
            self.0.gregs[register as usize] = value as libc::greg_t;
        }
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
                "push rbp",
                "mov rbp, rsp",
                "mov rcx, rbp",
                "call {target}",
                "pop rbp",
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
    naked_asm!("mov eax, ecx", "mov rbp, rsi", "mov rsp, rdx", "jmp rdi")
}

/// Lets instruction fetches see what was just written to `code`. The hardware does that by itself.
pub(crate) fn flush_code(_mapping: &Mapping, _code: Range<usize>) {}

/// Keeps other threads from running what they fetched before a [flush](flush_code). The hardware
/// does that too.
pub(super) fn synchronize_cores() -> io::Result<()> {
    Ok(())
}

/// Whether this CPU has the feature called `name`.
pub(crate) fn has_cpu_feature(name: &str) -> bool {
    macro_rules! detect {
        ($($feature:tt)*) => {
            match name {
                $($feature => is_x86_feature_detected!($feature),)*
                _ => false,
            }
        };
    }
    detect!(
        "sse3" "ssse3" "sse4.1" "sse4.2" "popcnt" "cmpxchg16b" "lzcnt" "bmi1" "bmi2" "fma"
        "avx" "avx2" "avxvnni" "avx512f" "avx512vl" "avx512dq" "avx512bitalg" "avx512vbmi"
        "avx512vnni"
    )
}
