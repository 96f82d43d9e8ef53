//! Ranges of address space.

use std::ffi::c_int;
use std::ops::Range;
use std::{io, ptr};

/// The size of a transparent huge page.
pub(crate) const HUGE_PAGE: usize = 2 << 20;

/// Rounds a size up to whole pages of the operating system.
pub(crate) fn round_to_pages(bytes: usize) -> usize {
    // SAFETY: `sysconf` has no preconditions.
    bytes.next_multiple_of(unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize)
}

/// What a page allows. None is both writable and executable.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Read,
    ReadWrite,
    ReadExecute,
}

/// Address space that starts out zero and inaccessible, and is released on drop.
pub(crate) struct Mapping {
    start: *mut u8,
    length: usize,
}

// SAFETY: a mapping belongs to the process, and this type never touches its contents.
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
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { start: start.cast(), length })
    }

    /// The whole mapping.
    pub(crate) fn bytes(&self) -> *mut [u8] {
        ptr::slice_from_raw_parts_mut(self.start, self.length)
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }

    /// Gives the bytes from `offset` on, a whole number of pages, to a mapping of their own.
    pub(crate) fn split_off(&mut self, offset: usize) -> Self {
        assert!(offset < self.length);
        let tail = Self { start: self.start.wrapping_add(offset), length: self.length - offset };
        self.length = offset;
        tail
    }

    /// Sets what a range of pages allows.
    pub(crate) fn protect(&self, range: Range<usize>, access: Access) -> io::Result<()> {
        let protection = match access {
            Access::Read => libc::PROT_READ,
            Access::ReadWrite => libc::PROT_READ | libc::PROT_WRITE,
            Access::ReadExecute => libc::PROT_READ | libc::PROT_EXEC,
        };
        // SAFETY: the pages belong to this mapping.
        match unsafe { libc::mprotect(self.address_of(&range), range.len(), protection) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// Puts a file in place of the whole mapping, for reading, with its pages faulted in.
    pub(crate) fn show_file(&self, file: &std::fs::File) -> io::Result<()> {
        let flags = libc::MAP_PRIVATE | libc::MAP_FIXED | libc::MAP_POPULATE;
        let (start, file) = (self.start.cast(), std::os::fd::AsRawFd::as_raw_fd(file));
        // SAFETY: the pages belong to this mapping.
        match unsafe { libc::mmap(start, self.length, libc::PROT_READ, flags, file, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }

    /// Asks for huge pages in a range. It is only advice, so a refusal is no error.
    pub(crate) fn prefer_huge_pages(&self, range: Range<usize>) {
        // SAFETY: the pages belong to this mapping, and their contents stay the same.
        unsafe { libc::madvise(self.address_of(&range), range.len(), libc::MADV_HUGEPAGE) };
    }

    /// Gives a range's pages back to the system. They read as zeros afterwards.
    ///
    /// # Safety
    ///
    /// Nothing may need their contents.
    pub(crate) unsafe fn discard(&self, range: Range<usize>) {
        // SAFETY: the pages belong to this mapping, and the caller vouches for the rest.
        unsafe { libc::madvise(self.address_of(&range), range.len(), libc::MADV_DONTNEED) };
    }

    /// Turns the pages that a range already has into huge ones, where the kernel can.
    pub(crate) fn merge_into_huge_pages(&self, range: Range<usize>) {
        // SAFETY: the pages belong to this mapping, and their contents stay the same.
        unsafe { libc::madvise(self.address_of(&range), range.len(), libc::MADV_COLLAPSE) };
    }

    fn address_of(&self, range: &Range<usize>) -> *mut libc::c_void {
        assert!(range.start <= range.end && range.end <= self.length);
        self.start.wrapping_add(range.start).cast()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the pages belong to this mapping, and their users keep it alive.
        unsafe { libc::munmap(self.start.cast(), self.length) };
    }
}
