//! Arguments, variables and the end of the guest.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::errno::{Errno, Result};
use super::memory::{Memory, Out, Plain};
use super::{ConfigError, Exit, Wasi};

/// Strings as the guest receives them: one after another, each with a final NUL.
#[derive(Debug, Default)]
pub struct Strings {
    bytes: Vec<u8>,
    starts: Vec<u32>,
}

impl Strings {
    pub fn push(&mut self, text: &OsStr) -> std::result::Result<(), ConfigError> {
        if text.as_bytes().contains(&0) {
            return Err(ConfigError::Nul(text.into()));
        }
        self.starts.push(self.bytes.len() as u32);
        self.bytes.extend_from_slice(text.as_bytes());
        self.bytes.push(0);
        Ok(())
    }

    fn store_sizes(&self, memory: &mut Memory, count: Out<u32>, size: Out<u32>) -> Result {
        memory.put(count, self.starts.len() as u32);
        memory.put(size, self.bytes.len() as u32);
        Ok(())
    }

    fn store(&self, memory: &mut Memory, pointers: u32, buffer: u32) -> Result {
        let pointers = memory.array::<u32>(pointers, self.starts.len() as u32)?;
        memory.fill(buffer, self.bytes.len() as u32, &self.bytes)?;
        let places = memory.0[pointers].chunks_exact_mut(size_of::<u32>());
        self.starts.iter().zip(places).for_each(|(start, place)| (buffer + start).encode(place));
        Ok(())
    }
}

pub fn args_get(wasi: &mut Wasi, memory: &mut Memory, pointers: u32, buffer: u32) -> Result {
    wasi.args.store(memory, pointers, buffer)
}

pub fn args_sizes_get(
    wasi: &mut Wasi,
    memory: &mut Memory,
    count: Out<u32>,
    size: Out<u32>,
) -> Result {
    wasi.args.store_sizes(memory, count, size)
}

pub fn environ_get(wasi: &mut Wasi, memory: &mut Memory, pointers: u32, buffer: u32) -> Result {
    wasi.env.store(memory, pointers, buffer)
}

pub fn environ_sizes_get(
    wasi: &mut Wasi,
    memory: &mut Memory,
    count: Out<u32>,
    size: Out<u32>,
) -> Result {
    wasi.env.store_sizes(memory, count, size)
}

pub fn proc_exit(_: &mut Wasi, _: &mut Memory, code: u32) -> Exit {
    Exit(code)
}

/// Takes the signal's default action on the guest alone; the host process receives nothing.
pub fn proc_raise(_: &mut Wasi, _: &mut Memory, signal: u32) -> std::result::Result<Errno, Exit> {
    match signal {
        // None, PIPE, CHLD, CONT, URG and WINCH are ignored.
        0 | 13 | 16 | 17 | 22 | 27 => Ok(Errno::SUCCESS),
        // STOP, TSTP, TTIN and TTOU suspend, and nothing could resume the guest.
        18..=21 => Ok(Errno::NOTSUP),
        31.. => Ok(Errno::INVAL),
        // The code that a shell reports for a process ended by a signal.
        _ => Err(Exit(128 + signal)),
    }
}

pub fn sched_yield(_: &mut Wasi, _: &mut Memory) -> Result {
    std::thread::yield_now();
    Ok(())
}
