//! The numbers by which the guest knows its descriptors.

use std::collections::BinaryHeap;
use std::os::fd::BorrowedFd;

use rustix::stdio;

use super::Wasi;
use super::buffer::Stream;
use super::confine::Beneath;
use super::descriptor::Descriptor;
use super::errno::{Errno, Result};
use super::memory::{Memory, Out};
use super::rights::Rights;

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
        let slots = streams.map(|(fd, rights)| Some(Descriptor::inherited(fd, rights)));
        Self { slots: slots.into(), freed: BinaryHeap::new() }
    }

    /// Makes a standard stream's descriptor that of its buffer.
    pub fn redirect(&mut self, stream: Stream) {
        self.freed.retain(|&fd| fd != stream as u32);
        self.slots[stream as usize] = Some(Descriptor::buffered(stream));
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

pub fn fd_prestat_get(wasi: &mut Wasi, memory: &mut Memory, fd: u32, out: Out<[u32; 2]>) -> Result {
    const DIRECTORY: u32 = 0;
    memory.put(out, [DIRECTORY, wasi.preopen_name(fd)?.len() as u32]);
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
