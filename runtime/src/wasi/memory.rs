//! Checked access to the guest's memory.

use std::ffi::OsStr;
use std::io::{IoSlice, IoSliceMut};
use std::marker::PhantomData;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use smallvec::SmallVec;

use super::errno::{Errno, Result};

/// The most buffers that the kernel takes in one call. Further ones make a short transfer.
const MAX_BUFFERS: usize = 1024;

/// C libraries pass one or two buffers, so a list of them needs no allocation.
type Buffers<T> = SmallVec<[T; 2]>;

/// All that WASI's 32-bit pointers can reach of a 64-bit memory.
const ADDRESSABLE: usize = 1 << 32;

/// The kernel's limit on paths, checked here so that longer ones are never copied.
const MAX_PATH: u32 = 4096;

/// A value with a fixed little-endian encoding, at any alignment. Records are arrays of words, with
/// narrow fields shifted into place.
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

impl<T: Plain, const N: usize> Plain for [T; N] {
    fn encode(self, bytes: &mut [u8]) {
        let places = bytes.chunks_exact_mut(size_of::<T>());
        self.into_iter().zip(places).for_each(|(word, place)| word.encode(place));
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

impl<'a> Memory<'a> {
    pub fn new(bytes: &'a mut [u8]) -> Self {
        let length = bytes.len().min(ADDRESSABLE);
        Self(&mut bytes[..length])
    }

    /// The place of `count` items. Guests leave the address of an empty array undefined.
    pub fn array<T>(&self, address: u32, count: u32) -> Result<Range<usize>> {
        let range = address as usize..address as usize + count as usize * size_of::<T>();
        if count == 0 {
            Ok(0..0)
        } else if range.end > self.0.len() {
            Err(Errno::FAULT)
        } else {
            Ok(range)
        }
    }

    pub fn out<T: Plain>(&self, address: u32) -> Result<Out<T>> {
        Ok(Out { range: self.array::<T>(address, 1)?, value: PhantomData })
    }

    pub fn put<T: Plain>(&mut self, out: Out<T>, value: T) {
        value.encode(&mut self.0[out.range]);
    }

    pub fn bytes_mut(&mut self, address: u32, length: u32) -> Result<&mut [u8]> {
        let range = self.array::<u8>(address, length)?;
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
        let bytes = &self.0[self.array::<u8>(address, length)?];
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
        let (words, _) = self.0[self.array::<[u64; N]>(address, count)?].as_chunks();
        Ok(words.as_chunks().0.iter().map(|record| record.map(u64::from_le_bytes)))
    }

    /// The non-empty buffers that a list of `iovec`s names.
    fn buffers(&self, list: u32, count: u32) -> Result<impl Iterator<Item = Result<Range<usize>>>> {
        let (words, _) = self.0[self.array::<[u32; 2]>(list, count)?].as_chunks();
        let iovecs = words.as_chunks().0.iter().map(|iovec| iovec.map(u32::from_le_bytes));
        let filled = iovecs.filter(|&[_, length]| length != 0).take(MAX_BUFFERS);
        Ok(filled.map(|[address, length]| self.array::<u8>(address, length)))
    }

    /// The buffers of a write.
    pub fn gather(&self, list: u32, count: u32) -> Result<Buffers<IoSlice<'_>>> {
        let mut buffers = Buffers::new();
        for range in self.buffers(list, count)? {
            buffers.push(IoSlice::new(&self.0[range?]));
        }
        Ok(buffers)
    }

    /// The buffers of a read, up to the first that overlaps an earlier one.
    pub fn scatter(&mut self, list: u32, count: u32) -> Result<Buffers<IoSliceMut<'_>>> {
        let mut ranges = Buffers::new();
        for range in self.buffers(list, count)? {
            ranges.push(range?);
        }
        let mut buffers = Buffers::new();
        if let [range] = &ranges[..] {
            buffers.push(IoSliceMut::new(&mut self.0[range.clone()]));
            return Ok(buffers);
        }
        let mut unclaimed = SmallVec::<[_; 4]>::new();
        unclaimed.push((0, &mut *self.0));
        buffers.extend(ranges.into_iter().map_while(|range| {
            let index = unclaimed.iter().rposition(|(start, piece)| {
                *start <= range.start && range.end <= start + piece.len()
            })?;
            let (start, piece) = unclaimed.swap_remove(index);
            let (before, rest) = piece.split_at_mut(range.start - start);
            let (buffer, after) = rest.split_at_mut(range.len());
            unclaimed.extend([(start, before), (range.end, after)]);
            Some(IoSliceMut::new(buffer))
        }));
        Ok(buffers)
    }
}
