//! Linear memories, whose bounds are enforced by guard pages.

use std::cell::UnsafeCell;
use std::ptr;
use std::rc::Rc;

use crate::abi::{Extent, memory_limit};
use crate::artifact::{AddressType, Limits, MemoryType};
use crate::limits::{Budget, Charge};
use crate::reservation::{Reservation, Shape};
use crate::{Error, Resource};

/// A linear memory. It never moves.
pub(crate) struct LinearMemory {
    extent: UnsafeCell<Extent>,
    declared: MemoryType,
    reservation: Rc<Reservation>,
    charge: Charge,
}

/// The most pages that a memory of this kind can have.
fn capacity(ty: MemoryType) -> u64 {
    let bytes = memory_limit(ty.address) as u64 - u64::from(ty.address == AddressType::I64);
    (bytes >> ty.page_size_log2).min(ty.address.maximum())
}

/// Checks that a memory of this type can be made, and charges its initial size to a budget.
pub(crate) fn admit(ty: MemoryType, budget: &Rc<Budget>) -> Result<Charge, Error> {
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
    budget.charge(Resource::MemoryBytes, minimum << ty.page_size_log2)
}

impl LinearMemory {
    pub(crate) fn new(ty: MemoryType, budget: &Rc<Budget>) -> Result<Self, Error> {
        let charge = admit(ty, budget)?;
        Ok(Self::within(Reservation::single(Shape::of_memory(ty))?.into(), ty, charge))
    }

    /// Makes a memory that was [admitted](admit) out of a new reservation of its shape.
    pub(crate) fn within(reservation: Rc<Reservation>, ty: MemoryType, charge: Charge) -> Self {
        let length = ty.limits.minimum << ty.page_size_log2;
        let extent = UnsafeCell::new(Extent { base: reservation.base(), length });
        Self { extent, declared: ty, reservation, charge }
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
    #[inline]
    pub(crate) fn bytes(&self) -> *mut [u8] {
        // SAFETY: no reference to the extent is ever held.
        let Extent { base, length } = unsafe { self.extent.get().read() };
        ptr::slice_from_raw_parts_mut(base, length as usize)
    }

    fn pages(&self) -> u64 {
        self.bytes().len() as u64 >> self.declared.page_size_log2
    }

    /// Adds pages and returns their old number.
    pub(crate) fn grow(&self, pages: u64) -> Option<u64> {
        let old = self.pages();
        let most = capacity(self.declared).min(self.declared.limits.maximum.unwrap_or(u64::MAX));
        let new = old.checked_add(pages).filter(|&new| new <= most)?;
        let [added, length] = [pages, new].map(|pages| pages << self.declared.page_size_log2);
        self.charge.check(added).ok()?;
        self.reservation.extend_to(length as usize).ok()?;
        self.charge.add(added);
        // SAFETY: no reference to the extent is ever held.
        unsafe { (*self.extent.get()).length = length };
        Some(old)
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;

    const MAX_PAGES: u64 = 1 << 16;

    fn memory(minimum: u64, maximum: Option<u64>) -> Result<LinearMemory, Error> {
        LinearMemory::new(MemoryType::new(Limits { minimum, maximum }), &Rc::default())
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
    fn growth_in_steps_of_any_size_keeps_the_contents_and_the_guard() {
        let memory = memory(1, None).unwrap();
        let (_reader, writer) = std::io::pipe().unwrap();
        // The kernel reports an inaccessible byte, where the process would get a signal.
        // SAFETY: the call only reads.
        let is_open =
            |byte: *mut u8| unsafe { libc::write(writer.as_raw_fd(), byte.cast(), 1) == 1 };
        let mut marked = Vec::new();
        for pages in [1000, 1000, 1000].into_iter().chain([1; 100]).chain([1000, 1]) {
            memory.grow(pages).unwrap();
            let end = memory.bytes().cast::<u8>().wrapping_add(memory.bytes().len());
            assert!(is_open(end.wrapping_sub(1)) && !is_open(end));
            if pages == 1 {
                marked.push(end.wrapping_sub(1));
                // SAFETY: the byte is accessible.
                assert_eq!(unsafe { end.sub(1).replace(7) }, 0);
            }
        }
        // SAFETY: a memory never shrinks.
        assert!(marked.iter().all(|byte| unsafe { byte.read() } == 7));
    }

    #[test]
    fn a_64_bit_memory_stays_below_its_limit() {
        let at_limit = (memory_limit(AddressType::I64) >> MemoryType::USUAL_PAGES) as u64;
        let ty = |minimum| MemoryType {
            address: AddressType::I64,
            ..MemoryType::new(Limits { minimum, maximum: Some(1 << 48) })
        };
        assert!(matches!(
            LinearMemory::new(ty(at_limit), &Rc::default()),
            Err(Error::MemoryTooLarge(_))
        ));
        assert_eq!(LinearMemory::new(ty(1), &Rc::default()).unwrap().grow(at_limit - 1), None);
    }

    #[test]
    fn refuses_limits_that_its_guard_would_not_cover() {
        for (minimum, maximum) in [(2, Some(1)), (MAX_PAGES + 1, None), (0, Some(MAX_PAGES + 1))] {
            assert!(matches!(memory(minimum, maximum), Err(Error::InvalidLimits(_))));
        }
    }
}
