//! The state in which every instance of a module finds a reservation.

use std::io;
use std::ops::Range;

use super::{Image, Region, Shape, pool};
use crate::sys::{Access, HUGE_PAGE, Mapping};

/// This much of an initial memory stays in small pages, so that a short call or an idle instance
/// costs only what it touches. It covers the data and an 8 MiB stack of a usual program.
const SMALL_PAGES_UP_TO: usize = 8 * HUGE_PAGE;

/// Describes interchangeable reservations. The idle ones are unmapped when it is dropped.
pub(crate) struct Blueprint {
    pub(super) shape: Shape,
    pub(super) image: Option<Image>,
}

impl Blueprint {
    /// The image must lie within the initial memory.
    pub(crate) fn new(shape: Shape, image: Option<Image>) -> Self {
        Self { shape, image }
    }

    pub(super) fn map(&self) -> io::Result<Mapping> {
        let shape = self.shape;
        let mapping = Mapping::reserve(shape.length())?;
        mapping.avoid_huge_pages(0..shape.length());
        if shape.initial >= SMALL_PAGES_UP_TO + HUGE_PAGE {
            mapping.prefer_huge_pages(shape.memory(SMALL_PAGES_UP_TO..shape.reserved));
        }
        shape.open(&mapping)?;
        if let Some(image) = &self.image {
            // SAFETY: the mapping is new.
            unsafe { mapping.overlay(shape.memory(image.range()), image.file()) }?;
        }
        Ok(mapping)
    }

    /// Undoes all that happened to a region of whose memory `accessible` bytes are now open. Each
    /// page is either overwritten or discarded, so a wrong guess at the warm ones costs only time.
    ///
    /// # Safety
    ///
    /// The region must come from [`Self::map`], and nothing may use it any more.
    pub(super) unsafe fn restore(&self, region: &mut Region, accessible: usize) -> io::Result<()> {
        let (shape, Region { mapping, warm }) = (self.shape, region);
        let small_pages = shape.memory(0..shape.initial.min(SMALL_PAGES_UP_TO));
        warm.note_use(mapping, [shape.fields(), small_pages]);

        let mut restored = 0;
        // SAFETY: warm pages are accessible, and the caller promises that the contents are dead.
        unsafe {
            for run in warm.runs() {
                mapping.discard(restored..run.start)?;
                self.overwrite(mapping, run.clone());
                restored = run.end;
            }
            mapping.discard(restored..shape.base + accessible)?;
        }
        mapping.protect(shape.memory(shape.initial..accessible), Access::None)
    }

    /// # Safety
    ///
    /// The range must be accessible, and not borrowed.
    unsafe fn overwrite(&self, mapping: &Mapping, range: Range<usize>) {
        // SAFETY: the caller vouches for the range.
        let bytes = unsafe { &mut *mapping.part(range.clone()) };
        match (&self.image, range.start.checked_sub(self.shape.base)) {
            (Some(image), Some(address)) => image.read(address, bytes),
            _ => bytes.fill(0),
        }
    }
}

impl Drop for Blueprint {
    fn drop(&mut self) {
        pool::evict(self);
    }
}
