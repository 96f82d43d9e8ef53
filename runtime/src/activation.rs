//! A call from Rust into compiled code, and the ways in which it can end early.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};

use crate::abi::{EntryThunk, Slot, TrapKind};
use crate::backtrace::{MAX_FRAMES, WasmBacktrace};
use crate::store::HostFailure;
use crate::sys::{self, Registers, Stack, StackBounds};
use crate::{Error, StoreCore, Trap};

thread_local! {
    /// The thread's innermost call.
    static CURRENT: Cell<*const Activation<'static>> = const { Cell::new(ptr::null()) };
}

/// A call in progress. All the compiled code that it runs belongs to one store.
pub(crate) struct Activation<'a> {
    /// Lent to each host function in turn, so no reference to it is kept.
    pub(crate) store: NonNull<StoreCore>,
    /// Set by Rust code just before its caller raises a trap that stands for it.
    pub(crate) host_failure: Cell<Option<HostFailure>>,
    /// The call that was in progress when this one began.
    pub(crate) outer: Option<&'a Activation<'a>>,
    stack: StackBounds,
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

impl Activation<'_> {
    /// The thread's innermost call.
    ///
    /// # Safety
    ///
    /// The reference must be dropped before that call ends.
    #[inline]
    pub(crate) unsafe fn current<'a>() -> Option<&'a Activation<'a>> {
        // SAFETY: `call` removes its activation before it returns.
        unsafe { CURRENT.get().cast::<Activation<'a>>().as_ref() }
    }

    /// The store. The reference must be dropped before compiled code goes on.
    pub(crate) fn store(&self) -> &StoreCore {
        // SAFETY: the call borrows the store, and a host function that has it is not running.
        unsafe { self.store.as_ref() }
    }

    /// Turns the record of a trap into an error, or resumes the host's panic.
    #[cold]
    fn failure(&self) -> Error {
        let fault = self.fault.take().expect("only a fault abandons a call");
        let return_addresses = fault.return_addresses.into_iter().take_while(|&pc| pc != 0);
        let backtrace = WasmBacktrace::resolve(self.store(), fault.address, return_addresses);
        match self.host_failure.take() {
            Some(failure) => failure.into_error(self.store(), backtrace),
            None => Trap { kind: fault.kind, backtrace }.into(),
        }
    }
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
            Some(stack) if CURRENT.get().is_null() => {
                run(store, entry, slots, None, stack, stack.top())
            }
            _ => call_first_or_nested(store, entry, slots),
        }
    }
}

/// # Safety
///
/// As for [`call`].
#[inline(never)]
unsafe fn call_first_or_nested(
    store: &mut StoreCore,
    entry: &WasmEntry,
    slots: *mut Slot,
) -> Result<(), Error> {
    // SAFETY: the outer call outlasts this one.
    let outer = unsafe { Activation::current() };
    let (failed, mut acquired) = (Error::allocating("a stack"), None);
    let (stack, top) = match outer {
        None => Stack::make_own().map(|stack| (stack, stack.top())).map_err(failed)?,
        // A host function that calls back in is already on a guest stack, unless it has moved to a
        // stack of its own; the address of any local tells which.
        Some(call) if call.stack.contains(&raw const outer as usize) => (call.stack, 0),
        Some(_) => {
            let stack = acquired.insert(Stack::acquire().map_err(failed)?).bounds();
            (stack, stack.top())
        }
    };
    // SAFETY: the caller vouches for the call, and a stack that is entered at its top is unused.
    let outcome = unsafe { run(store, entry, slots, outer, stack, top) };
    if let Some(stack) = acquired {
        stack.release();
    }
    outcome
}

/// # Safety
///
/// As for [`call`]. `outer` must be the innermost call, and `top` as [`sys::enter`] takes it.
#[inline(always)]
unsafe fn run(
    store: &mut StoreCore,
    &WasmEntry { thunk, code, context }: &WasmEntry,
    slots: *mut Slot,
    outer: Option<&Activation<'_>>,
    stack: StackBounds,
    top: usize,
) -> Result<(), Error> {
    // It owns something only after a failure, which takes that out again.
    let activation = &*ManuallyDrop::new(Activation {
        store: NonNull::from_mut(store),
        host_failure: Cell::new(None),
        stack,
        outer,
        entry_frame: Cell::new(0),
        exit_frame: Cell::new(0),
        fault: Cell::new(None),
    });

    CURRENT.set(ptr::from_ref(activation).cast());
    // SAFETY: the caller vouches for the call and for the stack.
    let returned =
        unsafe { sys::enter(code, context, slots, thunk, top, activation.entry_frame.as_ptr()) };
    CURRENT.set(outer.map_or(ptr::null(), |outer| ptr::from_ref(outer).cast()));

    if returned { Ok(()) } else { Err(activation.failure()) }
}

/// Ends the thread's innermost call if a fault, caused by accessing `accessed`, is one of its
/// traps. This runs in a signal handler.
pub(crate) fn catch_fault(mut registers: Registers<'_>, accessed: usize) -> bool {
    // SAFETY: the call cannot end while its thread is in the handler.
    let Some(activation) = (unsafe { Activation::current() }) else { return false };
    let address = registers.program_counter();
    let Some((module, offset)) = activation.store().find_code(address) else { return false };
    let kind = if activation.stack.guard_contains(accessed) {
        TrapKind::StackExhausted
    } else if let Some(kind) = module.trap_at(offset) {
        kind
    } else {
        return false;
    };

    let entry_frame = activation.entry_frame.get();
    let mut return_addresses = [0; MAX_FRAMES + 1];
    let mut frame = registers.frame_pointer();
    for return_address in &mut return_addresses {
        if frame == entry_frame {
            break;
        }
        // SAFETY: compiled code keeps frame pointers, and all frames up to the entry are its own.
        (frame, *return_address) = unsafe { sys::caller_frame(frame) };
    }
    activation.fault.set(Some(Fault { kind, address, return_addresses }));
    registers.abandon_call(entry_frame);
    true
}
