//! A memory's initial data, as a file that instances map and share until they write to it.

use std::fs::File;
use std::io;
use std::ops::Range;

use crate::sys::{self, Access, Mapping};

/// Less data than this is copied sooner than its mapping is made, and is not worth a descriptor.
const LEAST_DATA: usize = 16 << 10;

/// The zeros between segments take memory once any instance reads them, and for as long as the
/// module lives. An image may hold this many, or as many as it holds data.
const TOLERATED_ZEROS: usize = 16 << 20;

/// The pages of a memory from its first byte of data to its last.
pub(crate) struct Image {
    file: File,
    view: Mapping,
    address: usize,
}

impl Image {
    /// The result of writing each segment's bytes at its address, in order. There is none if
    /// copying the segments is better, or if the system has no descriptor or memory to spare.
    pub(crate) fn new(segments: &[(usize, &[u8])]) -> Option<Self> {
        let segments = segments.iter().filter(|(_, bytes)| !bytes.is_empty());
        let data: usize = segments.clone().map(|(_, bytes)| bytes.len()).sum();
        let start = segments.clone().map(|&(address, _)| address).min()?;
        let end = segments.clone().map(|(address, bytes)| address + bytes.len()).max()?;
        if data < LEAST_DATA || end - start > data + data.max(TOLERATED_ZEROS) {
            return None;
        }
        let pages = start - start % sys::page_size()..sys::round_to_pages(end);
        Self::write(pages, segments).ok()
    }

    fn write<'a>(
        pages: Range<usize>,
        segments: impl Iterator<Item = &'a (usize, &'a [u8])>,
    ) -> io::Result<Self> {
        let (file, view) = Mapping::with_file(c"sealift-image", pages.len())?;
        // SAFETY: the view is writable, and nothing else maps the file yet.
        let contents = unsafe { &mut *view.bytes() };
        for (address, bytes) in segments {
            contents[address - pages.start..][..bytes.len()].copy_from_slice(bytes);
        }
        view.protect(0..pages.len(), Access::Read)?;
        Ok(Self { file, view, address: pages.start })
    }

    /// Where it lies in the memory.
    pub(crate) fn range(&self) -> Range<usize> {
        self.address..self.address + self.view.bytes().len()
    }

    pub(super) fn file(&self) -> &File {
        &self.file
    }

    /// Fills `out` with what a new memory holds from `address` on.
    pub(super) fn read(&self, address: usize, out: &mut [u8]) {
        // SAFETY: the view is readable, and the file never changes.
        let contents = unsafe { &*self.view.bytes() };
        let (below, out) = out.split_at_mut(self.address.saturating_sub(address).min(out.len()));
        let contents = contents.get(address.saturating_sub(self.address)..).unwrap_or_default();
        let (within, above) = out.split_at_mut(contents.len().min(out.len()));
        below.fill(0);
        within.copy_from_slice(&contents[..within.len()]);
        above.fill(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_like_a_memory_that_the_segments_were_copied_to() {
        let (long, step) = ([1; LEAST_DATA], 16 << 10);
        let segments = [(70_000, &long[..]), (69_999, &[2, 3]), (200_000, &[4]), (5, &[])];
        let mut memory = vec![0; 32 * step];
        for (address, bytes) in segments {
            memory[address..][..bytes.len()].copy_from_slice(bytes);
        }
        let image = Image::new(&segments).unwrap();
        for start in (0..memory.len()).step_by(step) {
            for end in (start..memory.len()).step_by(step) {
                let mut out = vec![9; end - start];
                image.read(start, &mut out);
                assert!(out == memory[start..end], "{start}..{end}");
            }
        }
    }

    #[test]
    fn small_or_sparse_data_has_no_image() {
        let long = [1; LEAST_DATA];
        assert!(Image::new(&[(0, &long[1..])]).is_none());
        assert!(Image::new(&[(0, &long), (1 << 30, &long)]).is_none());
    }
}
