//! The host's values that `externref`s refer to.
//!
//! They lie outside the heap and never move. A reference is a position in a table, and a collection
//! marks the positions that it meets.

use std::any::Any;
use std::ptr::NonNull;

/// The high half of a reference, which sets it apart from addresses, `i31`s and the host's numbers.
const PREFIX: u64 = (1 << 31) + 1;

/// A collection costs microseconds even if it finds nothing, so it waits for this many new values.
const MIN_BATCH: usize = 1024;

/// One value. The host borrows it while the table moves, which a `Box` does not allow.
pub(crate) struct Entry {
    data: NonNull<dyn Any + Send>,
    is_reached: bool,
}

impl Drop for Entry {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a box, which only this entry owns.
        drop(unsafe { Box::from_raw(self.data.as_ptr()) });
    }
}

/// The values of one store.
#[derive(Default)]
pub(crate) struct HostData {
    entries: Vec<Option<Entry>>,
    free: Vec<u32>,
    /// How many values have come since the last sweep.
    added: usize,
    /// The words that the last collection had to visit.
    work: usize,
}

impl HostData {
    #[inline]
    pub(crate) fn is_reference(reference: u64) -> bool {
        reference >> u32::BITS == PREFIX
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.len() == self.free.len()
    }

    pub(crate) fn insert(&mut self, data: Box<dyn Any + Send>) -> u64 {
        let index = self.free.pop().unwrap_or_else(|| {
            self.entries.push(None);
            u32::try_from(self.entries.len() - 1).expect("memory runs out before indices do")
        });
        self.entries[index as usize] =
            Some(Entry { data: Box::leak(data).into(), is_reached: true });
        self.added += 1;
        PREFIX << u32::BITS | u64::from(index)
    }

    /// The value behind a reference of any kind, if it is one of these.
    pub(crate) fn get(&self, reference: u64) -> Option<*mut (dyn Any + Send)> {
        let entry = Self::is_reference(reference).then(|| &self.entries[reference as u32 as usize]);
        Some(entry?.as_ref()?.data.as_ptr())
    }

    /// Whether enough values have come to pay for a collection and a sweep.
    pub(crate) fn is_due(&self) -> bool {
        self.added >= MIN_BATCH.max(self.work).max(self.entries.len() / 2)
    }

    pub(super) fn begin_collection(&mut self) {
        self.entries.iter_mut().flatten().for_each(|entry| entry.is_reached = false);
    }

    #[cold]
    pub(super) fn mark(&mut self, reference: u64) {
        if let Some(entry) = &mut self.entries[reference as u32 as usize] {
            entry.is_reached = true;
        }
    }

    pub(super) fn end_collection(&mut self, bytes: usize) {
        self.work = bytes / size_of::<u64>();
    }

    /// Removes the values that the last collection did not reach.
    pub(super) fn sweep(&mut self) -> Vec<Entry> {
        self.added = 0;
        let unreached = (0..).zip(&mut self.entries).filter_map(|(index, place)| {
            place.take_if(|entry| !entry.is_reached).inspect(|_| self.free.push(index))
        });
        unreached.collect()
    }
}
