//! Standard streams that are kept in memory. To the guest they are pipes that never block.

use std::io::{Cursor, IoSlice, IoSliceMut, Read};
use std::mem;

use super::Wasi;
use super::errno::{Errno, Result};
use super::rights::Rights;

/// A standard stream, by the number of its first descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Input,
    Output,
    Error,
}

/// The contents of the streams, which outlast their descriptors.
#[derive(Debug, Default)]
pub struct Buffers {
    input: Cursor<Vec<u8>>,
    output: Capture,
    error: Capture,
}

#[derive(Debug, Default)]
struct Capture {
    bytes: Vec<u8>,
    limit: usize,
}

impl Wasi {
    /// Makes the guest's standard input `bytes`, in place of the process's.
    pub fn with_stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.buffers.input = Cursor::new(bytes.into());
        self.descriptors.redirect(Stream::Input);
        self
    }

    /// Keeps the guest's standard output for [`Self::stdout`], instead of writing it to the
    /// process's. Once `limit` bytes are kept, writes fail as on a full disk.
    pub fn capture_stdout(mut self, limit: usize) -> Self {
        self.buffers.output.limit = limit;
        self.descriptors.redirect(Stream::Output);
        self
    }

    /// Like [`Self::capture_stdout`], for standard error.
    pub fn capture_stderr(mut self, limit: usize) -> Self {
        self.buffers.error.limit = limit;
        self.descriptors.redirect(Stream::Error);
        self
    }

    /// What has been captured of standard output.
    pub fn stdout(&self) -> &[u8] {
        &self.buffers.output.bytes
    }

    /// What has been captured of standard error.
    pub fn stderr(&self) -> &[u8] {
        &self.buffers.error.bytes
    }

    /// Removes what has been captured of standard output, which makes room for more.
    pub fn take_stdout(&mut self) -> Vec<u8> {
        mem::take(&mut self.buffers.output.bytes)
    }

    /// Removes what has been captured of standard error, which makes room for more.
    pub fn take_stderr(&mut self) -> Vec<u8> {
        mem::take(&mut self.buffers.error.bytes)
    }
}

impl Buffers {
    pub fn read(&mut self, buffers: &mut [IoSliceMut<'_>]) -> Result<usize> {
        Ok(self.input.read_vectored(buffers)?)
    }

    /// The bytes of input that are left.
    pub fn unread(&self) -> u64 {
        self.input.get_ref().len() as u64 - self.input.position()
    }

    /// Appends as much as fits.
    pub fn write(&mut self, stream: Stream, buffers: &[IoSlice<'_>]) -> Result<usize> {
        let Capture { bytes, limit } =
            if stream == Stream::Error { &mut self.error } else { &mut self.output };
        let offered: usize = buffers.iter().map(|buffer| buffer.len()).sum();
        // The guest learns the count as 32 bits.
        let count = offered.min(limit.saturating_sub(bytes.len())).min(u32::MAX as usize);
        if count == 0 && offered != 0 || bytes.try_reserve(count).is_err() {
            return Err(Errno::NOSPC);
        }
        let end = bytes.len() + count;
        for buffer in buffers {
            bytes.extend_from_slice(&buffer[..buffer.len().min(end - bytes.len())]);
        }
        Ok(count)
    }
}

/// How a pipe refuses an operation that takes the `needed` rights and is no plain transfer.
pub fn refusal(needed: Rights) -> Errno {
    if needed.intersects(Rights::SEEK | Rights::TELL | Rights::ADVISE) {
        Errno::SPIPE
    } else if needed.intersects(Rights::SYNC | Rights::DATASYNC) {
        Errno::INVAL
    } else {
        Errno::NOTSOCK
    }
}
