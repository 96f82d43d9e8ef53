//! The address space behind a context and a memory.
//!
//! ```text
//! | fields | guard | initial memory | grown memory | guard |
//!                  ^ base
//! ```
//!
//! Either the fields or the memory may be missing. Mapping all this and faulting its pages in
//! takes far longer than the rest of an instantiation. So a reservation that was made from a
//! [`Blueprint`] is restored when it is dropped, and waits in a pool for the next instance.

mod blueprint;
mod image;
mod pool;
mod warm;

use std::cell::Cell;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::sync::Arc;
use std::{io, process};

pub(crate) use self::blueprint::Blueprint;
pub(crate) use self::image::Image;
use self::warm::WarmPages;
use crate::Error;
use crate::abi::{CONTEXT_GUARD, ContextLayout, FIXED_CONTEXT, memory_reservation};
use crate::artifact::MemoryType;
use crate::sys::{Access, HUGE_PAGE, Mapping, round_to_pages};

/// The size from which a memory uses huge pages. Clearing one takes about as long as starting a
/// small program, so small memories do without.
const HUGE_PAGES_FROM: usize = 2 * HUGE_PAGE;

/// Beside growth of this size, one huge page more or less makes little difference.
const LARGE_GROWTH: usize = 16 * HUGE_PAGE;

/// The sizes of the parts of a reservation, in whole pages.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shape {
    /// The offset of the base.
    base: usize,
    initial: usize,
    /// All that lies above the base.
    reserved: usize,
}

impl Shape {
    /// Room for a memory that was [admitted](crate::memory::admit).
    pub(crate) fn of_memory(ty: MemoryType) -> Self {
        let initial = round_to_pages((ty.limits.minimum << ty.page_size_log2) as usize);
        Self { base: 0, initial, reserved: memory_reservation(ty.address) }
    }

    /// The same, with a context's fields below the base.
    pub(crate) fn with_fields(self, layout: ContextLayout) -> Self {
        Self { base: round_to_pages(layout.scratch().unsigned_abs() as usize), ..self }
    }

    fn fields(self) -> Range<usize> {
        0..self.base.saturating_sub(CONTEXT_GUARD)
    }

    /// The place of a range of the memory.
    fn memory(self, range: Range<usize>) -> Range<usize> {
        self.base + range.start..self.base + range.end
    }

    fn length(self) -> usize {
        self.base + self.reserved
    }

    /// Makes the fields and the initial memory of a new mapping accessible.
    fn open(self, mapping: &Mapping) -> io::Result<()> {
        let mut parts = [self.fields(), self.memory(0..self.initial)].into_iter();
        parts.try_for_each(|part| mapping.protect(part, Access::ReadWrite))
    }
}

/// A mapping of some shape, and what its earlier users have shown.
struct Region {
    mapping: Mapping,
    warm: WarmPages,
}

/// Zeroed fields, and a memory that holds zeros or its blueprint's image.
pub(crate) struct Reservation {
    region: ManuallyDrop<Region>,
    shape: Shape,
    blueprint: Option<Arc<Blueprint>>,
    /// How much of the memory is accessible.
    accessible: Cell<usize>,
    has_huge_pages: Cell<bool>,
    /// Whether the huge page that growth completed last had been used, once there is one.
    is_filling: Cell<Option<bool>>,
}

impl Reservation {
    /// Maps a reservation for one use.
    pub(crate) fn single(shape: Shape) -> Result<Self, Error> {
        Self::single_in(pool::with_room(|| Mapping::reserve(shape.length())), shape)
    }

