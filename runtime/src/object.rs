//! A module that is linked into the program, from an object file.

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{mem, slice};

use crate::module::Code;
use crate::{Error, Module, stored};

/// What the symbol `NAME_object` of `sealift compile --emit obj -o NAME.o` stands for.
///
/// ```no_run
/// # use sealift_runtime::ObjectFile;
/// // SAFETY: Sealift made the object that defines the symbol.
/// unsafe extern "C" {
///     safe static counter_object: ObjectFile;
/// }
/// # #[unsafe(export_name = "counter_object")] static mut DEFINITION: [u64; 7] = [0; 7];
///
/// let module = counter_object.module()?;
/// # Ok::<(), sealift_runtime::Error>(())
/// ```
#[repr(C)]
#[derive(Debug)]
pub struct ObjectFile {
    /// First in every release, so that any runtime can tell whether it understands the rest.
    fingerprint: u64,
    interface: u64,
    code: Part,
    description: Part,
    /// The [`Module`], or null until it is first asked for.
    loaded: AtomicPtr<c_void>,
}

/// Read-only bytes of the program.
#[repr(C)]
#[derive(Debug)]
struct Part {
    start: *const u8,
    size: usize,
}

// SAFETY: the parts never change.
unsafe impl Sync for ObjectFile {}

impl ObjectFile {
    /// Where the linker must put the address of the code.
    pub const CODE_ADDRESS: usize = mem::offset_of!(Self, code.start);
    /// Where the linker must put the address of the [description](stored::describe).
    pub const DESCRIPTION_ADDRESS: usize = mem::offset_of!(Self, description.start);

    /// The bytes of a value whose parts have these sizes, before linking.
    pub fn encode(interface: u64, code_size: usize, description_size: usize) -> Vec<u8> {
        let words: [u64; size_of::<Self>() / size_of::<u64>()] =
            [stored::FINGERPRINT, interface, 0, code_size as u64, 0, description_size as u64, 0];
        words.map(u64::to_le_bytes).concat()
    }

    /// The module. The first call loads it, and its code stays where the linker put it.
    pub fn module(&'static self) -> Result<&'static Module, Error> {
        if self.fingerprint != stored::FINGERPRINT {
            return Err(Error::ForeignObject(self.fingerprint));
        }
        let mut module = self.loaded.load(Ordering::Acquire).cast::<Module>();
        if module.is_null() {
            module = self.load()?;
        }
        // SAFETY: a module that is stored there is never freed.
        Ok(unsafe { &*module })
    }

    /// A hash of the module's imports and exports, which the object's header has too.
    pub fn interface(&self) -> u64 {
        self.interface
    }

    fn load(&'static self) -> Result<*mut Module, Error> {
        // SAFETY: the compiler that goes with this runtime wrote both parts, and the linker has
        // made them part of the program.
        let module = unsafe {
            let bytes = |part: &Part| slice::from_raw_parts(part.start, part.size);
            stored::load(Code::Static(bytes(&self.code)), bytes(&self.description))
        }?;
        let own = Box::into_raw(Box::new(module));
        let (null, order) = (std::ptr::null_mut(), Ordering::AcqRel);
        let Err(first) = self.loaded.compare_exchange(null, own.cast(), order, Ordering::Acquire)
        else {
            return Ok(own);
        };
        // SAFETY: another thread was quicker, so nothing else has seen this box.
        drop(unsafe { Box::from_raw(own) });
        Ok(first.cast())
    }
}
