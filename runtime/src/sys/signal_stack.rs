//! A thread's alternate stack, on which a handler can run after the guest has used up its own.

use std::cell::OnceCell;
use std::{io, ptr};

use super::{Access, Mapping, check, page_size};

/// What the runtime's handlers need beyond the kernel's record of the registers.
const HANDLER_BYTES: usize = 16 << 10;

/// Room for the largest register file, and for the handlers that signals are passed on to.
const OWN_BYTES: usize = 128 << 10;

const DISABLED: libc::stack_t =
    libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };

/// Gives the thread an alternate stack, unless it has one that is large enough.
pub(super) fn provide() -> io::Result<()> {
    thread_local! {
        static OWN: OnceCell<SignalStack> = const { OnceCell::new() };
    }
    // SAFETY: `getauxval` has no preconditions.
    let registers = unsafe { libc::getauxval(libc::AT_MINSIGSTKSZ) } as usize;
    if current().ss_size >= registers.max(libc::MINSIGSTKSZ) + HANDLER_BYTES {
        return Ok(());
    }
    let provided = OWN.try_with(|own| match own.get() {
        Some(stack) => stack.install(),
        None => SignalStack::new().and_then(|stack| own.get_or_init(|| stack).install()),
    });
    provided.map_err(io::Error::other)?
}

fn current() -> libc::stack_t {
    let mut stack = DISABLED;
    // SAFETY: this only reads the thread's setting.
    unsafe { libc::sigaltstack(ptr::null(), &mut stack) };
    stack
}

/// A guard page, and the stack above it.
struct SignalStack(Mapping);

impl SignalStack {
    fn new() -> io::Result<Self> {
        let mapping = Mapping::reserve(page_size() + OWN_BYTES)?;
        mapping.protect(page_size()..page_size() + OWN_BYTES, Access::ReadWrite)?;
        Ok(Self(mapping))
    }

    fn bottom(&self) -> *mut libc::c_void {
        self.0.start().wrapping_add(page_size()).cast()
    }

    fn install(&self) -> io::Result<()> {
        let stack = libc::stack_t { ss_sp: self.bottom(), ss_flags: 0, ss_size: OWN_BYTES };
        // SAFETY: the stack is writable, and `drop` withdraws it before it is unmapped.
        check(unsafe { libc::sigaltstack(&stack, ptr::null_mut()) } == 0)
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        // SAFETY: disabling the alternate stack has no preconditions.
        let withdraw = || unsafe { libc::sigaltstack(&DISABLED, ptr::null_mut()) } == 0;
        // That fails if a handler has called `exit`, and is still running on the stack.
        if current().ss_sp == self.bottom() && !withdraw() {
            self.0.leak();
        }
    }
}
