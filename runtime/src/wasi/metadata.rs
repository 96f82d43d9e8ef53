//! Types, flags, sizes and times of files.

use std::os::fd::BorrowedFd;

use rustix::fs::{self, AtFlags, FileType, OFlags, Stat, Timespec, Timestamps};

use super::Wasi;
use super::clock::{nanoseconds, timespec};
use super::descriptor::Status;
use super::errno::{Errno, Result};
use super::memory::{Memory, Out};
use super::path::follows_links;
use super::rights::Rights;

/// rustix's `DSYNC` is the slower `O_SYNC`.
const DATA_SYNC: OFlags = OFlags::from_bits_retain(libc::O_DSYNC as u32);

/// The host's flag for each bit of WASI's `fdflags`.
const DESCRIPTOR_FLAGS: [OFlags; 5] =
    [OFlags::APPEND, DATA_SYNC, OFlags::NONBLOCK, OFlags::RSYNC, OFlags::SYNC];

/// Translates a set of flags, given the host's flag for each bit.
pub fn host_flags(bits: u32, table: &[OFlags]) -> Result<OFlags> {
    if bits >> table.len() != 0 {
        return Err(Errno::INVAL);
    }
    Ok((0..table.len()).filter(|bit| bits >> bit & 1 != 0).map(|bit| table[bit]).collect())
}

/// Translates WASI's `fdflags`.
pub fn descriptor_flags(bits: u32) -> Result<OFlags> {
    host_flags(bits, &DESCRIPTOR_FLAGS)
}

/// WASI's number for a type of file. It has none for pipes.
pub fn file_type(host: FileType) -> u64 {
    match host {
        FileType::Fifo | FileType::Unknown => 0,
        FileType::BlockDevice => 1,
        FileType::CharacterDevice => 2,
        FileType::Directory => 3,
        FileType::RegularFile => 4,
        FileType::Socket => 6,
        FileType::Symlink => 7,
    }
}

pub fn type_of(file: BorrowedFd) -> Result<FileType> {
    Ok(FileType::from_raw_mode(fs::fstat(file)?.st_mode))
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between architectures")]
fn filestat(stat: Stat) -> [u64; 8] {
    let time = |tv_sec, tv_nsec| nanoseconds(Timespec { tv_sec, tv_nsec });
    [
        stat.st_dev as u64,
        stat.st_ino as u64,
        file_type(FileType::from_raw_mode(stat.st_mode)),
        stat.st_nlink as u64,
        stat.st_size as u64,
        time(stat.st_atime as i64, stat.st_atime_nsec as i64),
        time(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
        time(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
    ]
}

/// Each time has two bits of `flags`: one to set it as given, one to set it to the present.
fn timestamps(accessed: u64, modified: u64, flags: u32) -> Result<Timestamps> {
    let choose = |time, bits| match bits {
        0 => Ok(Timespec { tv_sec: 0, tv_nsec: fs::UTIME_OMIT }),
        1 => Ok(timespec(time)),
        2 => Ok(Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW }),
        _ => Err(Errno::INVAL),
    };
    let last_access = choose(accessed, flags & 3)?;
    Ok(Timestamps { last_access, last_modification: choose(modified, flags >> 2)? })
}

pub fn fd_fdstat_get(wasi: &mut Wasi, memory: &mut Memory, fd: u32, out: Out<[u64; 3]>) -> Result {
    let descriptor = wasi.descriptors.get_mut(fd)?;
    let Status { ty, flags: host, is_terminal } = descriptor.status()?;
    let flags: u64 =
        (0..).zip(DESCRIPTOR_FLAGS).map(|(bit, flag)| u64::from(host.contains(flag)) << bit).sum();
    let mut rights = descriptor.rights;
    // This is how a guest's `isatty` tells a terminal from other character devices.
    if is_terminal {
        rights -= Rights::SEEK | Rights::TELL;
    }
    let type_and_flags = file_type(ty) | flags << 16;
    memory.put(out, [type_and_flags, rights.bits(), descriptor.inheriting.bits()]);
    Ok(())
}

pub fn fd_fdstat_set_flags(wasi: &mut Wasi, _: &mut Memory, fd: u32, flags: u32) -> Result {
    wasi.descriptors.get_mut(fd)?.set_flags(descriptor_flags(flags)?)
}

pub fn fd_filestat_get(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    out: Out<[u64; 8]>,
) -> Result {
    let stat = match wasi.buffer(fd, Rights::STAT)? {
        Some(_) => [0, 0, file_type(FileType::Fifo), 1, 0, 0, 0, 0],
        None => filestat(fs::fstat(wasi.file(fd, Rights::STAT)?)?),
    };
    memory.put(out, stat);
    Ok(())
}

pub fn fd_filestat_set_times(
    wasi: &mut Wasi,
    _: &mut Memory,
    fd: u32,
    accessed: u64,
    modified: u64,
    flags: u32,
) -> Result {
    Ok(fs::futimens(wasi.file(fd, Rights::SET_TIMES)?, &timestamps(accessed, modified, flags)?)?)
}

pub fn path_filestat_get(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    lookup: u32,
    path: u32,
    length: u32,
    out: Out<[u64; 8]>,
) -> Result {
    let directory = wasi.directory(fd, Rights::PATH_STAT)?;
    let stat = directory.stat(memory.path(path, length)?, follows_links(lookup)?)?;
    memory.put(out, filestat(stat));
    Ok(())
}

pub fn path_filestat_set_times(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    lookup: u32,
    path: u32,
    length: u32,
    accessed: u64,
    modified: u64,
    flags: u32,
) -> Result {
    let directory = wasi.directory(fd, Rights::PATH_SET_TIMES)?;
    let times = timestamps(accessed, modified, flags)?;
    let file = directory.open(memory.path(path, length)?, follows_links(lookup)?, OFlags::PATH)?;
    Ok(fs::utimensat(file, c"", &times, AtFlags::EMPTY_PATH | AtFlags::SYMLINK_NOFOLLOW)?)
}
