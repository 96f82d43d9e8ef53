//! The stacks on which compiled code runs.
//!
//! ```text
//! | guard | headroom for the host | 8 MiB for the guest |
//!         ^ bottom                                      ^ top
//! ```

use std::cell::{Cell, OnceCell};
use std::io;

use super::{Access, Mapping, signals};
use crate::abi::HOST_STACK_HEADROOM;

/// What a native program's main thread usually gets.
const GUEST_BYTES: usize = 8 << 20;
const USABLE_BYTES: usize = GUEST_BYTES + HOST_STACK_HEADROOM;
/// Wide enough that no probe for headroom reaches past it.
const GUARD_BYTES: usize = 2 * HOST_STACK_HEADROOM;

thread_local! {
    static OWN: OnceCell<Stack> = const { OnceCell::new() };
    static SPARE: Cell<Option<Stack>> = const { Cell::new(None) };
}

/// A stack of the current thread.
pub(crate) struct Stack(Mapping);

impl Stack {
    /// The stack of the thread's outermost calls, once it has one.
    #[inline(always)]
    pub(crate) fn own() -> Option<StackBounds> {
        OWN.try_with(|own| own.get().map(Self::bounds)).ok()?
    }

    /// Gives the thread its own stack, which lasts as long as it does.
    pub(crate) fn make_own() -> io::Result<StackBounds> {
        let make = |own: &OnceCell<Self>| Self::new().map(|new| own.get_or_init(|| new).bounds());
        OWN.try_with(make).map_err(|_| io::Error::other("the thread is ending"))?
    }

    /// Takes the thread's spare stack, or makes one.
    pub(crate) fn acquire() -> io::Result<Self> {
        SPARE.try_with(Cell::take).ok().flatten().map_or_else(Self::new, Ok)
    }

    /// Keeps the stack as the thread's spare, unless the thread is ending.
    pub(crate) fn release(self) {
        let _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }

    /// Makes a stack, and readies the thread for faults.
    fn new() -> io::Result<Self> {
        signals::prepare_thread()?;
        let mapping = Mapping::reserve(GUARD_BYTES + USABLE_BYTES)?;
        mapping.protect(GUARD_BYTES..GUARD_BYTES + USABLE_BYTES, Access::ReadWrite)?;
        Ok(Self(mapping))
    }

    #[inline]
    pub(crate) fn bounds(&self) -> StackBounds {
        StackBounds { bottom: self.0.start() as usize + GUARD_BYTES }
    }
}

/// Where a [`Stack`] lies.
#[derive(Clone, Copy)]
pub(crate) struct StackBounds {
    bottom: usize,
}

impl StackBounds {
    #[inline]
    pub(crate) fn top(self) -> usize {
        self.bottom + USABLE_BYTES
    }

    pub(crate) fn contains(self, address: usize) -> bool {
        (self.bottom..self.top()).contains(&address)
    }

    pub(crate) fn guard_contains(self, address: usize) -> bool {
        (self.bottom - GUARD_BYTES..self.bottom).contains(&address)
    }
}
