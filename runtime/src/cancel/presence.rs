//! Tells those who cancel a store which thread to signal, and keeps signals from outliving a call.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering;

use super::{Switch, watchdog};
use crate::abi::TrapKind;
use crate::sys::{self, Thread};

thread_local! {
    /// That of the store of the thread's innermost call, if it has one.
    static SWITCH: Cell<Option<NonNull<Switch>>> = const { Cell::new(None) };
}

/// Whether the thread's innermost call can be cancelled.
#[inline]
pub(crate) fn is_present() -> bool {
    SWITCH.get().is_some()
}

/// Why the thread's innermost call must end, if it must. A signal handler may call this.
#[inline]
pub(crate) fn reason() -> Option<TrapKind> {
    // SAFETY: a switch outlives the presence that names it.
    unsafe { SWITCH.get()?.as_ref() }.reason()
}

/// The thread's stay in a store. Meanwhile it is absent from the store of any outer call, whose
/// signals must not disturb this one.
pub(crate) struct Presence {
    outer: Option<NonNull<Switch>>,
    /// The thread that was in the store before, if its host function has lent the store to this one.
    lender: usize,
}

impl Presence {
    /// # Safety
    ///
    /// The switch must outlive the result, and presences must end in the reverse of their order.
    #[inline]
    pub(crate) unsafe fn begin(switch: Option<&Switch>) -> Self {
        // SAFETY: the caller promises the same.
        let (outer, lender) = unsafe { move_to(switch.map(NonNull::from_ref), Switch::NO_THREAD) };
        Self { outer, lender }
    }
}

impl Drop for Presence {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the outer presence outlasts this one.
        let (left, _) = unsafe { move_to(self.outer, self.lender) };
        if left != self.outer && reason().is_some() {
            resume_signals();
        }
    }
}

/// Hands the thread's switch to a `successor`. Gives that switch, and the thread that had `to`.
///
/// # Safety
///
/// `to` must live until the thread has moved on again.
#[inline]
unsafe fn move_to(
    to: Option<NonNull<Switch>>,
    successor: usize,
) -> (Option<NonNull<Switch>>, usize) {
    let from = SWITCH.get();
    if from == to {
        return (from, Switch::NO_THREAD);
    }
    // SAFETY: this call and the previous one vouch for the two.
    let [old, new] = [from, to].map(|switch| switch.map(|switch| unsafe { switch.as_ref() }));
    if let Some(old) = old {
        old.thread.store(successor, Ordering::SeqCst);
        if old.reason().is_some() {
            take_last_signal();
        }
    }
    SWITCH.set(to);
    let take_over =
        |new: &Switch| new.thread.swap(Thread::interruptible().into(), Ordering::SeqCst);
    (from, new.map_or(Switch::NO_THREAD, take_over))
}

/// Someone may have seen the thread just before it left.
#[cold]
fn take_last_signal() {
    watchdog::wait_for_senders();
    sys::accept_interrupts();
}

/// The signals of a cancelled store stop while the thread is in another, and its host function may
/// be about to block.
#[cold]
fn resume_signals() {
    // SAFETY: a switch outlives the presence that names it.
    let switch = SWITCH.get().and_then(|switch| unsafe { switch.as_ref() }.shared.upgrade());
    switch.iter().for_each(watchdog::cancel);
}
