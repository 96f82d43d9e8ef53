//! The Wasm functions that were running at a trap.

use std::{fmt, iter};

use crate::{Printable, StoreCore};

/// The most frames that a backtrace holds: exhausting the stack leaves hundreds of thousands.
pub(crate) const MAX_FRAMES: usize = 100;

/// A function that was running, whether or not the compiler inlined it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The function's index in its module.
    pub function: u32,
    /// The name that the module gives it.
    pub name: Option<String>,
    /// The byte offset in the module of the instruction that it was running, where known.
    pub offset: Option<u32>,
}

/// The Wasm frames between a trap and the call from the host that led to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WasmBacktrace {
    /// The frames, innermost first.
    pub frames: Vec<Frame>,
    /// Whether outer frames were left out.
    pub truncated: bool,
}

impl WasmBacktrace {
    pub(crate) fn resolve(
        store: &StoreCore,
        fault_address: usize,
        return_addresses: impl Iterator<Item = usize>,
    ) -> Self {
        let frames = iter::once((fault_address, true))
            .chain(return_addresses.map(|address| (address, false)))
            .filter_map(|(address, faulted)| {
                let (module, offset) = store.code.find(address)?;
                Some(module.frames_at(offset, faulted))
            })
            .flatten()
            .collect();
        let mut backtrace = Self::default();
        backtrace.extend(Self { frames, truncated: false });
        backtrace
    }

    /// Adds the frames that called these.
    pub(crate) fn extend(&mut self, outer: Self) {
        self.frames.extend(outer.frames);
        self.truncated |= outer.truncated || self.frames.len() > MAX_FRAMES;
        self.frames.truncate(MAX_FRAMES);
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{}", Printable(name))?,
            None => write!(f, "function {}", self.function)?,
        }
        self.offset.map_or(Ok(()), |offset| write!(f, " (offset {offset:#x})"))
    }
}

/// Each frame starts a new line, so that a backtrace can follow a message. Direct recursion takes
/// one line.
impl fmt::Display for WasmBacktrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for run in self.frames.chunk_by(Frame::eq) {
            write!(f, "\n    at {}", run[0])?;
            if run.len() > 1 {
                write!(f, ", {} times", run.len())?;
            }
        }
        if self.truncated {
            f.write_str("\n    ... outer frames omitted")?;
        }
        Ok(())
    }
}
