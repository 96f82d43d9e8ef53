//! Linear memories, whose bounds are enforced by guard pages.

use std::cell::UnsafeCell;
use std::{io, ptr};

use crate::Error;
use crate::abi::{Extent, memory_limit, memory_reservation};
use crate::artifact::{AddressType, Limits, MemoryType};
use crate::sys::{Access, HUGE_PAGE, Mapping, round_to_pages};

/// The size from which a memory uses huge pages. Clearing one takes about as long as starting a
/// small program, so small memories do without.
const HUGE_PAGES_FROM: usize = 2 * HUGE_PAGE;

/// A linear memory. It never moves.
pub(crate) struct LinearMemory {
    extent: UnsafeCell<Extent>,
    declared: MemoryType,
    reservation: Mapping,
}

/// The most pages that a memory of this kind can have.
fn capacity(ty: MemoryType) -> u64 {
    let bytes = memory_limit(ty.address) as u64 - u64::from(ty.address == AddressType::I64);
    (bytes >> ty.page_size_log2).min(ty.address.maximum())
}

impl LinearMemory {
    pub(crate) fn new(ty: MemoryType) -> Result<Self, Error> {
        let reservation = Mapping::reserve(memory_reservation(ty.address));
        Self::within(reservation.map_err(Error::allocating("a memory"))?, ty)
    }

    /// Makes a memory out of the fresh bytes of its [reservation](memory_reservation).
    pub(crate) fn within(reservation: Mapping, ty: MemoryType) -> Result<Self, Error> {
        if !matches!(ty.page_size_log2, 0 | MemoryType::USUAL_PAGES) {
            return Err(Error::InvalidPageSize(ty));
        }
        let Limits { minimum, maximum } = ty.limits;
        let most = if ty.address == AddressType::I32 { capacity(ty) } else { u64::MAX };
        if !(minimum..=most).contains(&maximum.unwrap_or(most)) {
            return Err(Error::InvalidLimits(ty.limits));
        }
        if minimum > capacity(ty) {
            return Err(Error::MemoryTooLarge(ty));
        }
        let extent = UnsafeCell::new(Extent { base: reservation.start(), length: 0 });
        let memory = Self { extent, declared: ty, reservation };
        memory.extend_to(minimum).map_err(Error::allocating("a memory"))?;
        Ok(memory)
    }

    /// The memory's type, with its present size as the minimum.
    pub(crate) fn ty(&self) -> MemoryType {
        let limits = Limits { minimum: self.pages(), ..self.declared.limits };
        MemoryType { limits, ..self.declared }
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

    fn pages(&self) -> u64 {
        self.bytes().len() as u64 >> self.declared.page_size_log2
    }

    /// Adds pages and returns their old number.
    pub(crate) fn grow(&self, pages: u64) -> Option<u64> {
        let old = self.pages();
        let most = capacity(self.declared).min(self.declared.limits.maximum.unwrap_or(u64::MAX));
        let new = old.checked_add(pages).filter(|&new| new <= most)?;
        self.extend_to(new).ok()?;
        Some(old)
    }

    fn extend_to(&self, pages: u64) -> io::Result<()> {
        let (old, new) = (self.bytes().len(), (pages << self.declared.page_size_log2) as usize);
        if old == new {
            return Ok(());
        }
        if old < HUGE_PAGES_FROM && new >= HUGE_PAGES_FROM {
            self.reservation.prefer_huge_pages(0..self.reservation.bytes().len());
        }
        self.reservation.protect(round_to_pages(old)..round_to_pages(new), Access::ReadWrite)?;
        // The huge page at the old end was only partly accessible, so it was filled with small ones.
        let straddled = old / HUGE_PAGE * HUGE_PAGE..old.next_multiple_of(HUGE_PAGE);
        if new >= straddled.end.max(HUGE_PAGES_FROM) && !straddled.is_empty() {
            self.reservation.merge_into_huge_pages(straddled);
        }
        // SAFETY: no reference to the extent is ever held.
        unsafe { (*self.extent.get()).length = new as u64 };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAX_PAGES: u64 = 1 << 16;

    fn memory(minimum: u64, maximum: Option<u64>) -> Result<LinearMemory, Error> {
        LinearMemory::new(MemoryType::new(Limits { minimum, maximum }))
    }

    #[test]
    fn grows_up_to_its_maximum() {
        let memory = memory(1, Some(3)).unwrap();
        assert_eq!(memory.grow(2), Some(1));
        assert_eq!(memory.grow(1), None);
        assert_eq!(memory.grow(u64::MAX), None);
        assert_eq!(memory.grow(0), Some(3));
    }

    #[test]
    fn a_64_bit_memory_stays_below_its_limit() {
        let at_limit = (memory_limit(AddressType::I64) >> MemoryType::USUAL_PAGES) as u64;
        let ty = |minimum| MemoryType {
            address: AddressType::I64,
            ..MemoryType::new(Limits { minimum, maximum: Some(1 << 48) })
        };
        assert!(matches!(LinearMemory::new(ty(at_limit)), Err(Error::MemoryTooLarge(_))));
        assert_eq!(LinearMemory::new(ty(1)).unwrap().grow(at_limit - 1), None);
    }

    #[test]
    fn refuses_limits_that_its_guard_would_not_cover() {
        for (minimum, maximum) in [(2, Some(1)), (MAX_PAGES + 1, None), (0, Some(MAX_PAGES + 1))] {
            assert!(matches!(memory(minimum, maximum), Err(Error::InvalidLimits(_))));
        }
    }
}
