//! The content of open files. Data moves directly between the guest's memory and the kernel.

use std::num::NonZeroU64;

use rustix::fs::{self, Advice, FallocateFlags, SeekFrom};
use rustix::io;

use super::Wasi;
use super::errno::{Errno, Result};
use super::memory::{Memory, Out};
use super::rights::Rights;

pub fn fd_read(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    list: u32,
    count: u32,
    out: Out<u32>,
) -> Result {
    let read = match wasi.buffer(fd, Rights::READ)? {
        Some(_) => wasi.buffers.read(&mut memory.scatter(list, count)?)?,
        None => io::readv(wasi.file(fd, Rights::READ)?, &mut memory.scatter(list, count)?)?,
    };
    memory.put(out, read as u32);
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
    let read = io::preadv(file, &mut memory.scatter(list, count)?, offset)?;
    memory.put(out, read as u32);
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
    let written = match wasi.buffer(fd, Rights::WRITE)? {
        Some(stream) => wasi.buffers.write(stream, &memory.gather(list, count)?)?,
        None => io::writev(wasi.file(fd, Rights::WRITE)?, &memory.gather(list, count)?)?,
    };
    memory.put(out, written as u32);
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
    let written = io::pwritev(file, &memory.gather(list, count)?, offset)?;
    memory.put(out, written as u32);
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
    let position = match whence {
        0 => SeekFrom::Start(offset),
        1 if offset == 0 => return fd_tell(wasi, memory, fd, out),
        1 => SeekFrom::Current(offset as i64),
        2 => SeekFrom::End(offset as i64),
        _ => return Err(Errno::INVAL),
    };
    memory.put(out, fs::seek(wasi.file(fd, Rights::SEEK)?, position)?);
    Ok(())
}

pub fn fd_tell(wasi: &mut Wasi, memory: &mut Memory, fd: u32, out: Out<u64>) -> Result {
    // The right to seek implies the right to tell.
    let file = wasi.file(fd, Rights::SEEK).or_else(|_| wasi.file(fd, Rights::TELL))?;
    memory.put(out, fs::tell(file)?);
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
