//! Ending a store's calls from another thread, at no cost to the code that runs.
//!
//! Cancelling sets a flag and signals the thread that is in the store, again and again until it
//! has left. What happens then depends on where the thread is:
//!
//! | Place | How the call ends |
//! |---|---|
//! | Compiled code | The signal's handler abandons it. |
//! | A host function | A blocking system call fails with `EINTR`. The flag is checked on return. |
//! | A builtin | Long ones check the flag as they go, and the next that is called never returns. |

mod builtins;
mod presence;
mod watchdog;

use std::fmt;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use self::builtins::BuiltinTable;
pub(crate) use self::presence::{Presence, is_present, reason};
pub(crate) use self::watchdog::start as start_watchdog;
use crate::abi::TrapKind;

/// Cancels a store from any thread. [`Store::cancel_handle`](crate::Store::cancel_handle) makes one.
///
/// The call that is in progress ends with a trap that the guest cannot catch. The guest may be
/// stopped between any two instructions, so every later call or instantiation gives that trap too.
/// The store's memories, tables and globals can still be read.
///
/// A host function is never cut short, nor is a call that it makes into another store. But while
/// it runs, its blocking system calls fail with [`Interrupted`](std::io::ErrorKind::Interrupted).
#[derive(Clone)]
pub struct CancelHandle(Arc<Switch>);

impl CancelHandle {
    /// Cancels the store with [`TrapKind::Cancelled`]. It does not wait for a call to end.
    pub fn cancel(&self) {
        watchdog::cancel(&self.0);
    }

    /// Cancels the store with [`TrapKind::TimedOut`] at `deadline`, whether or not a call is then
    /// in progress. This replaces any deadline that has not passed, and `None` removes it.
    pub fn set_deadline(&self, deadline: Option<Instant>) {
        watchdog::set_deadline(&self.0, deadline);
    }

    /// Sets the [deadline](Self::set_deadline) to this long from now.
    pub fn set_timeout(&self, timeout: Duration) {
        self.set_deadline(Instant::now().checked_add(timeout));
    }

    /// Whether the store has been cancelled or has timed out.
    pub fn is_cancelled(&self) -> bool {
        self.0.reason().is_some()
    }
}

impl fmt::Debug for CancelHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CancelHandle").field("reason", &self.0.reason()).finish_non_exhaustive()
    }
}

/// The part of a store that can be cancelled. Its deadline ends with it.
pub(crate) struct Cancellable(CancelHandle);

impl Cancellable {
    pub(crate) fn new() -> Self {
        // Each call of the store tries again, and reports a failure.
        let _ = watchdog::start();
        let (state, thread) = (Switch::LIVE.into(), Switch::NO_THREAD.into());
        let builtins = BuiltinTable::new();
        Self(CancelHandle(Arc::new_cyclic(|it| Switch {
            state,
            thread,
            builtins,
            shared: it.clone(),
        })))
    }

    pub(crate) fn handle(&self) -> CancelHandle {
        self.0.clone()
    }

    #[inline]
    pub(crate) fn switch(&self) -> &Switch {
        &self.0.0
    }
}

impl Drop for Cancellable {
    fn drop(&mut self) {
        self.0.set_deadline(None);
    }
}

/// What a store shares with its handles.
///
/// One side writes `state` and then reads `thread`, and the other does the opposite. All four
/// accesses are sequentially consistent, so at least one side sees the other's write.
pub(crate) struct Switch {
    state: AtomicU8,
    /// The [`Thread`](crate::sys::Thread) whose innermost call is the store's.
    thread: AtomicUsize,
    builtins: BuiltinTable,
    /// Itself, in the form that the watchdog keeps.
    shared: Weak<Self>,
}

impl Switch {
    const LIVE: u8 = 0;
    const CANCELLED: u8 = 1;
    const TIMED_OUT: u8 = 2;
    const NO_THREAD: usize = 0;

    /// The trap that the store's calls end with, once it is cancelled.
    #[inline]
    pub(crate) fn reason(&self) -> Option<TrapKind> {
        match self.state.load(Ordering::SeqCst) {
            Self::LIVE => None,
            Self::CANCELLED => Some(TrapKind::Cancelled),
            _ => Some(TrapKind::TimedOut),
        }
    }

    /// The value for [`ContextLayout::BUILTINS`](crate::abi::ContextLayout::BUILTINS).
    pub(crate) fn builtins(&self) -> *const usize {
        self.builtins.addresses()
    }

    /// The first reason stays.
    fn throw(&self, state: u8) {
        if self
            .state
            .compare_exchange(Self::LIVE, state, Ordering::SeqCst, Ordering::SeqCst)
            .is_ok()
        {
            self.builtins.close();
        }
    }
}
