//! Serving a run of small reads of standard input without a system call for each.
//!
//! What the guest does not ask for belongs to the stream's next reader. So the bytes ahead are only
//! copied, and those that the guest took are consumed afterwards: before the next copy, before any
//! other call of WASI, and on drop.

use std::io::{self, IoSliceMut, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, BorrowedFd};

use rustix::fs::{self, FileType, SeekFrom};

use crate::sys;

/// A longer read does enough work for its system call.
const SMALL_READ: usize = 512;

/// Looking ahead takes up to four system calls, which this many reads in a row are likely to repay.
const STREAK: u32 = 16;

/// Copying this much takes about as long as a system call.
const WINDOW: usize = 8 << 10;

/// A way to see a stream's next bytes and leave them in it.
#[derive(Debug)]
enum Peephole {
    File,
    /// The stream is a pipe, and its bytes pass through this one.
    Pipe(PipeReader, PipeWriter),
    /// The stream is anything else, such as a terminal or a socket.
    Closed,
}

impl Peephole {
    fn open(stream: BorrowedFd<'_>) -> io::Result<Self> {
        let status = fs::fstat(stream)?;
        Ok(match FileType::from_raw_mode(status.st_mode) {
            // The kernel's own files have no size, and reading some of them has effects.
            FileType::RegularFile if status.st_size > 0 => Self::File,
            FileType::Fifo => io::pipe().map(|(reader, writer)| Self::Pipe(reader, writer))?,
            _ => Self::Closed,
        })
    }

    /// Copies bytes that are there already, and gives their number.
    fn peek(&mut self, stream: BorrowedFd<'_>, out: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::File => Ok(rustix::io::pread(stream, out, fs::tell(stream)?)?),
            Self::Pipe(reader, writer) => {
                let count = sys::copy_between_pipes(stream, writer.as_fd(), out.len())?;
                reader.read_exact(&mut out[..count]).map(|()| count)
            }
            Self::Closed => Ok(0),
        }
    }

    /// Removes as many bytes as `scratch` holds. It does not wait for any that another reader took.
    fn consume(&mut self, stream: BorrowedFd<'_>, scratch: &mut [u8]) -> io::Result<()> {
        if let Self::Pipe(reader, writer) = self {
            let count = sys::move_between_pipes(stream, writer.as_fd(), scratch.len())?;
            return reader.read_exact(&mut scratch[..count]);
        }
        Ok(fs::seek(stream, SeekFrom::Current(scratch.len() as i64)).map(drop)?)
    }
}

/// The next bytes of a stream, of which the guest has taken some.
#[derive(Debug)]
pub struct Lookahead {
    stream: BorrowedFd<'static>,
    /// Opened by the first streak.
    peephole: Option<Peephole>,
    window: Vec<u8>,
    /// How much of the window the stream has filled.
    seen: usize,
    taken: usize,
    streak: u32,
}

impl Lookahead {
    pub fn new(stream: BorrowedFd<'static>) -> Self {
        Self { stream, peephole: None, window: Vec::new(), seen: 0, taken: 0, streak: 0 }
    }

