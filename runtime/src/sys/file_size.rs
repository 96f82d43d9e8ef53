//! The limit on the size of files, `ulimit -f`, past which the kernel sends a fatal signal.

use std::ffi::CStr;
use std::fs::File;
use std::io;

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::Errno;

/// Makes a write past `ulimit -f` fail with an error instead of ending the process. That holds for
/// the whole process, so it is for a program's `main` to call.
pub fn ignore_file_size_signal() {
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// Makes a file of `length` zeros that lives in memory. The limit applies to those too.
pub(super) fn memory_file(name: &CStr, length: usize) -> io::Result<File> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call only writes to `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    if length as u64 > limit.rlim_cur {
        return Err(Errno::FBIG.into());
    }
    let file = File::from(memfd_create(name, MemfdFlags::CLOEXEC)?);
    file.set_len(length as u64)?;
    Ok(file)
}
