//! The signal by which one thread interrupts another.

use std::cell::Cell;
use std::ffi::c_int;
use std::num::NonZeroUsize;
use std::{mem, ptr};

use super::signals;

/// Few programs use it, debuggers let it through, and by default it is ignored.
pub(super) const INTERRUPT: c_int = libc::SIGURG;

/// A thread that has accepted interrupts.
#[derive(Clone, Copy)]
pub(crate) struct Thread(NonZeroUsize);

impl Thread {
    /// The current thread. The first time, it unblocks the signal.
    #[inline]
    pub(crate) fn interruptible() -> Self {
        thread_local! {
            static CURRENT: Cell<Option<Thread>> = const { Cell::new(None) };
        }
        CURRENT.get().unwrap_or_else(|| {
            accept_interrupts();
            // SAFETY: `pthread_self` has no preconditions.
            let thread = Self::from_number(unsafe { libc::pthread_self() } as usize);
            CURRENT.set(thread);
            thread.expect("a thread is known by an address")
        })
    }

    /// The inverse of [`usize::from`], which never gives zero.
    pub(crate) fn from_number(number: usize) -> Option<Self> {
        NonZeroUsize::new(number).map(Self)
    }

    /// The signal is pending when this returns, or has been handled.
    ///
    /// # Safety
    ///
    /// The thread must not have ended.
    pub(crate) unsafe fn interrupt(self) {
        // SAFETY: the caller vouches for the thread.
        unsafe { libc::pthread_kill(self.0.get() as libc::pthread_t, INTERRUPT) };
    }
}

impl From<Thread> for usize {
    #[inline]
    fn from(thread: Thread) -> Self {
        thread.0.get()
    }
}

/// Unblocks interrupts. One that is pending is handled before this returns.
pub(crate) fn accept_interrupts() {
    signals::unblock(INTERRUPT);
}

/// Runs `body` while no signal can reach the thread, nor any that it starts.
pub(crate) fn with_signals_blocked<R>(body: impl FnOnce() -> R) -> R {
    // SAFETY: all zeros is a valid set.
    let (mut all, mut previous) = unsafe { mem::zeroed() };
    // SAFETY: the sets are valid.
    unsafe {
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut previous);
    }
    let result = body();
    // SAFETY: as above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &previous, ptr::null_mut()) };
    result
}
