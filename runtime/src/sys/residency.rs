//! Which pages of a mapping are in memory.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use super::{Mapping, page_size};

/// Bits of the kernel's entry for a page.
const PRESENT: u64 = 1 << 63;
const FILE_BACKED: u64 = 1 << 61;

/// A page that can be read without a fault.
pub(crate) struct ResidentPage {
    /// Where it starts in its mapping.
    pub(crate) offset: usize,
    /// Whether it is a file's page, of which the process has no copy.
    pub(crate) is_shared: bool,
}

impl Mapping {
    /// The resident pages of a range, in order.
    pub(crate) fn resident_pages(&self, range: Range<usize>) -> io::Result<Vec<ResidentPage>> {
        let first = self.part(range.clone()).addr() / page_size();
        let mut entries = vec![[0; size_of::<u64>()]; range.len() / page_size()];
        File::open("/proc/self/pagemap")?
            .read_exact_at(entries.as_flattened_mut(), (first * size_of::<u64>()) as u64)?;
        let pages = range.step_by(page_size()).zip(entries.into_iter().map(u64::from_ne_bytes));
        let resident = pages.filter(|(_, entry)| entry & PRESENT != 0);
        let page = |(offset, entry)| ResidentPage { offset, is_shared: entry & FILE_BACKED != 0 };
        Ok(resident.map(page).collect())
    }
}
