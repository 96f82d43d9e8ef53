//! Memory for code that changes while it runs.

use std::ffi::{c_int, c_void};
use std::os::fd::AsRawFd;
use std::{io, ptr};

use super::file_size::memory_file;
use super::{Access, Mapping};

/// The same pages at two addresses, so that neither is both writable and executable.
pub(crate) struct Twins {
    pub writable: Mapping,
    pub executable: Mapping,
}

impl Twins {
    /// Only the pages that are written take memory.
    pub(crate) fn new(length: usize) -> io::Result<Self> {
        // perf looks up only anonymous code in its map, but emulators cannot map that twice.
        let twins =
            Self::anonymous(length).or_else(|error| Self::in_file(length).or(Err(error)))?;
        twins.executable.protect(0..length, Access::ReadExecute)?;
        Ok(twins)
    }

    fn anonymous(length: usize) -> io::Result<Self> {
        let writable = share(length, libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1)?;
        // SAFETY: with an old size of zero, this maps the pages again and changes no mapping.
        let executable = unsafe {
            adopt(libc::mremap(writable.start().cast(), 0, length, libc::MREMAP_MAYMOVE), length)
        }?;
        Ok(Self { writable, executable })
    }

    fn in_file(length: usize) -> io::Result<Self> {
        let file = memory_file(c"sealift-code", length)?;
        let view = || share(length, 0, file.as_raw_fd());
        Ok(Self { writable: view()?, executable: view()? })
    }
}

fn share(length: usize, flags: c_int, file: c_int) -> io::Result<Mapping> {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, flags | libc::MAP_SHARED);
    // SAFETY: without `MAP_FIXED`, the mapping is new.
    unsafe { adopt(libc::mmap(ptr::null_mut(), length, access, flags, file, 0), length) }
}

/// A forked child does not get the mapping, since it would write its code over its parent's.
///
/// # Safety
///
/// `start` must be the result of a system call that has just mapped `length` bytes, or failed to.
unsafe fn adopt(start: *mut c_void, length: usize) -> io::Result<Mapping> {
    if start == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    let mapping = Mapping { start: start.cast(), length };
    // SAFETY: the pages belong to the mapping, and their contents stay the same.
    match unsafe { libc::madvise(start, length, libc::MADV_DONTFORK) } {
        0 => Ok(mapping),
        _ => Err(io::Error::last_os_error()),
    }
}