    /// Fills all of `buffers`, or else leaves the read to the kernel, which is then up to date.
    pub fn read(&mut self, buffers: &mut [IoSliceMut<'_>]) -> Option<usize> {
        let wanted = buffers.iter().map(|buffer| buffer.len()).sum();
        if !(1..=SMALL_READ).contains(&wanted) {
            self.settle();
            return None;
        }
        if self.streak < STREAK {
            self.streak += 1;
            return None;
        }
        if self.taken + wanted > self.seen {
            self.refill();
            if wanted > self.seen {
                self.settle();
                return None;
            }
        }
        for buffer in buffers {
            let start = self.taken;
            self.taken += buffer.len();
            buffer.copy_from_slice(&self.window[start..self.taken]);
        }
        Some(wanted)
    }

    /// Ends a streak, and leaves the stream as if the kernel had served each read.
    #[inline]
    pub fn settle(&mut self) {
        self.streak = 0;
        if self.seen > 0 {
            self.consume();
        }
    }

    fn refill(&mut self) {
        self.consume();
        self.window.resize(WINDOW, 0);
        let open = || Peephole::open(self.stream).unwrap_or(Peephole::Closed);
        // The read that follows a failure waits for input, or reports what is wrong.
        self.seen =
            self.peephole.get_or_insert_with(open).peek(self.stream, &mut self.window).unwrap_or(0);
    }

    fn consume(&mut self) {
        if let Some(peephole) = self.peephole.as_mut().filter(|_| self.taken > 0)
            && peephole.consume(self.stream, &mut self.window[..self.taken]).is_err()
        {
            // Another process has been reading too.
            *peephole = Peephole::Closed;
        }
        (self.seen, self.taken) = (0, 0);
    }
}

impl Drop for Lookahead {
    fn drop(&mut self) {
        self.settle();
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::io::{Seek, Write};
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    use super::*;

    fn input() -> Vec<u8> {
        (0..3 * WINDOW).map(|index| (index % 251) as u8).collect()
    }

    fn file() -> OwnedFd {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&input()).unwrap();
        file.rewind().unwrap();
        file.into()
    }

    fn filled((reader, mut writer): (impl Into<OwnedFd>, impl Write)) -> OwnedFd {
        writer.write_all(&input()).unwrap();
        reader.into()
    }

    struct Guest {
        stream: &'static File,
        lookahead: Lookahead,
        received: Vec<u8>,
        /// The reads that needed no system call of their own.
        served: usize,
    }

    impl Guest {
        fn new(stream: OwnedFd) -> Self {
            let stream: &File = Box::leak(Box::new(stream.into()));
            let lookahead = Lookahead::new(stream.as_fd());
            Self { stream, lookahead, received: Vec::new(), served: 0 }
        }

        fn read(&mut self, times: usize, size: usize) {
            for _ in 0..times {
                let mut bytes = vec![0; size];
                let (first, second) = bytes.split_at_mut(size / 2);
                let buffers = &mut [first, second].map(IoSliceMut::new);
                let served = self.lookahead.read(buffers).inspect(|_| self.served += 1);
                let count = served.unwrap_or_else(|| self.stream.read_vectored(buffers).unwrap());
                self.received.extend(&bytes[..count]);
            }
        }

        /// What the guest got, and then what the next reader does.
        fn finish(mut self) -> Vec<u8> {
            drop(self.lookahead);
            self.stream.read_to_end(&mut self.received).unwrap();
            self.received
        }
    }

    #[test]
    fn each_byte_goes_once_to_the_guest_or_to_the_next_reader() {
        for last_streak in [0, 17, 1000, 5000] {
            for stream in [file(), filled(io::pipe().unwrap())] {
                let mut guest = Guest::new(stream);
                guest.read(1000, 13);
                assert_eq!(guest.served, 1000 - STREAK as usize);
                guest.read(1, SMALL_READ + 1);
                guest.read(40, 1);
                guest.lookahead.settle();
                guest.read(last_streak, 7);
                assert!(guest.finish() == input());
            }
        }
    }

    #[test]
    fn a_socket_is_left_to_the_kernel() {
        let mut guest = Guest::new(filled(UnixStream::pair().unwrap()));
        guest.read(100, 3);
        assert_eq!(guest.served, 0);
        assert!(guest.finish() == input());
    }

    #[test]
    fn does_not_wait_for_bytes_that_another_reader_took() {
        let (reader, mut writer) = io::pipe().unwrap();
        writer.write_all(&[1; 100]).unwrap();
        let mut guest = Guest::new(reader.into());
        guest.read(20, 1);
        assert_eq!(guest.stream.read(&mut [0; 100]).unwrap(), 100 - STREAK as usize);
        guest.lookahead.settle();
        writer.write_all(&[2; 100]).unwrap();
        guest.read(100, 1);
        assert_eq!(guest.received[20..], [2; 100]);
    }
}
