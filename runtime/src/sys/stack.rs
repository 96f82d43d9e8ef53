//! The stacks on which compiled code runs.
//!
//! ```text
//! | guard | headroom for the host | 8 MiB for the guest |
//!         ^ bottom                                      ^ top
//! ```

use std::cell::Cell;
use std::io;

use super::{Access, Mapping, signals};
use crate::abi::HOST_STACK_HEADROOM;

/// What a native program's main thread usually gets.
const GUEST_BYTES: usize = 8 << 20;
const USABLE_BYTES: usize = GUEST_BYTES + HOST_STACK_HEADROOM;
/// Wide enough that no probe for headroom reaches past it.
const GUARD_BYTES: usize = 2 * HOST_STACK_HEADROOM;

thread_local! {
    static IDLE: Cell<Option<Stack>> = const { Cell::new(None) };
}

/// A stack of the current thread.
pub(crate) struct Stack(Mapping);

impl Stack {
    /// Takes the thread's idle stack. Without one, it makes one and readies the thread for faults.
    #[inline]
    pub(crate) fn acquire() -> io::Result<Self> {
        IDLE.take().map_or_else(Self::new, Ok)
    }

    /// Keeps the stack for the thread's next call.
    #[inline]
    pub(crate) fn release(self) {
        IDLE.set(Some(self));
    }

    #[cold]
    fn new() -> io::Result<Self> {
        signals::prepare_thread()?;
        let mapping = Mapping::reserve(GUARD_BYTES + USABLE_BYTES)?;
        mapping.protect(GUARD_BYTES..GUARD_BYTES + USABLE_BYTES, Access::ReadWrite)?;
        Ok(Self(mapping))
    }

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
