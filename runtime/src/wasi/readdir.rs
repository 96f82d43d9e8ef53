//! Reading a directory.

use rustix::fs::{Dir, OFlags};

use super::Wasi;
use super::confine::Beneath;
use super::errno::Result;
use super::memory::{Memory, Out};
use super::metadata::file_type;
use super::rights::Rights;

/// A directory's entries at one moment, already in the guest's format.
///
/// A cookie is an entry's index. So each call costs only what it returns, a guest can remove
/// entries while it reads, and cookies survive `telldir`'s 32 bits, which the kernel's would not.
#[derive(Debug, Default)]
pub struct Listing {
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

impl Listing {
    fn read(directory: Beneath) -> Result<Self> {
        let mut listing = Self::default();
        for entry in Dir::new(directory.reopen(OFlags::RDONLY)?)? {
            let entry = entry?;
            let name = entry.file_name().to_bytes();
            listing.starts.push(listing.bytes.len());
            let next_cookie = listing.starts.len() as u64;
            let length_and_type = name.len() as u64 | file_type(entry.file_type()) << 32;
            let header = [next_cookie, entry.ino(), length_and_type];
            listing.bytes.extend_from_slice(header.map(u64::to_le_bytes).as_flattened());
            listing.bytes.extend_from_slice(name);
        }
        Ok(listing)
    }

    fn starting_at(&self, cookie: u64) -> &[u8] {
        self.starts.get(cookie as usize).map_or(&[], |&start| &self.bytes[start..])
    }
}

pub fn fd_readdir(
    wasi: &mut Wasi,
    memory: &mut Memory,
    fd: u32,
    buffer: u32,
    capacity: u32,
    cookie: u64,
    out: Out<u32>,
) -> Result {
    let descriptor = wasi.descriptors.get_mut(fd)?;
    let directory = descriptor.directory(Rights::READDIR)?;
    // A call that fails must leave the earlier cookies as they are.
    memory.array::<u8>(buffer, capacity)?;
    let entries = match &descriptor.listing {
        Some(listing) if cookie != 0 => listing.starting_at(cookie),
        _ => {
            let listing = Listing::read(directory)?;
            descriptor.listing.insert(listing).starting_at(cookie)
        }
    };
    let used = memory.fill(buffer, capacity, entries)?;
    memory.put(out, used);
    Ok(())
}
