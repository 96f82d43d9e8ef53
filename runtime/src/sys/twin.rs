//! Memory for code that changes while it runs.

use std::ffi::{c_int, c_void};
use std::os::fd::AsRawFd;
use std::{io, ptr};

use super::file_size::memory_file;
use super::{Access, Generation, Mapping, check};

/// The same pages at two addresses, so that neither is both writable and executable.
///
/// A forked child does not get them, since it would write its code over its parent's.
pub(crate) struct Twins {
    writable: Mapping,
    executable: Mapping,
    owner: Generation,
}

impl Twins {
    /// Only the pages that are written take memory.
    pub(crate) fn new(length: usize) -> io::Result<Self> {
        // perf looks up only anonymous code in its map, but emulators cannot map that twice.
        let [writable, executable] =
            anonymous(length).or_else(|error| in_file(length).or(Err(error)))?;
        executable.protect(0..length, Access::ReadExecute)?;
        Ok(Self { writable, executable, owner: Generation::current() })
    }

    pub(crate) fn writable(&self) -> &Mapping {
        &self.writable
    }

    pub(crate) fn executable(&self) -> &Mapping {
        &self.executable
    }
}

impl Drop for Twins {
    fn drop(&mut self) {
        // A child may have put anything at these addresses, so it must unmap nothing.
        if Generation::current() != self.owner {
            self.writable.leak();
            self.executable.leak();
        }
    }
}

fn anonymous(length: usize) -> io::Result<[Mapping; 2]> {
    let first = share(length, libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1)?;
    // SAFETY: with an old size of zero, this maps the pages again and changes no mapping.
    let second = unsafe {
        adopt(libc::mremap(first.start().cast(), 0, length, libc::MREMAP_MAYMOVE), length)
    }?;
    Ok([first, second])
}

fn in_file(length: usize) -> io::Result<[Mapping; 2]> {
    let file = memory_file(c"sealift-code", length)?;
    let view = || share(length, 0, file.as_raw_fd());
    Ok([view()?, view()?])
}

fn share(length: usize, flags: c_int, file: c_int) -> io::Result<Mapping> {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, flags | libc::MAP_SHARED);
    // SAFETY: without `MAP_FIXED`, the mapping is new.
    unsafe { adopt(libc::mmap(ptr::null_mut(), length, access, flags, file, 0), length) }
}

/// # Safety
///
/// `start` must be the result of a system call that has just mapped `length` bytes, or failed to.
unsafe fn adopt(start: *mut c_void, length: usize) -> io::Result<Mapping> {
    check(start != libc::MAP_FAILED)?;
    let mapping = Mapping { start: start.cast(), length };
    // SAFETY: the pages belong to the mapping, and their contents stay the same.
    check(unsafe { libc::madvise(start, length, libc::MADV_DONTFORK) } == 0)?;
    Ok(mapping)
}
