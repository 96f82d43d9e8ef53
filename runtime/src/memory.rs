//! Linear memories, whose bounds are enforced by guard pages.

use std::cell::UnsafeCell;
use std::{io, ptr};

use crate::Error;
use crate::abi::{Extent, MEMORY_RESERVATION};
use crate::artifact::{Limits, MemoryType};
use crate::sys::{Access, HUGE_PAGE, Mapping};

const PAGE_BYTES: usize = 64 << 10;
const MAX_PAGES: u32 = 1 << 16;

/// The size from which a memory uses huge pages. Clearing one takes about as long as starting a
/// small program, so small memories do without.
const HUGE_PAGES_FROM: usize = 2 * HUGE_PAGE;

/// A linear memory. It never moves.
pub(crate) struct LinearMemory {
    extent: UnsafeCell<Extent>,
    maximum: Option<u32>,
    reservation: Mapping,
}

impl LinearMemory {
    pub(crate) fn new(ty: MemoryType) -> Result<Self, Error> {
        let reservation = Mapping::reserve(MEMORY_RESERVATION);
        Self::within(reservation.map_err(Error::allocating("a memory"))?, ty)
    }

    /// Makes a memory out of [`MEMORY_RESERVATION`] fresh bytes.
    pub(crate) fn within(reservation: Mapping, ty: MemoryType) -> Result<Self, Error> {
        let Limits { minimum, maximum } = ty.limits;
        if !(minimum..=MAX_PAGES).contains(&maximum.unwrap_or(MAX_PAGES)) {
            return Err(Error::InvalidLimits(ty.limits));
        }
        let extent = UnsafeCell::new(Extent { base: reservation.start(), length: 0 });
        let memory = Self { extent, maximum, reservation };
        memory.extend_to(minimum).map_err(Error::allocating("a memory"))?;
        Ok(memory)
    }

    /// The memory's type, with its present size as the minimum.
    pub(crate) fn ty(&self) -> MemoryType {
        MemoryType { limits: Limits { minimum: self.pages(), maximum: self.maximum } }
    }

    pub(crate) fn extent(&self) -> *const Extent {
        self.extent.get()
    }

    /// The accessible bytes.
    pub(crate) fn bytes(&self) -> *mut [u8] {
        // SAFETY: no reference to the extent is ever held.
        let length = unsafe { (*self.extent.get()).length };
        ptr::slice_from_raw_parts_mut(self.reservation.start(), length as usize)
    }

    fn pages(&self) -> u32 {
        (self.bytes().len() / PAGE_BYTES) as u32
    }

    /// Adds pages and returns their old number.
    pub(crate) fn grow(&self, pages: u32) -> Option<u32> {
        let old = self.pages();
        let new = old.checked_add(pages).filter(|&new| new <= self.maximum.unwrap_or(MAX_PAGES))?;
        self.extend_to(new).ok()?;
        Some(old)
    }

    fn extend_to(&self, pages: u32) -> io::Result<()> {
        let (old, new) = (self.bytes().len(), pages as usize * PAGE_BYTES);
        if old == new {
            return Ok(());
        }
        if old < HUGE_PAGES_FROM && new >= HUGE_PAGES_FROM {
            self.reservation.prefer_huge_pages(0..MEMORY_RESERVATION);
        }
        self.reservation.protect(old..new, Access::ReadWrite)?;
        // SAFETY: no reference to the extent is ever held.
        unsafe { (*self.extent.get()).length = new as u64 };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn memory(minimum: u32, maximum: Option<u32>) -> Result<LinearMemory, Error> {
        LinearMemory::new(MemoryType { limits: Limits { minimum, maximum } })
    }

    #[test]
    fn grows_up_to_its_maximum() {
        let memory = memory(1, Some(3)).unwrap();
        assert_eq!(memory.grow(2), Some(1));
        assert_eq!(memory.grow(1), None);
        assert_eq!(memory.grow(u32::MAX), None);
        assert_eq!(memory.grow(0), Some(3));
    }

    #[test]
    fn refuses_limits_that_its_guard_would_not_cover() {
        for (minimum, maximum) in [(2, Some(1)), (MAX_PAGES + 1, None), (0, Some(MAX_PAGES + 1))] {
            assert!(matches!(memory(minimum, maximum), Err(Error::InvalidLimits(_))));
        }
    }
}
