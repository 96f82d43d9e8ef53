//! Memory for code that changes while it runs.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use rustix::fs::{MemfdFlags, ftruncate, memfd_create};

use super::Mapping;

/// The same pages at two addresses, so that neither is both writable and executable.
pub(crate) struct Twins {
    pub writable: Mapping,
    pub executable: Mapping,
}

impl Twins {
    /// Only the pages that are written take memory.
    pub(crate) fn new(length: usize) -> io::Result<Self> {
        let file = memfd_create("sealift-code", MemfdFlags::CLOEXEC)?;
        ftruncate(&file, length as u64)?;
        let writable = share(&file, length, libc::PROT_WRITE)?;
        Ok(Self { writable, executable: share(&file, length, libc::PROT_EXEC)? })
    }
}

fn share(file: &OwnedFd, length: usize, access: libc::c_int) -> io::Result<Mapping> {
    let mapping = Mapping::reserve(length)?;
    let (start, flags) = (mapping.start().cast(), libc::MAP_SHARED | libc::MAP_FIXED);
    // SAFETY: the range is reserved and unused. A forked child does not get it, since it would
    // write its own code over its parent's.
    let is_shared = unsafe {
        libc::mmap(start, length, libc::PROT_READ | access, flags, file.as_raw_fd(), 0) == start
            && libc::madvise(start, length, libc::MADV_DONTFORK) == 0
    };
    if is_shared { Ok(mapping) } else { Err(io::Error::last_os_error()) }
}
