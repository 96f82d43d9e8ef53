//! The one thread that keeps the deadlines of all stores, and repeats their signals.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::Switch;
use crate::sys::{self, Thread};

/// A signal does nothing if it finds the thread in a builtin, or just about to block.
const RESEND_INTERVAL: Duration = Duration::from_millis(1);

/// Signals are sent only under this lock.
static AGENDA: Mutex<Agenda> =
    Mutex::new(Agenda { by_time: BTreeMap::new(), times: BTreeMap::new(), wakes_at: None });
static HAS_EARLIER_ENTRY: Condvar = Condvar::new();
static IS_RUNNING: AtomicBool = AtomicBool::new(false);

/// When each switch is due: at its deadline or, once thrown, for its next signal.
struct Agenda {
    by_time: BTreeMap<(Instant, usize), Arc<Switch>>,
    /// By the address of the switch.
    times: BTreeMap<usize, Instant>,
    /// When the watchdog will look again by itself.
    wakes_at: Option<Instant>,
}

fn agenda() -> MutexGuard<'static, Agenda> {
    AGENDA.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts the watchdog, unless it is running.
#[inline]
pub(crate) fn start() -> io::Result<()> {
    if IS_RUNNING.load(Ordering::Acquire) { Ok(()) } else { spawn() }
}

#[cold]
fn spawn() -> io::Result<()> {
    let _alone = agenda();
    if !IS_RUNNING.load(Ordering::Acquire) {
        sys::handle_interrupts();
        let thread = thread::Builder::new().name("sealift-watchdog".into());
        // It must not take the signals that the host means for its own threads.
        sys::with_signals_blocked(|| thread.spawn(watch))?;
        IS_RUNNING.store(true, Ordering::Release);
    }
    Ok(())
}

pub(super) fn cancel(switch: &Arc<Switch>) {
    agenda().stop(switch, Switch::CANCELLED);
}

pub(super) fn set_deadline(switch: &Arc<Switch>, deadline: Option<Instant>) {
    let mut agenda = agenda();
    if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
        agenda.stop(switch, Switch::TIMED_OUT);
    } else if switch.reason().is_none() {
        agenda.schedule(switch, deadline);
    }
}

/// Returns once every signal that was being sent is pending.
pub(super) fn wait_for_senders() {
    drop(agenda());
}

fn watch() {
    let mut agenda = agenda();
    loop {
        let (now, next) = (Instant::now(), agenda.by_time.first_key_value());
        let next = next.map(|(&(time, _), switch)| (time, Arc::clone(switch)));
        agenda.wakes_at = next.as_ref().map(|&(time, _)| time);
        match next.filter(|&(time, _)| time <= now) {
            Some((_, switch)) => agenda.stop(&switch, Switch::TIMED_OUT),
            None => {
                let wait = agenda.wakes_at.map_or(Duration::MAX, |time| time - now);
                let woken = HAS_EARLIER_ENTRY.wait_timeout(agenda, wait);
                (agenda, _) = woken.unwrap_or_else(PoisonError::into_inner);
            }
        }
    }
}

impl Agenda {
    /// Throws a switch, and signals its thread for as long as it has one.
    fn stop(&mut self, switch: &Arc<Switch>, state: u8) {
        switch.throw(state);
        let thread = Thread::from_number(switch.thread.load(Ordering::SeqCst));
        if let Some(thread) = thread {
            // SAFETY: a thread that leaves a thrown switch waits for this lock, so it is alive.
            unsafe { thread.interrupt() };
        }
        self.schedule(switch, thread.map(|_| Instant::now() + RESEND_INTERVAL));
    }

    fn schedule(&mut self, switch: &Arc<Switch>, time: Option<Instant>) {
        let address = Arc::as_ptr(switch).addr();
        if let Some(old) = self.times.remove(&address) {
            self.by_time.remove(&(old, address));
        }
        let Some(time) = time else { return };
        self.times.insert(address, time);
        self.by_time.insert((time, address), Arc::clone(switch));
        if self.wakes_at.is_none_or(|wakes_at| time < wakes_at) {
            self.wakes_at = Some(time);
            HAS_EARLIER_ENTRY.notify_one();
        }
    }
}
