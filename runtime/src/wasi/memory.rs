//! Checked access to the guest's memory.

use std::ffi::OsStr;
use std::io::{IoSlice, IoSliceMut};
use std::marker::PhantomData;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::errno::{Errno, Result};

/// The most buffers that the kernel takes in one call. Further ones make a short transfer.
const MAX_BUFFERS: usize = 1024;

/// The kernel's limit on paths, checked here so that longer ones are never copied.
const MAX_PATH: u32 = 4096;

/// A value with a fixed little-endian encoding. WASI aligns every record to eight bytes, so
/// records are arrays of words, with narrow fields shifted into place.
pub trait Plain: Sized {
    /// Fills `bytes`, which has the size of `Self`.
    fn encode(self, bytes: &mut [u8]);
}

macro_rules! plain_integers {
    ($($integer:ty),*) => {$(
        impl Plain for $integer {
            fn encode(self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_le_bytes());
            }
        }
    )*};
}
plain_integers!(u16, u32, u64);

impl<const N: usize> Plain for [u64; N] {
    fn encode(self, bytes: &mut [u8]) {
        bytes.copy_from_slice(self.map(u64::to_le_bytes).as_flattened());
    }
}

/// Room for a result. It is checked before the function runs, so that a bad pointer cannot lose
/// the outcome of something that has already happened.
pub struct Out<T> {
    range: Range<usize>,
    value: PhantomData<T>,
}

/// The guest's memory for the duration of one call.
pub struct Memory<'a>(pub &'a mut [u8]);

impl Memory<'_> {
    /// The place of `count` items of `size` bytes each.
    pub fn array(&self, address: u32, count: u32, size: usize) -> Result<Range<usize>> {
        let end = u64::from(address) + u64::from(count) * size as u64;
        if end > self.0.len() as u64 {
            return Err(Errno::FAULT);
        }
        Ok(address as usize..end as usize)
    }

    pub fn out<T: Plain>(&self, address: u32) -> Result<Out<T>> {
        Ok(Out { range: self.array(address, 1, size_of::<T>())?, value: PhantomData })
    }

    pub fn put<T: Plain>(&mut self, out: Out<T>, value: T) {
        value.encode(&mut self.0[out.range]);
    }

    pub fn bytes_mut(&mut self, address: u32, length: u32) -> Result<&mut [u8]> {
        let range = self.array(address, length, 1)?;
        Ok(&mut self.0[range])
    }

    /// Copies as much of `bytes` as fits into a buffer, and says how much that was.
    pub fn fill(&mut self, address: u32, length: u32, bytes: &[u8]) -> Result<u32> {
        let buffer = self.bytes_mut(address, length)?;
        let count = buffer.len().min(bytes.len());
        buffer[..count].copy_from_slice(&bytes[..count]);
        Ok(count as u32)
    }

    pub fn path(&self, address: u32, length: u32) -> Result<&Path> {
        let bytes = &self.0[self.array(address, length, 1)?];
        if length > MAX_PATH {
            return Err(Errno::NAMETOOLONG);
        }
        Ok(Path::new(OsStr::from_bytes(bytes)))
    }

    /// Reads `count` records of `N` words each.
    pub fn records<const N: usize>(
        &self,
        address: u32,
        count: u32,
    ) -> Result<impl Iterator<Item = [u64; N]>> {
        let (words, _) = self.0[self.array(address, count, size_of::<[u64; N]>())?].as_chunks();
        Ok(words.as_chunks().0.iter().map(|record| record.map(u64::from_le_bytes)))
    }

    /// The non-empty buffers that a list of `iovec`s names.
    fn buffers(&self, list: u32, count: u32) -> Result<impl Iterator<Item = Result<Range<usize>>>> {
        let iovecs = self.records(list, count)?.map(|[word]| (word as u32, (word >> 32) as u32));
        let filled = iovecs.filter(|&(_, length)| length != 0).take(MAX_BUFFERS);
        Ok(filled.map(|(address, length)| self.array(address, length, 1)))
    }

    /// The buffers of a write.
    pub fn gather(&self, list: u32, count: u32) -> Result<Vec<IoSlice<'_>>> {
        self.buffers(list, count)?.map(|range| Ok(IoSlice::new(&self.0[range?]))).collect()
    }

    /// The buffers of a read, up to the first that overlaps an earlier one.
    pub fn scatter(&mut self, list: u32, count: u32) -> Result<Vec<IoSliceMut<'_>>> {
        let ranges: Vec<_> = self.buffers(list, count)?.collect::<Result<_>>()?;
        let mut unclaimed = vec![(0, &mut *self.0)];
        let claim = |range: Range<usize>| {
            let index = unclaimed.iter().rposition(|(start, piece)| {
                *start <= range.start && range.end <= start + piece.len()
            })?;
            let (start, piece) = unclaimed.swap_remove(index);
            let (before, rest) = piece.split_at_mut(range.start - start);
            let (buffer, after) = rest.split_at_mut(range.len());
            unclaimed.extend([(start, before), (range.end, after)]);
            Some(IoSliceMut::new(buffer))
        };
        Ok(ranges.into_iter().map_while(claim).collect())
    }
}
