//! The handler that offers faults to the running call and passes on those that it declines.

use std::cell::OnceCell;
use std::ffi::{c_int, c_void};
use std::sync::{Once, OnceLock};
use std::{io, mem, ptr};

use super::{Access, Mapping, Registers, round_to_pages};
use crate::activation;

const SIGNALS: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];

/// Room for the largest register file and for the handlers that faults are passed on to.
const SIGNAL_STACK_BYTES: usize = 128 << 10;

/// What each of [`SIGNALS`] did before.
static PREVIOUS_ACTIONS: OnceLock<[libc::sigaction; 4]> = OnceLock::new();

type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// Makes sure that the current thread's faults reach [`activation::catch_fault`].
pub(super) fn prepare_thread() -> io::Result<()> {
    thread_local! {
        static SIGNAL_STACK: OnceCell<SignalStack> = const { OnceCell::new() };
    }
    static HANDLERS: Once = Once::new();

    HANDLERS.call_once(install_handlers);
    SIGNAL_STACK.with(|installed| {
        if installed.get().is_none() {
            let stack = SignalStack::install()?;
            installed.get_or_init(|| stack);
        }
        Ok(())
    })
}

fn install_handlers() {
    // SAFETY: all zeros is the default action, and `sigaction` cannot fail on these signals.
    unsafe {
        PREVIOUS_ACTIONS.get_or_init(|| {
            SIGNALS.map(|signal| {
                let mut previous = mem::zeroed();
                libc::sigaction(signal, ptr::null(), &mut previous);
                previous
            })
        });
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handle as Handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        for signal in SIGNALS {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes a valid description of the signal and of the interrupted thread.
    unsafe {
        let registers = Registers(&mut (*context.cast::<libc::ucontext_t>()).uc_mcontext);
        // A signal that a process sent has a code of zero or less.
        let is_fault = (*info).si_code > 0;
        if is_fault && activation::catch_fault(registers, (*info).si_addr() as usize) {
            return;
        }

        let previous = PREVIOUS_ACTIONS.get().zip(SIGNALS.iter().position(|&s| s == signal));
        let Some(previous) = previous.map(|(actions, index)| &actions[index]) else { return };
        match previous.sa_sigaction {
            libc::SIG_IGN if !is_fault => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            handler if previous.sa_flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<usize, Handler>(handler)(signal, info, context)
            }
            handler => mem::transmute::<usize, unsafe extern "C" fn(c_int)>(handler)(signal),
        }
    }
}

/// A thread's alternate stack, on which the handler can run after the guest has used up its own.
struct SignalStack {
    _mapping: Mapping,
}

impl SignalStack {
    fn install() -> io::Result<Self> {
        let guard = round_to_pages(1);
        let mapping = Mapping::reserve(guard + SIGNAL_STACK_BYTES)?;
        mapping.protect(guard..guard + SIGNAL_STACK_BYTES, Access::ReadWrite)?;
        let ss_sp = mapping.start().wrapping_add(guard).cast();
        let stack = libc::stack_t { ss_sp, ss_flags: 0, ss_size: SIGNAL_STACK_BYTES };
        // SAFETY: the stack is writable, and `drop` withdraws it before it is unmapped.
        match unsafe { libc::sigaltstack(&stack, ptr::null_mut()) } {
            0 => Ok(Self { _mapping: mapping }),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        let none = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
        // SAFETY: disabling the alternate stack has no preconditions.
        unsafe { libc::sigaltstack(&none, ptr::null_mut()) };
    }
}
