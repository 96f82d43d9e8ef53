//! The heap's address space.
//!
//! ```text
//! | padding | survivors 0 | nursery | survivors 1 | rest of the window | guard |
//! ```
//!
//! New objects go to the nursery. A collection empties it, and the survivor space that is in use,
//! into the other one. So the nursery's pages are used again and again, and whatever is to be
//! moved lies in one range.

use std::io;
use std::ops::Range;

use crate::abi::{ALLOCATION_SLACK, HeapWindow, Slot};
use crate::sys::{Access, HUGE_PAGE, Mapping};

/// Any index times any element's size, and the header, so that a misspeculated access from
/// anywhere in the window stays within the heap.
const GUARD: usize = (size_of::<Slot>() << u32::BITS) + HUGE_PAGE;

/// As a reference or a type id, it makes whatever uses it fail.
const POISON: u8 = 0x5b;

pub(super) struct Spaces {
    mapping: Mapping,
    pub(super) window: HeapWindow,
    /// The distance from one space to the next.
    stride: usize,
    limit: usize,
    /// Which space holds the survivors, and their size.
    current: usize,
    survivors: usize,
    /// For each space, how far its pages may be resident.
    touched: [usize; 3],
}

const NURSERY: usize = 1;

impl Spaces {
    /// Reserves room for `limit` bytes of objects.
    pub(super) fn new(limit: usize) -> io::Result<Self> {
        let stride = (limit + ALLOCATION_SLACK).next_multiple_of(HUGE_PAGE);
        let size = (3 * stride).next_power_of_two();
        // Aligning the window takes up to as much again.
        let mapping = Mapping::reserve(2 * size + GUARD)?;
        let start = (mapping.start() as usize).next_multiple_of(size);
        let window = HeapWindow { start, mask: size - 1 };
        let spaces =
            Self { mapping, window, stride, limit, current: 0, survivors: 0, touched: [0; 3] };
        spaces.mapping.protect(spaces.pages(0, 0..3 * stride), Access::ReadWrite)?;
        // A small heap stays in small pages, which are quicker to get.
        (0..3).for_each(|it| spaces.mapping.prefer_huge_pages(spaces.pages(it, HUGE_PAGE..stride)));
        Ok(spaces)
    }

    fn start(&self, space: usize) -> usize {
        self.window.start + space * self.stride
    }

    /// Where a part of a space lies in the mapping.
    fn pages(&self, space: usize, part: Range<usize>) -> Range<usize> {
        let offset = self.start(space) - self.mapping.start().addr();
        offset + part.start..offset + part.end
    }

    /// The addresses that new objects can have within the limit.
    pub(super) fn nursery(&self) -> Range<usize> {
        self.start(NURSERY)..self.start(NURSERY) + self.limit - self.survivors
    }

    /// A range that holds every object.
    pub(super) fn occupied(&self) -> Range<usize> {
        let start = self.start(self.current.min(NURSERY));
        start..start + 2 * self.stride
    }

    /// The start of the empty survivor space.
    pub(super) fn vacant(&self) -> usize {
        self.start(2 - self.current)
    }

    /// Overwrites the objects that were just copied or freed. The nursery's end at `top`.
    pub(super) fn poison(&self, top: usize) {
        for (space, bytes) in [(self.current, self.survivors), (NURSERY, top - self.start(NURSERY))]
        {
            // SAFETY: the bytes are accessible, and hold nothing that is still in use.
            unsafe { (self.start(space) as *mut u8).write_bytes(POISON, bytes) };
        }
    }

    /// Ends a collection that left `survivors` bytes in the vacant space.
    pub(super) fn flip(&mut self, survivors: usize, top: usize) {
        let vacated = self.current;
        (self.current, self.survivors) = (2 - vacated, survivors);
        for (space, bytes) in [(self.current, survivors), (NURSERY, top - self.start(NURSERY))] {
            self.touched[space] = self.touched[space].max(bytes);
        }
        self.trim(vacated, survivors);
        self.trim(self.current, survivors);
    }

    /// Prepares the empty nursery for `room` bytes of objects.
    pub(super) fn trim_nursery(&mut self, room: usize) {
        self.trim(NURSERY, room);
    }

    /// Gives pages back to the system if a space has far more than it is about to need.
    fn trim(&mut self, space: usize, needed: usize) {
        let kept = (needed + 1).next_multiple_of(HUGE_PAGE);
        if self.touched[space] > 4 * kept {
            // SAFETY: the space holds no object beyond what is needed.
            let _ = unsafe { self.mapping.discard(self.pages(space, kept..self.touched[space])) };
            self.touched[space] = kept;
        }
    }
}
