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
use crate::activation;

/// Wide enough that no probe for headroom reaches past it.
const GUARD_BYTES: usize = 2 * HOST_STACK_HEADROOM;

/// What a stack pointer is a multiple of. A frame's saved pointer and return address take as much.
const ALIGNMENT: usize = 16;

thread_local! {
    static OWN: OwnStack = const { OwnStack(OnceCell::new()) };
    static SPARE: Cell<Option<Stack>> = const { Cell::new(None) };
}

struct OwnStack(OnceCell<Stack>);

impl Drop for OwnStack {
    fn drop(&mut self) {
        // `exit` drops the thread's values, and a host function that calls it runs on this stack.
        if let Some(stack) = self.0.get_mut().filter(|_| activation::is_in_progress()) {
            stack.0.leak();
        }
    }
}

/// A stack of the current thread.
pub(crate) struct Stack(Mapping);

impl Stack {
    /// The least room that any stack has: what a native program's main thread usually gets.
    pub(crate) const USUAL_ROOM: usize = 8 << 20;

    /// The stack of the thread's outermost calls, once it has one.
    #[inline(always)]
    pub(crate) fn own() -> Option<StackBounds> {
        OWN.try_with(|own| own.0.get().map(|own| own.bounds(Self::USUAL_ROOM))).ok()?
    }

    /// The same with up to the usual room. It is made if need be, and lasts as long as the thread.
    #[inline]
    pub(crate) fn own_with(room: usize) -> io::Result<StackBounds> {
        let get = |OwnStack(own): &OwnStack| match own.get() {
            Some(own) => Ok(own.bounds(room)),
            None => Self::new(room).map(|new| own.get_or_init(|| new).bounds(room)),
        };
        OWN.try_with(get).map_err(|_| io::Error::other("the thread is ending"))?
    }

    /// Takes the thread's spare stack if it was made for this much room, and otherwise makes one.
    pub(crate) fn acquire(room: usize) -> io::Result<Self> {
        let spare = SPARE.try_with(Cell::take).ok().flatten();
        let fits = |spare: &Self| spare.0.length == Self::length(room);
        spare.filter(fits).map_or_else(|| Self::new(room), Ok)
    }

    /// Makes this the thread's spare stack, which keeps no more resident than a usual one has.
    pub(crate) fn release(self) {
        let unusual = self.0.length - Self::length(Self::USUAL_ROOM);
        if unusual > 0 {
            // SAFETY: the stack has no frames any more.
            let _ = unsafe { self.0.discard(GUARD_BYTES..GUARD_BYTES + unusual) };
        }
        // A thread that is ending needs none.
        let _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }

    /// Also readies the thread for faults.
    #[cold]
    fn new(room: usize) -> io::Result<Self> {
        signals::prepare_thread()?;
        let mapping = Mapping::reserve(Self::length(room))?;
        mapping.protect(GUARD_BYTES..mapping.length, Access::ReadWrite)?;
        Ok(Self(mapping))
    }

    fn length(room: usize) -> usize {
        GUARD_BYTES + HOST_STACK_HEADROOM + round_to_pages(room.max(Self::USUAL_ROOM))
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
