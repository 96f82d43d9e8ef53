//! The handlers that offer signals to the running call, and pass on those that it declines.
//!
//! They allocate nothing, and take a lock or change `errno` only after a fault in compiled code.

use std::ffi::{c_int, c_void};
use std::sync::{Once, OnceLock};
use std::{io, mem, ptr};

use super::interrupts::INTERRUPT;
use super::{Registers, signal_stack};
use crate::activation;

const FAULTS: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];

/// What each signal did before, by its number.
static PREVIOUS_ACTIONS: [OnceLock<libc::sigaction>; 32] = [const { OnceLock::new() }; 32];

type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// Makes sure that the current thread's faults reach [`activation::catch_fault`].
pub(super) fn prepare_thread() -> io::Result<()> {
    static HANDLERS: Once = Once::new();
    HANDLERS.call_once(|| FAULTS.into_iter().for_each(|signal| install(signal, handle_fault)));
    // A fault whose signal is blocked ends the process, and servers often block all of them.
    FAULTS.into_iter().for_each(unblock);
    signal_stack::provide()
}

/// Makes sure that interrupts reach [`activation::catch_interrupt`].
pub(crate) fn handle_interrupts() {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| install(INTERRUPT, handle_interrupt));
}

/// Lets a signal reach the current thread. If it is pending, it is handled before this returns.
pub(super) fn unblock(signal: c_int) {
    // SAFETY: the set is valid.
    unsafe { libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of(signal), ptr::null_mut()) };
}

/// The set of one signal.
fn set_of(signal: c_int) -> libc::sigset_t {
    // SAFETY: all zeros is the empty set.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigaddset(&mut set, signal);
        set
    }
}

fn install(signal: c_int, handler: Handler) {
    // SAFETY: all zeros is the default action, and `sigaction` cannot fail on these signals.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        PREVIOUS_ACTIONS[signal as usize].get_or_init(|| action);
        action.sa_sigaction = handler as usize;
        // Without `SA_RESTART`, an interrupt ends a blocking system call.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        action.sa_mask = set_of(INTERRUPT);
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}

/// # Safety
///
/// `context` must be the third argument of a running handler, which outlasts the result.
pub(super) unsafe fn registers<'a>(context: *mut c_void) -> Registers<'a> {
    // SAFETY: the kernel passes a valid description of the interrupted thread.
    Registers(unsafe { &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext })
}

unsafe extern "C" fn handle_fault(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the arguments are the kernel's.
    unsafe {
        // A signal that a process sent has a code of zero or less.
        let is_fault = (*info).si_code > 0;
        if is_fault && activation::catch_fault(registers(context), (*info).si_addr() as usize) {
            return;
        }
        match pass_on(signal, info, context) {
            None => {}
            // A fault cannot be ignored.
            Some(libc::SIG_IGN) if !is_fault => {}
            Some(_) => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
        }
    }
}

unsafe extern "C" fn handle_interrupt(
    signal: c_int,
    info: *mut libc::siginfo_t,
    context: *mut c_void,
) {
    // SAFETY: the arguments are the kernel's.
    unsafe {
        // Past `ulimit -i` the kernel does not say who sent a signal, so any may end a call.
        let is_cancelled = activation::catch_interrupt(registers(context));
        if !is_cancelled || (*info).si_code != libc::SI_TKILL {
            // By default the signal is ignored.
            pass_on(signal, info, context);
        }
    }
}

/// Calls a signal's earlier handler as the kernel would have. If there was none, it gives
/// `SIG_DFL` or `SIG_IGN`.
///
/// # Safety
///
/// The arguments must be those of a running handler.
unsafe fn pass_on(
    signal: c_int,
    info: *mut libc::siginfo_t,
    context: *mut c_void,
) -> Option<usize> {
    let previous = PREVIOUS_ACTIONS[signal as usize].get()?;
    let (handler, has) = (previous.sa_sigaction, |flag| previous.sa_flags & flag != 0);
    if matches!(handler, libc::SIG_DFL | libc::SIG_IGN) {
        return Some(handler);
    }
    // SAFETY: the flags give the handler's type, and returning restores the thread's mask.
    unsafe {
        if has(libc::SA_NODEFER) {
            unblock(signal);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &previous.sa_mask, ptr::null_mut());
        // Such a handler reports a crash and returns, for the fault to recur and end the process.
        if has(libc::SA_RESETHAND) && signal != INTERRUPT {
            libc::signal(signal, libc::SIG_DFL);
        }
        match has(libc::SA_SIGINFO) {
            true => mem::transmute::<usize, Handler>(handler)(signal, info, context),
            false => mem::transmute::<usize, unsafe extern "C" fn(c_int)>(handler)(signal),
        }
    }
    None
}
