//! Ranges of address space.

use std::ffi::{CStr, c_int};
use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::{io, ptr};

use super::check;
use super::file_size::memory_file;

/// The size of a transparent huge page.
pub(crate) const HUGE_PAGE: usize = 2 << 20;

/// The size of the operating system's pages.
pub(crate) fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Rounds a size up to whole pages of the operating system.
pub(crate) fn round_to_pages(bytes: usize) -> usize {
    bytes.next_multiple_of(page_size())
}

/// What a page allows. None is both writable and executable.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    None,
    Read,
    ReadWrite,
    ReadExecute,
}

impl Access {
    fn protection(self) -> c_int {
        match self {
            Self::None => libc::PROT_NONE,
            Self::Read => libc::PROT_READ,
            Self::ReadWrite => libc::PROT_READ | libc::PROT_WRITE,
            Self::ReadExecute => libc::PROT_READ | libc::PROT_EXEC,
        }
    }
}

/// Address space that starts out zero and inaccessible, and is released on drop.
pub(crate) struct Mapping {
    pub(super) start: *mut u8,
    pub(super) length: usize,
}

// SAFETY: a mapping belongs to the process, and its contents are reached only by raw pointers.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    /// Reserves `length` bytes anywhere.
    pub(crate) fn reserve(length: usize) -> io::Result<Self> {
        Self::map(0, length, 0)
    }

    /// Reserves `length` bytes at `address`, unless some of them are in use.
    pub(crate) fn reserve_at(address: usize, length: usize) -> io::Result<Self> {
        let mapping = Self::map(address, length, libc::MAP_FIXED_NOREPLACE)?;
        // Old kernels and emulators take the flag as a mere hint.
        if mapping.start as usize != address {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        Ok(mapping)
    }

    fn map(address: usize, length: usize, flags: c_int) -> io::Result<Self> {
        let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: without `MAP_FIXED`, no existing mapping is affected.
        let start = unsafe { libc::mmap(address as _, length, libc::PROT_NONE, flags, -1, 0) };
        check(start != libc::MAP_FAILED)?;
        Ok(Self { start: start.cast(), length })
    }

    /// Maps a copy of `bytes`, and a page even for none.
    pub(crate) fn copy_of(bytes: &[u8], access: Access) -> io::Result<Self> {
        let mapping = Self::reserve(round_to_pages(bytes.len() + 1))?;
        mapping.protect(0..mapping.length, Access::ReadWrite)?;
        // SAFETY: the mapping is new, writable and long enough.
        unsafe { mapping.start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        mapping.protect(0..mapping.length, access)?;
        Ok(mapping)
    }

    /// Maps the first `length` bytes of a file for reading. Populating it would visit each page,
    /// which takes longer than the faults, since those map many at once.
    pub(crate) fn of_file(file: &File, length: usize) -> io::Result<Self> {
        let (length, file) = (round_to_pages(length.max(1)), file.as_raw_fd());
        // SAFETY: without `MAP_FIXED`, no existing mapping is affected.
        let start = unsafe {
            libc::mmap(ptr::null_mut(), length, libc::PROT_READ, libc::MAP_PRIVATE, file, 0)
        };
        check(start != libc::MAP_FAILED)?;
        Ok(Self { start: start.cast(), length })
    }

    /// Makes a file of `length` zeros that lives in memory, and a mapping that writes to it.
    pub(crate) fn with_file(name: &CStr, length: usize) -> io::Result<(File, Self)> {
        let (file, mapping) = (memory_file(name, length)?, Self::reserve(length)?);
        // SAFETY: the mapping is new.
        unsafe { mapping.map_file(0..length, &file, Access::ReadWrite, libc::MAP_SHARED) }?;
        Ok((file, mapping))
    }

    /// Replaces a range of pages by a writable copy of a file, which is made as they are written.
    ///
    /// # Safety
    ///
    /// Nothing may need their contents, and the file must be as long as the range.
    pub(crate) unsafe fn overlay(&self, range: Range<usize>, file: &File) -> io::Result<()> {
        let flags = libc::MAP_PRIVATE | libc::MAP_NORESERVE;
        // SAFETY: the caller promises the same.
        unsafe { self.map_file(range, file, Access::ReadWrite, flags) }
    }

    /// # Safety
    ///
    /// Nothing may need the contents of the range.
    unsafe fn map_file(
        &self,
        range: Range<usize>,
        file: &File,
        access: Access,
        flags: c_int,
    ) -> io::Result<()> {
        let (pages, flags) = (self.part(range), flags | libc::MAP_FIXED);
        let (protection, file) = (access.protection(), file.as_raw_fd());
        // SAFETY: the pages belong to this mapping, and the caller vouches for the rest.
        let start = unsafe { libc::mmap(pages.cast(), pages.len(), protection, flags, file, 0) };
        check(start != libc::MAP_FAILED)
    }

    /// The whole mapping.
    pub(crate) fn bytes(&self) -> *mut [u8] {
        ptr::slice_from_raw_parts_mut(self.start, self.length)
    }

    /// A range of the mapping.
    pub(crate) fn part(&self, range: Range<usize>) -> *mut [u8] {
        assert!(range.start <= range.end && range.end <= self.length);
        ptr::slice_from_raw_parts_mut(self.start.wrapping_add(range.start), range.len())
    }

    #[inline]
    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }

    /// Sets what a range of pages allows. A failure may leave some of them changed.
    pub(crate) fn protect(&self, range: Range<usize>, access: Access) -> io::Result<()> {
        let (pages, protection) = (self.part(range), access.protection());
        // SAFETY: the pages belong to this mapping.
        check(
            pages.is_empty()
                || unsafe { libc::mprotect(pages.cast(), pages.len(), protection) } == 0,
        )
    }

    /// Asks for huge pages in a range. It is only advice, so a refusal is no error.
    pub(crate) fn prefer_huge_pages(&self, range: Range<usize>) {
        // SAFETY: the contents stay the same.
        let _ = unsafe { self.advise(range, libc::MADV_HUGEPAGE) };
    }

    /// Asks for small pages in a range, whatever the system's default is.
    pub(crate) fn avoid_huge_pages(&self, range: Range<usize>) {
        // SAFETY: the contents stay the same.
        let _ = unsafe { self.advise(range, libc::MADV_NOHUGEPAGE) };
    }

    /// Turns the pages that a range already has into huge ones, and says whether there were any
    /// and the kernel could.
    pub(crate) fn merge_into_huge_pages(&self, range: Range<usize>) -> bool {
        // SAFETY: the contents stay the same.
        unsafe { self.advise(range, libc::MADV_COLLAPSE) }.is_ok()
    }

    /// Faults in a range of writable pages, where the kernel can.
    pub(crate) fn populate(&self, range: Range<usize>) {
        // SAFETY: the contents stay the same.
        let _ = unsafe { self.advise(range, libc::MADV_POPULATE_WRITE) };
    }

    /// Gives a range's pages back to the system, unless they are locked. Afterwards they read as
    /// zeros, or as the file that [overlays](Self::overlay) them.
    ///
    /// # Safety
    ///
    /// Nothing may need their contents.
    pub(crate) unsafe fn discard(&self, range: Range<usize>) -> io::Result<()> {
        // SAFETY: the caller promises the same.
        unsafe { self.advise(range, libc::MADV_DONTNEED) }
    }

    /// Gives up all the pages without unmapping them.
    pub(super) fn leak(&mut self) {
        self.length = 0;
    }

    /// # Safety
    ///
    /// Nothing may need the contents that the advice changes.
    unsafe fn advise(&self, range: Range<usize>, advice: c_int) -> io::Result<()> {
        let pages = self.part(range);
        // SAFETY: the pages belong to this mapping, and the caller vouches for the advice.
        check(pages.is_empty() || unsafe { libc::madvise(pages.cast(), pages.len(), advice) } == 0)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if self.length > 0 {
            // SAFETY: the pages belong to this mapping, and their users keep it alive.
            unsafe { libc::munmap(self.start.cast(), self.length) };
        }
    }
}
