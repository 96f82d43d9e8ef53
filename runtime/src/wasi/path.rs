//! Opening, creating, linking and removing files by name.

use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;

use rustix::fs::{FileType, OFlags};

use super::Wasi;
use super::descriptor::Position;
use super::errno::{Errno, Result};
use super::memory::{Memory, Out};
use super::metadata::{descriptor_flags, host_flags, type_of};
use super::rights::Rights;

/// The host's flag for each bit of WASI's `oflags`.
const OPEN_FLAGS: [OFlags; 4] = [OFlags::CREATE, OFlags::DIRECTORY, OFlags::EXCL, OFlags::TRUNC];

/// Whether WASI's `lookupflags` ask to follow a symbolic link at the end of a path.
pub fn follows_links(lookup: u32) -> Result<bool> {
    lookup.try_into().map_err(|_| Errno::INVAL)
}

/// Of the requested rights only reading and writing count, and choose the access mode. Guests
/// commonly ask for fewer rights than they go on to use, so they get all that `fd` can pass on.
pub fn path_open(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    lookup: u32,
    path: u32,
    length: u32,
    open_flags: u32,
    requested: Rights,
    _inheriting: Rights,
    flags: u32,
    out: Out<u32>,
) -> Result {
    let (access, mode) = match (requested.contains(Rights::READ), requested.contains(Rights::WRITE))
    {
        (_, false) => (Rights::READ, OFlags::RDONLY),
        (false, true) => (Rights::WRITE, OFlags::WRONLY),
        (true, true) => (Rights::READ | Rights::WRITE, OFlags::RDWR),
    };
    let flags = host_flags(open_flags, &OPEN_FLAGS)? | descriptor_flags(flags)? | mode;
    let mut needed = Rights::OPEN;
    needed.set(Rights::CREATE_FILE, flags.contains(OFlags::CREATE));
    needed.set(Rights::PATH_SET_SIZE, flags.contains(OFlags::TRUNC));

    let parent = wasi.descriptors.get(fd)?;
    let directory = parent.directory(needed)?;
    parent.check_inheriting(access & requested)?;
    let path = memory.path(path, length)?;
    let file = directory.open(path, follows_links(lookup)?, flags | OFlags::NOCTTY)?;
    // A directory cannot be opened for writing.
    let is_directory = flags.contains(OFlags::DIRECTORY)
        || mode == OFlags::RDONLY && type_of(file.as_fd())? == FileType::Directory;
    let descriptor = if is_directory {
        parent.child_directory(file)
    } else {
        let appends = flags.contains(OFlags::APPEND);
        let position = if appends { Position::Kernel } else { Position::Private };
        parent.child_file(file, (Rights::FILE - Rights::READ - Rights::WRITE) | access, position)
    };
    memory.put(out, wasi.descriptors.insert(descriptor));
    Ok(())
}

pub fn path_create_directory(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    path: u32,
    length: u32,
) -> Result {
    wasi.directory(fd, Rights::CREATE_DIRECTORY)?.create_directory(memory.path(path, length)?)
}

pub fn path_remove_directory(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    path: u32,
    length: u32,
) -> Result {
    wasi.directory(fd, Rights::REMOVE_DIRECTORY)?.remove_directory(memory.path(path, length)?)
}

pub fn path_unlink_file(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    path: u32,
    length: u32,
) -> Result {
    wasi.directory(fd, Rights::UNLINK_FILE)?.remove_file(memory.path(path, length)?)
}

pub fn path_rename(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    path: u32,
    length: u32,
    new_fd: u32,
    new_path: u32,
    new_length: u32,
) -> Result {
    let source = wasi.directory(fd, Rights::RENAME_SOURCE)?;
    let target = wasi.directory(new_fd, Rights::RENAME_TARGET)?;
    source.rename(memory.path(path, length)?, target, memory.path(new_path, new_length)?)
}

pub fn path_link(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    lookup: u32,
    path: u32,
    length: u32,
    new_fd: u32,
    new_path: u32,
    new_length: u32,
) -> Result {
    let source = wasi.directory(fd, Rights::LINK_SOURCE)?;
    let target = wasi.directory(new_fd, Rights::LINK_TARGET)?;
    // The kernel would follow the link wherever it leads.
    if follows_links(lookup)? {
        return Err(Errno::INVAL);
    }
    source.hard_link(memory.path(path, length)?, target, memory.path(new_path, new_length)?)
}

pub fn path_symlink(
    wasi: &mut Wasi,
    memory: &mut Memory,
    target: u32,
    target_length: u32,
    fd: u32,
    path: u32,
    length: u32,
) -> Result {
    let directory = wasi.directory(fd, Rights::SYMLINK)?;
    directory.symlink(memory.path(target, target_length)?, memory.path(path, length)?)
}

pub fn path_readlink(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    path: u32,
    length: u32,
    buffer: u32,
    capacity: u32,
    out: Out<u32>,
) -> Result {
    let target = wasi.directory(fd, Rights::READLINK)?.read_link(memory.path(path, length)?)?;
    let used = memory.fill(buffer, capacity, target.as_os_str().as_bytes())?;
    memory.put(out, used);
    Ok(())
}
