//! The guest's open files, and the checks that every use of one passes.

use std::collections::BinaryHeap;
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use rustix::stdio;

use super::buffer::{self, Stream};
use super::confine::{self, Beneath};
use super::errno::{Errno, Result};
use super::memory::{Memory, Out};
use super::readdir::Listing;
use super::rights::Rights;
use super::{ConfigError, Preopen, Wasi};

#[derive(Debug)]
enum Handle {
    /// A standard stream, which stays open for the host when the guest closes it.
    Inherited(BorrowedFd<'static>),
    /// A standard stream that is kept in memory.
    Buffer(Stream),
    /// Anything else but a directory.
    File(OwnedFd),
    Directory(File),
}

/// An open file, directory or stream.
#[derive(Debug)]
pub struct Descriptor {
    handle: Handle,
    pub rights: Rights,
    /// The most rights that a descriptor opened through this one can have.
    pub inheriting: Rights,
    /// Kept apart from the rights because C libraries quietly drop the rights that a directory
    /// lacks: opening for writing would succeed, and only the writes would fail.
    read_only: bool,
    preopen_name: Option<Box<[u8]>>,
    /// A directory's entries, once the guest has begun to read them.
    pub listing: Option<Listing>,
}

impl Descriptor {
    fn new(handle: Handle, rights: Rights) -> Self {
        let inheriting = Rights::empty();
        Self { handle, rights, inheriting, read_only: false, preopen_name: None, listing: None }
    }

    pub fn preopen(preopen: &Preopen) -> std::result::Result<Self, ConfigError> {
        let directory = confine::open_root(preopen.host.as_ref())
            .map_err(|cause| ConfigError::Folder { path: preopen.host.clone(), cause })?;
        Ok(Self {
            inheriting: Rights::all(),
            read_only: preopen.read_only,
            preopen_name: Some(preopen.guest.as_bytes().into()),
            ..Self::new(Handle::Directory(directory.into()), Rights::DIRECTORY)
        })
    }

    pub fn connection(socket: OwnedFd) -> Self {
        Self::new(Handle::File(socket), Rights::INPUT | Rights::OUTPUT | Rights::SET_FLAGS)
    }

    /// The descriptor for a file that was opened through this directory.
    pub fn child_file(&self, file: OwnedFd, rights: Rights) -> Self {
        let child = Self::new(Handle::File(file), rights & self.inheriting);
        Self { read_only: self.read_only, ..child }
    }

    /// The descriptor for a directory that was opened through this one.
    pub fn child_directory(&self, directory: OwnedFd) -> Self {
        let rights = Rights::DIRECTORY & self.inheriting;
        let child = Self::new(Handle::Directory(directory.into()), rights);
        Self { read_only: self.read_only, inheriting: self.inheriting, ..child }
    }

    fn check(&self, held: Rights, needed: Rights) -> Result {
        let missing = needed - held;
        if missing.intersects(Rights::READ | Rights::WRITE) {
            Err(Errno::BADF)
        } else if !missing.is_empty() {
            Err(Errno::NOTCAPABLE)
        } else if self.read_only && needed.intersects(Rights::MODIFY) {
            Err(Errno::ROFS)
        } else {
            Ok(())
        }
    }

    /// Checks that a file opened through this directory may have the `needed` rights.
    pub fn check_inheriting(&self, needed: Rights) -> Result {
        self.check(self.inheriting, needed)
    }

    /// The host's descriptor, for an operation that takes the `needed` rights.
    pub fn file(&self, needed: Rights) -> Result<BorrowedFd<'_>> {
        self.check(self.rights, needed)?;
        Ok(match &self.handle {
            Handle::Inherited(stream) => *stream,
            Handle::Buffer(_) => return Err(buffer::refusal(needed)),
            Handle::File(file) => file.as_fd(),
            Handle::Directory(directory) => directory.as_fd(),
        })
    }

    /// The stream, if it is kept in memory, for an operation that takes the `needed` rights.
    pub fn buffer(&self, needed: Rights) -> Result<Option<Stream>> {
        let Handle::Buffer(stream) = self.handle else { return Ok(None) };
        self.check(self.rights, needed).map(|()| Some(stream))
    }

    /// The start of a path, for an operation that takes the `needed` rights.
    pub fn directory(&self, needed: Rights) -> Result<Beneath<'_>> {
        let Handle::Directory(directory) = &self.handle else { return Err(Errno::NOTDIR) };
        self.check(self.rights, needed)?;
        Ok(Beneath(directory))
    }
}

