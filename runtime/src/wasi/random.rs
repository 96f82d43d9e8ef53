//! Random bytes, which all come from the kernel.

use std::fmt;

use rustix::rand::{GetRandomFlags, getrandom};

use super::errno::{Errno, Result};
use super::memory::Memory;
use super::{Wasi, is_cancelled};
use crate::sys::Generation;

/// The system call costs as much as making some hundred bytes, so small requests share one.
const BATCH: usize = 1024;

/// Bytes that the guest has yet to ask for.
#[derive(Default)]
pub struct Entropy {
    bytes: Vec<u8>,
    /// A forked child must not give out the same bytes as its parent.
    owner: Option<Generation>,
}

impl Entropy {
    fn take(&mut self, buffer: &mut [u8]) -> Result {
        if buffer.len() > BATCH / 4 {
            return fill(buffer);
        }
        let owner = Some(Generation::current());
        if self.bytes.len() < buffer.len() || self.owner != owner {
            let mut batch = vec![0; BATCH];
            fill(&mut batch)?;
            *self = Self { bytes: batch, owner };
        }
        let left = self.bytes.len() - buffer.len();
        buffer.copy_from_slice(self.bytes.drain(left..).as_slice());
        Ok(())
    }
}

/// The bytes may become the guest's keys, so they stay out of logs.
impl fmt::Debug for Entropy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Entropy").finish_non_exhaustive()
    }
}

fn fill(mut rest: &mut [u8]) -> Result {
    while !rest.is_empty() {
        // A signal only cuts the system call short.
        if is_cancelled() {
            return Err(Errno::INTR);
        }
        let filled = getrandom(&mut *rest, GetRandomFlags::empty())?;
        rest = &mut rest[filled..];
    }
    Ok(())
}

pub fn random_get(wasi: &mut Wasi, memory: &mut Memory, buffer: u32, length: u32) -> Result {
    wasi.entropy.take(memory.bytes_mut(buffer, length)?)
}
