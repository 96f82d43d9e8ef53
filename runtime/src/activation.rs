//! A call from Rust into compiled code, and the ways in which it can end early.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};

use crate::abi::{EntryThunk, Slot, TrapKind};
use crate::backtrace::{MAX_FRAMES, WasmBacktrace};
use crate::cancel::{self, Cancellable, Presence};
use crate::store::HostFailure;
use crate::sys::{self, Registers, Stack, StackBounds};
use crate::{Error, Module, StoreCore, Trap, wasi};

thread_local! {
    /// The thread's innermost call.
    static CURRENT: Cell<*const Activation> = const { Cell::new(ptr::null()) };
}

/// A call in progress. All the compiled code that it runs belongs to one store.
pub(crate) struct Activation {
    /// Lent to each host function in turn, so no reference to it is kept.
    pub(crate) store: NonNull<StoreCore>,
    /// Set by Rust code just before its caller raises a trap that stands for it.
    pub(crate) host_failure: Cell<Option<HostFailure>>,
    /// The store's call that was in progress when this one began, or null. In C, a host function
    /// can have another thread call back in, so it need not be this thread's.
    pub(crate) earlier: *const Activation,
    pub(crate) stack: StackBounds,
    pub(crate) entry_frame: Cell<usize>,
    /// Just below the compiled frames, while they wait for Rust code that may collect.
    pub(crate) exit_frame: Cell<usize>,
    fault: Cell<Option<Fault>>,
}

/// What the signal handler, which must not allocate, records of a trap.
struct Fault {
    kind: TrapKind,
    address: usize,
    /// Innermost first, then zeros. With the faulting frame, that is one more than a backtrace
    /// shows, which tells it that it is incomplete, and one for the entry thunk.
    return_addresses: [usize; MAX_FRAMES + 1],
}

impl Activation {
    /// The thread's innermost call.
    ///
    /// # Safety
    ///
    /// The reference must be dropped before that call ends.
    #[inline]
    pub(crate) unsafe fn current<'a>() -> Option<&'a Activation> {
        // SAFETY: `call` removes its activation before it returns.
        unsafe { CURRENT.get().as_ref() }
    }

    /// # Safety
    ///
    /// No host function of the call may be running, nor start while the result lives.
    pub(crate) unsafe fn store(&self) -> &StoreCore {
        // SAFETY: the call borrows the store, and lends it only to host functions.
        unsafe { self.store.as_ref() }
    }

    /// The module whose code holds `address`, and the offset in it. A signal handler may call this.
    ///
    /// # Safety
    ///
    /// The store must get no instance while the result lives.
    pub(crate) unsafe fn find_code(&self, address: usize) -> Option<(&Module, u32)> {
        // SAFETY: a host function may have borrowed the store, but this field of it never changes.
        unsafe { (*self.store.as_ptr()).code.find(address) }
    }

    /// Turns the record of a trap into an error, or resumes the host's panic.
    #[cold]
    fn failure(&self, store: &StoreCore) -> Error {
        let fault = self.fault.take().expect("only a fault abandons a call");
        let return_addresses = fault.return_addresses.into_iter().take_while(|&pc| pc != 0);
        let failure = self.host_failure.take();
        let backtrace = match &failure {
            // An exit is no fault, and a stored module's first backtrace decodes its source map.
            Some(HostFailure::Error(error)) if error.is::<wasi::Exit>() => WasmBacktrace::default(),
            _ => WasmBacktrace::resolve(store, fault.address, return_addresses),
        };
        match failure {
            Some(panic @ HostFailure::Panic(_)) => panic.into_error(store, backtrace),
            // Whatever else fails in a cancelled store is likely to have been interrupted.
            _ if let Some(kind) = cancel::reason() => Trap { kind, backtrace }.into(),
            Some(failure) => failure.into_error(store, backtrace),
            None => Trap { kind: fault.kind, backtrace }.into(),
        }
    }

    /// Notes a trap at `address`, and the callers to which `frame` leads.
    ///
    /// An interrupt may find a frame half made or half gone. The walk then skips a caller or reads
    /// nonsense, so it must stay on the stack, and addresses that are no code's are dropped later.
    fn record(&self, kind: TrapKind, address: usize, mut frame: usize) {
        let mut return_addresses = [0; MAX_FRAMES + 1];
        for return_address in &mut return_addresses {
            if frame == self.entry_frame.get() || !self.stack.holds_frame(frame) {
                break;
            }
            // SAFETY: both words lie on the stack.
            (frame, *return_address) = unsafe { sys::caller_frame(frame) };
        }
        self.fault.set(Some(Fault { kind, address, return_addresses }));
    }
}

/// Whether the thread is within a call.
#[inline(always)]
pub(crate) fn is_in_progress() -> bool {
    !CURRENT.get().is_null()
}

/// How to call a Wasm function: `thunk(code, context, slots)`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WasmEntry {
    pub(crate) thunk: EntryThunk,
    pub(crate) code: *const u8,
    pub(crate) context: *mut u8,
}

/// Makes a call on a guest stack and catches its traps.
///
/// # Safety
///
/// The call must be valid and reach only code of `store`.
#[inline(always)]
pub(crate) unsafe fn call(
    store: &mut StoreCore,
    entry: &WasmEntry,
    slots: *mut Slot,
) -> Result<(), Error> {
    // SAFETY: the caller vouches for the call. Only an outermost one starts on the thread's stack.
    unsafe {
        match Stack::own() {
            Some(stack) if !is_in_progress() && !store.is_bounded => {
                run(store, entry, slots, None, stack, stack.top())
            }
            _ => call_with_care(store, entry, slots),
        }
    }
}

