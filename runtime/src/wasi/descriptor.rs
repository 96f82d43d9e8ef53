//! An open file of the guest, and the checks that every use of it passes.

use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use rustix::fs::{self, FileType, OFlags, SeekFrom};
use rustix::termios::isatty;

use super::buffer::{self, Stream};
use super::confine::{self, Beneath};
use super::errno::{Errno, Result};
use super::metadata::type_of;
use super::readdir::Listing;
use super::rights::Rights;
use super::{ConfigError, Preopen};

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

/// Where the next read or write of a file starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Only the kernel knows: others share the position, or writes append.
    Kernel,
    /// The kernel's, but only this guest moves it. A first seek shows that the file has one.
    Private,
    /// Transfers name this offset, so a seek needs no system call.
    At(u64),
}

/// What only the guest's own calls change about an open file.
#[derive(Clone, Copy, Debug)]
pub struct Status {
    pub ty: FileType,
    /// For a standard stream, those that the guest first saw.
    pub flags: OFlags,
    pub is_terminal: bool,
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
    pub preopen_name: Option<Box<[u8]>>,
    pub position: Position,
    status: Option<Status>,
    /// A directory's entries, once the guest has begun to read them.
    pub listing: Option<Listing>,
}

impl Descriptor {
    fn new(handle: Handle, rights: Rights) -> Self {
        Self {
            handle,
            rights,
            inheriting: Rights::empty(),
            read_only: false,
            preopen_name: None,
            position: Position::Kernel,
            status: None,
            listing: None,
        }
    }

    pub fn inherited(stream: BorrowedFd<'static>, rights: Rights) -> Self {
        Self::new(Handle::Inherited(stream), rights)
    }

    pub fn buffered(stream: Stream) -> Self {
        let rights = if stream == Stream::Input { Rights::INPUT } else { Rights::OUTPUT };
        let status = Status { ty: FileType::Fifo, flags: OFlags::empty(), is_terminal: false };
        Self { status: Some(status), ..Self::new(Handle::Buffer(stream), rights) }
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
    pub fn child_file(&self, file: OwnedFd, rights: Rights, position: Position) -> Self {
        let child = Self::new(Handle::File(file), rights & self.inheriting);
        Self { read_only: self.read_only, position, ..child }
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

    pub fn status(&mut self) -> Result<Status> {
        if let Some(status) = self.status {
            return Ok(status);
        }
        let file = self.file(Rights::empty())?;
        let (ty, flags) = (type_of(file)?, fs::fcntl_getfl(file)?);
        let is_terminal = ty == FileType::CharacterDevice && isatty(file);
        Ok(*self.status.insert(Status { ty, flags, is_terminal }))
    }

    pub fn set_flags(&mut self, flags: OFlags) -> Result {
        let file = self.file(Rights::SET_FLAGS)?;
        // The kernel fixes these when it opens a file, and would ignore the change.
        if (fs::fcntl_getfl(file)? ^ flags).intersects(OFlags::SYNC) {
            return Err(Errno::NOTSUP);
        }
        self.publish_position()?;
        fs::fcntl_setfl(file, flags)?;
        self.status = None;
        if flags.contains(OFlags::APPEND) {
            self.position = Position::Kernel;
        }
        Ok(())
    }

    /// The position, if the kernel does not have it.
    pub fn offset(&self) -> Option<u64> {
        let Position::At(offset) = self.position else { return None };
        Some(offset)
    }

    /// Moves the position past what was just transferred.
    pub fn advance(&mut self, bytes: usize) {
        if let Position::At(offset) = &mut self.position {
            *offset += bytes as u64;
        }
    }

    /// Tells the kernel the position, for an operation that cannot name it.
    pub fn publish_position(&self) -> Result {
        if let Some(offset) = self.offset() {
            fs::seek(self.file(Rights::empty())?, SeekFrom::Start(offset))?;
        }
        Ok(())
    }
}
