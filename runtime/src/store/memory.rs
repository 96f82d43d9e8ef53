//! The host's access to linear memories.

use std::ops::Range;
use std::rc::Rc;

use super::owner::Split;
use super::{AsStore, Memory, StoreCore, push};
use crate::Error;
use crate::artifact::MemoryType;
use crate::memory::LinearMemory;
use crate::table::span;

impl Memory {
    /// Makes a memory of zeros.
    pub fn new(store: &mut StoreCore, ty: MemoryType) -> Result<Self, Error> {
        let memory = Rc::new(LinearMemory::new(ty, &store.budget)?);
        Ok(Self(store.id.wrap(push(&mut store.memories, memory))))
    }

    /// The memory's type, with its present size as the minimum.
    pub fn ty(self, store: &StoreCore) -> Result<MemoryType, Error> {
        Ok(self.state(store)?.ty())
    }

    /// The number of pages.
    pub fn size(self, store: &StoreCore) -> Result<u64, Error> {
        Ok(self.ty(store)?.limits.minimum)
    }

    /// Adds pages of zeros, and returns the old number of pages.
    pub fn grow(self, store: &mut StoreCore, pages: u64) -> Result<u64, Error> {
        self.state(store)?.grow(pages).ok_or(Error::CannotGrow { what: "memory", by: pages })
    }

    /// The contents. They borrow the store, so no Wasm code can run meanwhile.
    #[inline]
    pub fn data(self, store: &StoreCore) -> Result<&[u8], Error> {
        // SAFETY: the bytes are accessible, and whatever changes them borrows the store mutably.
        Ok(unsafe { &*self.state(store)?.bytes() })
    }

    /// The contents, for writing.
    #[inline]
    pub fn data_mut(self, store: &mut StoreCore) -> Result<&mut [u8], Error> {
        // SAFETY: the bytes are accessible, and whatever else uses them borrows the store.
        Ok(unsafe { &mut *self.state(store)?.bytes() })
    }

    /// The contents and the store's data, both at once.
    pub fn data_and_store_mut<S: AsStore>(
        self,
        store: &mut S,
    ) -> Result<(&mut [u8], &mut S::Data), Error> {
        let (store, data) = store.split();
        // SAFETY: as for `data_mut`.
        Ok((unsafe { &mut *self.state(store)?.bytes() }, data))
    }

    /// Fills `buffer` with the bytes at `offset`.
    pub fn read(self, store: &StoreCore, offset: usize, buffer: &mut [u8]) -> Result<(), Error> {
        let bytes = self.data(store)?;
        buffer.copy_from_slice(&bytes[range(offset, buffer.len(), bytes.len())?]);
        Ok(())
    }

    /// Copies `buffer` to `offset`. Nothing is written unless all of it fits.
    pub fn write(self, store: &mut StoreCore, offset: usize, buffer: &[u8]) -> Result<(), Error> {
        let bytes = self.data_mut(store)?;
        let range = range(offset, buffer.len(), bytes.len())?;
        bytes[range].copy_from_slice(buffer);
        Ok(())
    }

    #[inline]
    fn state(self, store: &StoreCore) -> Result<&LinearMemory, Error> {
        Ok(&store.memories[store.id.open(self.0)? as usize])
    }
}

fn range(offset: usize, length: usize, size: usize) -> Result<Range<usize>, Error> {
    span(offset as u64, length as u64, size).ok_or(Error::MemoryAccess { offset, length, size })
}
