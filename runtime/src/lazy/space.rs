//! The executable memory of a lazy module, which grows and is patched while other threads run it.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::abi::TrapKind;
use crate::artifact::{CodeMap, FunctionSymbol, Site, SourceMap};
use crate::sys::stubs::{self, Jump};
use crate::sys::{self, Twins};

/// The unit in which a change to code reaches other cores whole or not at all.
const WORD: u32 = size_of::<AtomicU64>() as u32;
/// How far a slot lies from the start of its stub.
const SLOT: u32 = size_of::<Jump>() as u32;
/// Where the gate lies.
const GATE: u32 = 0;

/// Code at offsets that the compiler deals out.
pub struct CodeSpace {
    twins: Twins,
    /// A thread that faults in compiled code never holds this lock, so a signal handler may wait
    /// for it.
    map: RwLock<CodeMap>,
}

impl CodeSpace {
    /// The size of a space, within which a signed 32-bit distance reaches everything.
    pub const CAPACITY: u32 = 1 << 31;
    /// The size of a stub with its slot, and its alignment.
    pub const STUB_BYTES: u32 = SLOT + WORD;
    /// An instruction that raises [`TrapKind::Host`].
    pub(super) const FAILURE: u32 = GATE + Self::STUB_BYTES;
    /// The first offset that is the compiler's.
    pub const START: u32 = Self::FAILURE + Self::STUB_BYTES;

    /// Makes a space for a module with these functions, which have no code yet.
    pub fn new(functions: Vec<FunctionSymbol>) -> io::Result<Self> {
        let failure =
            Site { code_offset: Self::FAILURE, trap: Some(TrapKind::Host), position: None };
        let source_map = SourceMap { sites: vec![failure], positions: Vec::new(), functions };
        let map = RwLock::new(CodeMap { source_map, ..CodeMap::default() });
        let space = Self { twins: Twins::new(Self::CAPACITY as usize)?, map };
        // SAFETY: nothing runs in the space yet.
        unsafe {
            space.write(GATE, &stubs::GATE);
            space.write(GATE + SLOT, &(stubs::shim as *const () as usize).to_le_bytes());
            space.write(Self::FAILURE, stubs::TRAP);
        }
        space.publish(0..Self::START)?;
        Ok(space)
    }

    /// The address at which the code at `offset` runs.
    pub fn address(&self, offset: u32) -> usize {
        self.twins.executable().start().addr() + offset as usize
    }

    pub(crate) fn bytes(&self) -> *const [u8] {
        self.twins.executable().bytes()
    }

    pub(crate) fn map(&self) -> RwLockReadGuard<'_, CodeMap> {
        self.map.read().expect("nothing panics while it holds the lock")
    }

    /// Lets the compiler describe new code.
    pub fn map_mut(&self) -> RwLockWriteGuard<'_, CodeMap> {
        self.map.write().expect("nothing panics while it holds the lock")
    }

    pub(super) fn stub_of(slot: u32) -> u32 {
        slot - SLOT
    }

    /// Writes code or data.
    ///
    /// # Safety
    ///
    /// No other thread may run, read or write these bytes meanwhile.
    pub unsafe fn write(&self, offset: u32, bytes: &[u8]) {
        let place = self.writable(offset, bytes.len());
        // SAFETY: the range lies in the mapping, and the caller vouches for the rest.
        unsafe { place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }

    /// Writes a stub that leads to the [resolver](super::Resolver).
    ///
    /// # Safety
    ///
    /// The offset must be aligned for a stub, and the bytes there unused.
    pub unsafe fn write_stub(&self, stub: u32) {
        // SAFETY: the caller vouches for the place.
        unsafe {
            self.write(stub, &stubs::STUB);
            self.switch_stub(stub, None);
        }
    }

    /// Makes a stub lead to the code at `target`, or with none to the resolver again.
    ///
    /// # Safety
    ///
    /// There must be a stub at `stub`, and published code that does its job at `target`.
    pub unsafe fn switch_stub(&self, stub: u32, target: Option<u32>) {
        let address = self.address(target.unwrap_or(GATE));
        self.word(stub + SLOT).store(address as u64, Ordering::Release);
    }

    /// Whether [`Self::patch`] can change the four bytes at `offset`.
    pub fn is_patchable(offset: u32) -> bool {
        offset % WORD + u32::BITS / 8 <= WORD
    }

    /// Aims a call or a table's entry elsewhere, with one atomic write. Other threads may go on
    /// seeing the old value for a while.
    ///
    /// # Safety
    ///
    /// The code must be right with either value, and no other thread may write to the space.
    pub unsafe fn patch(&self, offset: u32, value: u32) {
        let (word, within) = (self.word(offset / WORD * WORD), (offset % WORD) as usize);
        let mut bytes = word.load(Ordering::Relaxed).to_le_bytes();
        bytes[within..within + size_of::<u32>()].copy_from_slice(&value.to_le_bytes());
        word.store(u64::from_le_bytes(bytes), Ordering::Release);
        let start = offset as usize;
        sys::flush_code(self.twins.executable(), start..start + size_of::<u32>());
    }

    /// Makes what was written to a range fit to run on any thread.
    pub fn publish(&self, range: Range<u32>) -> io::Result<()> {
        sys::publish_code(self.twins.executable(), range.start as usize..range.end as usize)
    }

    fn writable(&self, offset: u32, length: usize) -> *mut u8 {
        self.twins.writable().part(offset as usize..offset as usize + length).cast()
    }

    fn word(&self, offset: u32) -> &AtomicU64 {
        assert!(offset.is_multiple_of(WORD));
        // SAFETY: the word is aligned and lies in the mapping; plain writes promise to be alone.
        unsafe { AtomicU64::from_ptr(self.writable(offset, WORD as usize).cast()) }
    }
}