/// Descriptors by number. A new one takes the highest number that was freed. Programs made for
/// WASI count on that: some close their standard output, go on writing to it, and open other files.
#[derive(Debug)]
pub struct Descriptors {
    slots: Vec<Option<Descriptor>>,
    freed: BinaryHeap<u32>,
}

impl Descriptors {
    pub fn with_standard_streams() -> Self {
        let streams = [
            (stdio::stdin(), Rights::INPUT),
            (stdio::stdout(), Rights::OUTPUT),
            (stdio::stderr(), Rights::OUTPUT),
        ];
        let slots =
            streams.map(|(fd, rights)| Some(Descriptor::new(Handle::Inherited(fd), rights)));
        Self { slots: slots.into(), freed: BinaryHeap::new() }
    }

    /// Makes a standard stream's descriptor that of its buffer.
    pub fn redirect(&mut self, stream: Stream) {
        let rights = if stream == Stream::Input { Rights::INPUT } else { Rights::OUTPUT };
        self.freed.retain(|&fd| fd != stream as u32);
        self.slots[stream as usize] = Some(Descriptor::new(Handle::Buffer(stream), rights));
    }

    pub fn insert(&mut self, descriptor: Descriptor) -> u32 {
        let fd = self.freed.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        self.slots[fd as usize] = Some(descriptor);
        fd
    }

    fn remove(&mut self, fd: u32) -> Result<Descriptor> {
        let descriptor = self.slots.get_mut(fd as usize).and_then(Option::take);
        self.freed.extend(descriptor.is_some().then_some(fd));
        descriptor.ok_or(Errno::BADF)
    }

    pub fn get(&self, fd: u32) -> Result<&Descriptor> {
        self.slots.get(fd as usize).and_then(Option::as_ref).ok_or(Errno::BADF)
    }

    pub fn get_mut(&mut self, fd: u32) -> Result<&mut Descriptor> {
        self.slots.get_mut(fd as usize).and_then(Option::as_mut).ok_or(Errno::BADF)
    }
}

impl Wasi {
    pub(super) fn file(&self, fd: u32, needed: Rights) -> Result<BorrowedFd<'_>> {
        self.descriptors.get(fd)?.file(needed)
    }

    pub(super) fn buffer(&self, fd: u32, needed: Rights) -> Result<Option<Stream>> {
        self.descriptors.get(fd)?.buffer(needed)
    }

    pub(super) fn directory(&self, fd: u32, needed: Rights) -> Result<Beneath<'_>> {
        self.descriptors.get(fd)?.directory(needed)
    }

    fn preopen_name(&self, fd: u32) -> Result<&[u8]> {
        self.descriptors.get(fd)?.preopen_name.as_deref().ok_or(Errno::BADF)
    }
}

pub fn fd_close(wasi: &mut Wasi, _: &mut Memory, fd: u32) -> Result {
    wasi.descriptors.remove(fd).map(drop)
}

pub fn fd_renumber(wasi: &mut Wasi, _: &mut Memory, from: u32, to: u32) -> Result {
    wasi.descriptors.get(to)?;
    if from != to {
        *wasi.descriptors.get_mut(to)? = wasi.descriptors.remove(from)?;
    }
    Ok(())
}

pub fn fd_prestat_get(wasi: &mut Wasi, memory: &mut Memory, fd: u32, out: Out<u64>) -> Result {
    // The low half is the tag of a directory, which is zero.
    memory.put(out, (wasi.preopen_name(fd)?.len() as u64) << 32);
    Ok(())
}

pub fn fd_prestat_dir_name(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    buffer: u32,
    length: u32,
) -> Result {
    let name = wasi.preopen_name(fd)?;
    if name.len() > length as usize {
        return Err(Errno::NAMETOOLONG);
    }
    memory.fill(buffer, length, name).map(drop)
}

pub fn fd_fdstat_set_rights(
    wasi: &mut Wasi,
    _: &mut Memory,
    fd: u32,
    rights: Rights,
    inheriting: Rights,
) -> Result {
    let descriptor = wasi.descriptors.get_mut(fd)?;
    if !descriptor.rights.contains(rights) || !descriptor.inheriting.contains(inheriting) {
        return Err(Errno::NOTCAPABLE);
    }
    descriptor.rights = rights;
    descriptor.inheriting = inheriting;
    Ok(())
}