/// A thread's first call, a nested one, or one that can be cancelled or has an unusual stack.
///
/// # Safety
///
/// As for [`call`].
#[inline(never)]
unsafe fn call_with_care(
    store: &mut StoreCore,
    entry: &WasmEntry,
    slots: *mut Slot,
) -> Result<(), Error> {
    if store.cancellable.is_some() {
        cancel::start_watchdog().map_err(Error::allocating("a thread to keep timeouts"))?;
    }
    // SAFETY: a store keeps its switch, and the outer call outlasts this one.
    let (_presence, outer) = unsafe {
        (
            Presence::begin(store.cancellable.as_ref().map(Cancellable::switch)),
            Activation::current(),
        )
    };
    if let Some(kind) = cancel::reason() {
        return Err(Trap::from(kind).into());
    }
    let (room, failed) = (store.budget.stack_room(), Error::allocating("a stack"));
    // SAFETY: the caller vouches for the call, and a stack that is entered at its top is unused.
    unsafe {
        match outer {
            None if room <= Stack::USUAL_ROOM => {
                let stack = Stack::own_with(room).map_err(failed)?;
                run(store, entry, slots, None, stack, stack.top())
            }
            // A host function that calls back in is already on a guest stack, unless it has moved
            // to a stack of its own; the address of any local tells which.
            Some(call)
                if call.stack.room == room && call.stack.contains(&raw const outer as usize) =>
            {
                run(store, entry, slots, outer, call.stack, 0)
            }
            _ => {
                let spare = Stack::acquire(room).map_err(failed)?;
                let stack = spare.bounds(room);
                let outcome = run(store, entry, slots, outer, stack, stack.top());
                spare.release();
                outcome
            }
        }
    }
}

/// # Safety
///
/// As for [`call`]. `outer` must be the innermost call, and `top` as [`sys::enter`] takes it.
#[inline(always)]
unsafe fn run(
    store: &mut StoreCore,
    &WasmEntry { thunk, code, context }: &WasmEntry,
    slots: *mut Slot,
    outer: Option<&Activation>,
    stack: StackBounds,
    top: usize,
) -> Result<(), Error> {
    let (earlier, mut store) = (store.innermost_call, NonNull::from_mut(store));
    // It owns something only after a failure, which takes that out again.
    let activation = &*ManuallyDrop::new(Activation {
        store,
        host_failure: Cell::new(None),
        stack,
        earlier,
        entry_frame: Cell::new(0),
        exit_frame: Cell::new(0),
        fault: Cell::new(None),
    });

    CURRENT.set(activation);
    // SAFETY: the caller vouches for the call and for the stack. Host functions borrow the store
    // only within `enter`.
    unsafe {
        store.as_mut().innermost_call = activation;
        let returned =
            sys::enter(code, context, slots, thunk, top, activation.entry_frame.as_ptr());
        store.as_mut().innermost_call = activation.earlier;
        CURRENT.set(outer.map_or(ptr::null(), ptr::from_ref));
        if returned { Ok(()) } else { Err(activation.failure(store.as_ref())) }
    }
}

/// Ends the thread's innermost call if a fault, caused by accessing `accessed`, is one of its
/// traps. This runs in a signal handler.
pub(crate) fn catch_fault(mut registers: Registers<'_>, accessed: usize) -> bool {
    // SAFETY: the call cannot end while its thread is in the handler.
    let Some(activation) = (unsafe { Activation::current() }) else { return false };
    let address = registers.program_counter();
    // SAFETY: nor can its store change.
    let Some((module, offset)) = (unsafe { activation.find_code(address) }) else { return false };
    let kind = if activation.stack.guard_contains(accessed) {
        TrapKind::StackExhausted
    } else if let Some(kind) = module.trap_at(offset) {
        kind
    } else {
        return false;
    };
    activation.record(kind, address, registers.frame_pointer());
    registers.abandon_call(activation.entry_frame.get());
    true
}

/// Ends the thread's innermost call if it is cancelled and in compiled code. Says whether it is
/// cancelled. This runs in a signal handler.
pub(crate) fn catch_interrupt(mut registers: Registers<'_>) -> bool {
    let Some(kind) = cancel::reason() else { return false };
    let address = registers.program_counter();
    // SAFETY: the call cannot end while its thread is in the handler.
    if let Some(activation) = unsafe { Activation::current() }
        // SAFETY: nor can its store change.
        && unsafe { activation.find_code(address) }.is_some()
    {
        activation.record(kind, address, registers.frame_pointer());
        registers.abandon_call(activation.entry_frame.get());
    }
    true
}

/// Ends the thread's innermost call, which is cancelled, from a builtin that may know its `frame`.
///
/// # Safety
///
/// No frame that is newer than the compiled ones may own anything.
pub(crate) unsafe fn abandon(frame: Option<usize>) -> ! {
    // SAFETY: a builtin runs within a call, and the caller vouches for the frames.
    unsafe {
        let activation = Activation::current().expect("compiled code runs only within a call");
        activation.record(TrapKind::Cancelled, 0, frame.unwrap_or(0));
        sys::abandon_call(activation.entry_frame.get())
    }
}
