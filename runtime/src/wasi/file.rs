//! The content of open files. Data moves directly between the guest's memory and the kernel.

use std::io::{IoSlice, IoSliceMut};
use std::num::NonZeroU64;
use std::os::fd::BorrowedFd;

use rustix::fs::{self, Advice, FallocateFlags, SeekFrom};
use rustix::io;

use super::Wasi;
use super::descriptor::Position;
use super::errno::{Errno, Result};
use super::memory::{Memory, Out};
use super::rights::Rights;

/// The vectored system calls take longer, so a single buffer goes without.
fn read(file: BorrowedFd, buffers: &mut [IoSliceMut], offset: Option<u64>) -> Result<usize> {
    Ok(match (buffers, offset) {
        ([buffer], None) => io::read(file, &mut **buffer),
        ([buffer], Some(offset)) => io::pread(file, &mut **buffer, offset),
        (buffers, None) => io::readv(file, buffers),
        (buffers, Some(offset)) => io::preadv(file, buffers, offset),
    }?)
}

fn write(file: BorrowedFd, buffers: &[IoSlice], offset: Option<u64>) -> Result<usize> {
    Ok(match (buffers, offset) {
        ([buffer], None) => io::write(file, buffer),
        ([buffer], Some(offset)) => io::pwrite(file, buffer, offset),
        (buffers, None) => io::writev(file, buffers),
        (buffers, Some(offset)) => io::pwritev(file, buffers, offset),
    }?)
}

pub fn fd_read(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    list: u32,
    count: u32,
    out: Out<u32>,
) -> Result {
    let (source, needed) = (wasi.descriptors.get_mut(fd)?, Rights::READ);
    let bytes = match source.buffer(needed)? {
        Some(_) => wasi.buffers.read(&mut memory.scatter(list, count)?)?,
        None => read(source.file(needed)?, &mut memory.scatter(list, count)?, source.offset())?,
    };
    source.advance(bytes);
    memory.put(out, bytes as u32);
    Ok(())
}

pub fn fd_pread(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    list: u32,
    count: u32,
    offset: u64,
    out: Out<u32>,
) -> Result {
    let file = wasi.file(fd, Rights::READ | Rights::SEEK)?;
    let bytes = read(file, &mut memory.scatter(list, count)?, Some(offset))?;
    memory.put(out, bytes as u32);
    Ok(())
}

pub fn fd_write(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    list: u32,
    count: u32,
    out: Out<u32>,
) -> Result {
    let (sink, needed) = (wasi.descriptors.get_mut(fd)?, Rights::WRITE);
    let bytes = match sink.buffer(needed)? {
        Some(stream) => wasi.buffers.write(stream, &memory.gather(list, count)?)?,
        None => write(sink.file(needed)?, &memory.gather(list, count)?, sink.offset())?,
    };
    sink.advance(bytes);
    memory.put(out, bytes as u32);
    Ok(())
}

pub fn fd_pwrite(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    list: u32,
    count: u32,
    offset: u64,
    out: Out<u32>,
) -> Result {
    let file = wasi.file(fd, Rights::WRITE | Rights::SEEK)?;
    let bytes = write(file, &memory.gather(list, count)?, Some(offset))?;
    memory.put(out, bytes as u32);
    Ok(())
}

pub fn fd_seek(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    offset: u64,
    whence: u32,
    out: Out<u64>,
) -> Result {
    let target = match whence {
        0 => SeekFrom::Start(offset),
        1 if offset == 0 => return fd_tell(wasi, memory, fd, out),
        1 => SeekFrom::Current(offset as i64),
        2 => SeekFrom::End(offset as i64),
        _ => return Err(Errno::INVAL),
    };
    let descriptor = wasi.descriptors.get_mut(fd)?;
    let file = descriptor.file(Rights::SEEK)?;
    // The kernel's offsets are signed, so one past their range wraps to a negative one.
    let checked = |offset: u64| (offset as i64 >= 0).then_some(offset).ok_or(Errno::INVAL);
    let offset = match (target, descriptor.offset()) {
        (SeekFrom::Start(_), Some(_)) => checked(offset)?,
        (SeekFrom::Current(_), Some(present)) => checked(present.wrapping_add(offset))?,
        _ => fs::seek(file, target)?,
    };
    if descriptor.position != Position::Kernel {
        descriptor.position = Position::At(offset);
    }
    memory.put(out, offset);
    Ok(())
}

pub fn fd_tell(wasi: &mut Wasi, memory: &mut Memory, fd: u32, out: Out<u64>) -> Result {
    let descriptor = wasi.descriptors.get(fd)?;
    // The right to seek implies the right to tell.
    let file = descriptor.file(Rights::SEEK).or_else(|_| descriptor.file(Rights::TELL))?;
    memory.put(out, descriptor.offset().map_or_else(|| fs::tell(file), Ok)?);
    Ok(())
}

pub fn fd_sync(wasi: &mut Wasi, _: &mut Memory, fd: u32) -> Result {
    Ok(fs::fsync(wasi.file(fd, Rights::SYNC)?)?)
}

pub fn fd_datasync(wasi: &mut Wasi, _: &mut Memory, fd: u32) -> Result {
    Ok(fs::fdatasync(wasi.file(fd, Rights::DATASYNC)?)?)
}

pub fn fd_advise(
    wasi: &mut Wasi,
    _: &mut Memory,
    fd: u32,
    offset: u64,
    length: u64,
    advice: u32,
) -> Result {
    use Advice::{DontNeed, NoReuse, Normal, Random, Sequential, WillNeed};
    let known = [Normal, Sequential, Random, WillNeed, DontNeed, NoReuse];
    let advice = *known.get(advice as usize).ok_or(Errno::INVAL)?;
    Ok(fs::fadvise(wasi.file(fd, Rights::ADVISE)?, offset, NonZeroU64::new(length), advice)?)
}

pub fn fd_allocate(wasi: &mut Wasi, _: &mut Memory, fd: u32, offset: u64, length: u64) -> Result {
    Ok(fs::fallocate(wasi.file(fd, Rights::ALLOCATE)?, FallocateFlags::empty(), offset, length)?)
}

pub fn fd_filestat_set_size(wasi: &mut Wasi, _: &mut Memory, fd: u32, size: u64) -> Result {
    Ok(fs::ftruncate(wasi.file(fd, Rights::SET_SIZE)?, size)?)
}
