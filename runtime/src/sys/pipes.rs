//! Passing bytes from one pipe to another within the kernel.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::ptr;

use libc::SPLICE_F_NONBLOCK;

/// Copies up to `most` of the bytes that wait in a pipe, and leaves them there. It never blocks.
pub(crate) fn copy_between_pipes(
    from: BorrowedFd<'_>,
    to: BorrowedFd<'_>,
    most: usize,
) -> io::Result<usize> {
    // SAFETY: the call touches no memory of the process.
    count(unsafe { libc::tee(from.as_raw_fd(), to.as_raw_fd(), most, SPLICE_F_NONBLOCK) })
}

/// Moves up to `most` of the bytes that wait in a pipe. It never blocks.
pub(crate) fn move_between_pipes(
    from: BorrowedFd<'_>,
    to: BorrowedFd<'_>,
    most: usize,
) -> io::Result<usize> {
    let (from, to, no_offset) = (from.as_raw_fd(), to.as_raw_fd(), ptr::null_mut());
    // SAFETY: without offsets, the call touches no memory of the process.
    count(unsafe { libc::splice(from, no_offset, to, no_offset, most, SPLICE_F_NONBLOCK) })
}

fn count(outcome: isize) -> io::Result<usize> {
    super::check(outcome >= 0).map(|()| outcome as usize)
}
