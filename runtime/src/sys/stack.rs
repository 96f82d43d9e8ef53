//! The stacks on which compiled code runs.
//!
//! ```text
//! | guard | headroom for the host | room for the guest | unused under a low limit |
//!         ^ bottom                                     ^ top
//! ```

use std::cell::{Cell, OnceCell};
use std::io;

use super::{Access, Mapping, round_to_pages, signals};
use crate::abi::HOST_STACK_HEADROOM;

/// Wide enough that no probe for headroom reaches past it.
const GUARD_BYTES: usize = 2 * HOST_STACK_HEADROOM;

/// What a stack pointer is a multiple of. A frame's saved pointer and return address take as much.
const ALIGNMENT: usize = 16;

thread_local! {
    static OWN: OnceCell<Stack> = const { OnceCell::new() };
    static SPARE: Cell<Option<Stack>> = const { Cell::new(None) };
}

/// A stack of the current thread.
pub(crate) struct Stack(Mapping);

impl Stack {
    /// The least room that any stack has: what a native program's main thread usually gets.
    pub(crate) const USUAL_ROOM: usize = 8 << 20;

    /// The stack of the thread's outermost calls, once it has one.
    #[inline(always)]
    pub(crate) fn own() -> Option<StackBounds> {
        OWN.try_with(|own| own.get().map(|own| own.bounds(Self::USUAL_ROOM))).ok()?
    }

    /// The same with up to the usual room. It is made if need be, and lasts as long as the thread.
    #[inline]
    pub(crate) fn own_with(room: usize) -> io::Result<StackBounds> {
        let get = |own: &OnceCell<Self>| match own.get() {
            Some(own) => Ok(own.bounds(room)),
            None => Self::new(room).map(|new| own.get_or_init(|| new).bounds(room)),
        };
        OWN.try_with(get).map_err(|_| io::Error::other("the thread is ending"))?
    }

    /// Takes the thread's spare stack if it has this much room, and otherwise makes one.
    pub(crate) fn acquire(room: usize) -> io::Result<Self> {
        let spare = SPARE.try_with(Cell::take).ok().flatten();
        spare.filter(|spare| spare.room() >= room).map_or_else(|| Self::new(room), Ok)
    }

    /// Makes this the thread's spare stack.
    pub(crate) fn release(self) {
        // A thread that is ending needs none.
        let _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }

    /// Also readies the thread for faults.
    #[cold]
    fn new(room: usize) -> io::Result<Self> {
        signals::prepare_thread()?;
        let length = GUARD_BYTES + HOST_STACK_HEADROOM + round_to_pages(room.max(Self::USUAL_ROOM));
        let mapping = Mapping::reserve(length)?;
        mapping.protect(GUARD_BYTES..length, Access::ReadWrite)?;
        Ok(Self(mapping))
    }

    fn room(&self) -> usize {
        self.0.bytes().len() - GUARD_BYTES - HOST_STACK_HEADROOM
    }

    /// The part that gives a guest `room`, which must be no more than the stack was asked for.
    #[inline]
    pub(crate) fn bounds(&self, room: usize) -> StackBounds {
        StackBounds { bottom: self.0.start() as usize + GUARD_BYTES, room }
    }
}

/// The part of a [`Stack`] that a call may use.
#[derive(Clone, Copy)]
pub(crate) struct StackBounds {
    bottom: usize,
    pub(crate) room: usize,
}

impl StackBounds {
    #[inline]
    pub(crate) fn top(self) -> usize {
        self.bottom + HOST_STACK_HEADROOM + self.room / ALIGNMENT * ALIGNMENT
    }

    pub(crate) fn contains(self, address: usize) -> bool {
        (self.bottom..self.top()).contains(&address)
    }

    /// Whether [`caller_frame`](super::caller_frame) can read at this address.
    pub(crate) fn holds_frame(self, frame: usize) -> bool {
        frame.is_multiple_of(size_of::<usize>())
            && (self.bottom..=self.top() - ALIGNMENT).contains(&frame)
    }

    pub(crate) fn guard_contains(self, address: usize) -> bool {
        (self.bottom - GUARD_BYTES..self.bottom).contains(&address)
    }
}