    /// The same, with its base at [`FIXED_CONTEXT`].
    pub(crate) fn fixed(shape: Shape) -> Result<Self, Error> {
        let start = FIXED_CONTEXT.checked_sub(shape.base).ok_or(io::ErrorKind::OutOfMemory.into());
        match start.and_then(|start| Mapping::reserve_at(start, shape.length())) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Err(Error::FixedAddressTaken)
            }
            mapping => Self::single_in(mapping, shape),
        }
    }

    fn single_in(mapping: io::Result<Mapping>, shape: Shape) -> Result<Self, Error> {
        let mapping = mapping.map_err(Error::AddressSpace)?;
        let reservation = Self::new(Region { mapping, warm: WarmPages::default() }, shape, None);
        if shape.initial >= HUGE_PAGES_FROM {
            reservation.use_huge_pages();
        }
        shape.open(&reservation.region.mapping).map_err(Error::AddressSpace)?;
        Ok(reservation)
    }

    /// Takes one of a blueprint's idle reservations, or else maps one that may become so.
    pub(crate) fn reusable(blueprint: &Arc<Blueprint>) -> Result<Self, Error> {
        let fresh = || Ok(Region { mapping: blueprint.map()?, warm: WarmPages::default() });
        let region = pool::take(blueprint).map_or_else(|| pool::with_room(fresh), Ok);
        let region = region.map_err(Error::AddressSpace)?;
        Ok(Self::new(region, blueprint.shape, Some(Arc::clone(blueprint))))
    }

    fn new(region: Region, shape: Shape, blueprint: Option<Arc<Blueprint>>) -> Self {
        let (region, accessible) = (ManuallyDrop::new(region), shape.initial.into());
        let (has_huge_pages, is_filling) = Default::default();
        Self { region, shape, blueprint, accessible, has_huge_pages, is_filling }
    }

    /// The context pointer, and the start of the memory.
    #[inline]
    pub(crate) fn base(&self) -> *mut u8 {
        self.region.mapping.start().wrapping_add(self.shape.base)
    }

    /// The data that the memory starts out with.
    pub(crate) fn image(&self) -> Option<&Image> {
        self.blueprint.as_ref()?.image.as_ref()
    }

    /// Makes at least `bytes` of the memory accessible.
    pub(crate) fn extend_to(&self, bytes: usize) -> io::Result<()> {
        let (old, new) = (self.accessible.get(), round_to_pages(bytes));
        if new <= old {
            return Ok(());
        }
        let Self { region, shape, .. } = self;
        // Where there are many instances, only one that grows this much is likely to fill them.
        let least_growth = if self.blueprint.is_some() { HUGE_PAGE } else { 0 };
        let turns_huge =
            !self.has_huge_pages.get() && new >= HUGE_PAGES_FROM.max(shape.initial + least_growth);
        if turns_huge {
            self.use_huge_pages();
        }
        let added = shape.memory(old..new);
        region
            .mapping
            .protect(added.clone(), Access::ReadWrite)
            .inspect_err(|_| self.close(added))?;
        self.accessible.set(new);
        if self.has_huge_pages.get() {
            self.merge_straddled_page(old..new);
            self.prepare_straddled_page(old..new);
        }
        Ok(())
    }

    /// Makes pages past the memory's end inaccessible again. That moves a boundary between mappings
    /// back, so it fails only if the kernel is out of memory or mappings. Left open they would not
    /// trap, and a host could catch a panic and go on, so the process ends.
    fn close(&self, pages: Range<usize>) {
        if let Err(error) = self.region.mapping.protect(pages, Access::None) {
            let _ = writeln!(io::stderr(), "error: cannot restore a memory's guard pages: {error}");
            process::abort();
        }
    }

    fn use_huge_pages(&self) {
        self.region.mapping.prefer_huge_pages(self.shape.memory(0..self.shape.reserved));
        self.has_huge_pages.set(true);
    }

    /// The huge page in which `added` starts was only partly accessible, so it was filled with small
    /// ones. A guest that takes large steps and left the last such page unused is only making room.
    fn merge_straddled_page(&self, added: Range<usize>) {
        let within = (self.base().addr() + added.start) % HUGE_PAGE;
        let makes_room = added.len() >= LARGE_GROWTH && self.is_filling.get() == Some(false);
        if let Some(start) = added.start.checked_sub(within)
            && within != 0
            && start + HUGE_PAGE <= added.end
            && !makes_room
        {
            let page = self.shape.memory(start..start + HUGE_PAGE);
            self.is_filling.set(Some(self.region.mapping.merge_into_huge_pages(page)));
        }
    }

    /// A guest that fills its memory in small steps would fault in each small page of the huge one
    /// that `added` has just begun. One fault for all of it takes a tenth of the time, but needs
    /// all of it accessible for a moment, in which no code can use the memory: it belongs to one
    /// store, which only this thread is using.
    fn prepare_straddled_page(&self, added: Range<usize>) {
        let within = (self.base().addr() + added.end) % HUGE_PAGE;
        if self.is_filling.get() != Some(true)
            || added.len() >= HUGE_PAGE
            || !(1..=added.len()).contains(&within)
        {
            return;
        }
        let rest = self.shape.memory(added.end..added.end - within + HUGE_PAGE);
        let mapping = &self.region.mapping;
        if mapping.protect(rest.clone(), Access::ReadWrite).is_ok() {
            mapping.populate(rest.clone());
        }
        self.close(rest);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let mut region = unsafe { ManuallyDrop::take(&mut self.region) };
        // The next instance would have to clear a huge page for each byte that it touches.
        let Some(blueprint) = self.blueprint.as_ref().filter(|_| !self.has_huge_pages.get()) else {
            return;
        };
        // SAFETY: the region is the blueprint's, and its users keep the reservation alive.
        if unsafe { blueprint.restore(&mut region, self.accessible.get()) }.is_ok() {
            pool::put(blueprint, region);
        }
    }
}
