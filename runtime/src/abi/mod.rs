//! The contract between compiled code and the runtime.
//!
//! Each instance has a *context pointer*. Its fields lie below that address, behind a guard
//! region, and the first memory, if the module defines it, starts exactly at it:
//!
//! ```text
//! | fields (ContextLayout) | guard | memory 0 | guard, to the end of its reservation |
//!                                  ^ context pointer
//! ```
//!
//! Wasm functions use Cranelift's `tail` convention and keep frame pointers. Under
//! [`Placement::Relative`] they take the context pointer as their first argument. Everything that
//! crosses into Rust uses the platform's C convention and passes values in [`Slot`]s.
//!
//! Only compiled code unwinds: a host function or builtin that fails says so in its result, and
//! its caller executes a trap instruction.

mod builtin;
mod heap;
mod layout;
mod target;
mod trap;

pub use builtin::Builtin;
pub use heap::{
    ALLOCATION_SLACK, ARRAY_CLASS, ARRAY_ELEMENTS, ARRAY_LENGTH, HeapRecord, HeapWindow, LEAST_I31,
    MAX_ARRAY_LENGTH, OBJECT_ALIGNMENT, STRUCT_CLASS, StructLayout, array_size,
};
pub use layout::ContextLayout;
pub use target::{Target, UnknownTarget, host_has_feature};
pub use trap::TrapKind;

use serde::{Deserialize, Serialize};

use crate::artifact::AddressType;

/// How compiled code finds its context pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Placement {
    /// It is [`FIXED_CONTEXT`], which folds into x86-64 displacements and frees a register. A
    /// process holds one such instance at a time, and it links only with host functions. So the
    /// ids of its types are their [numbers](crate::artifact::ModuleInfo::type_numbers). Code for
    /// aarch64 would gain nothing, and is always [`Self::Relative`].
    Fixed,
    /// It is the first argument of every function.
    Relative,
}

/// The context pointer under [`Placement::Fixed`]: high enough to leave room for the fields, low
/// enough that adding a usual static offset still fits a 32-bit displacement.
pub const FIXED_CONTEXT: usize = 0x1000_0000;

/// Inaccessible bytes between the context's fields and the context pointer.
pub const CONTEXT_GUARD: usize = 64 << 10;

/// An address from which on every memory with such addresses is inaccessible. A 64-bit memory is
/// even shorter, so code may replace any greater address or length by this one.
pub const fn memory_limit(address: AddressType) -> usize {
    match address {
        AddressType::I32 => 4 << 30,
        AddressType::I64 => 64 << 30,
    }
}

/// Address space of one memory: any address plus any offset or length, both at most the
/// [limit](memory_limit), plus the widest access.
pub const fn memory_reservation(address: AddressType) -> usize {
    2 * memory_limit(address) + (64 << 10)
}

/// Stack that Rust code may use when compiled code calls it. The caller first reads the byte this
/// far below its stack pointer, so the stack's guard region must be larger than this.
pub const HOST_STACK_HEADROOM: usize = 256 << 10;

/// Says that a function's guards have failed too often, so it stays in its generic body.
pub const GAVE_UP: u32 = 1;
/// Says that a frame of a function has resumed and has not reached a loop's header since. It lets
/// the first one pass, since the guard that failed may stand right there.
pub const JUST_RESUMED: u32 = 2;

/// One Wasm value in memory, little-endian in the low bytes; the other bytes mean nothing. A
/// reference is 64 bits and null is zero; a function reference points to a [`FunctionRecord`].
pub type Slot = u128;

/// Calls the Wasm function at `code` with the arguments in `slots` and stores its results there.
pub type EntryThunk = unsafe extern "C" fn(code: *const u8, context: *mut u8, slots: *mut Slot);

/// Runs a host function on the arguments in `slots` and stores its results there. `caller` is the
/// importing instance's context pointer, and `frame` the frame pointer of the import's thunk. On
/// `false` the thunk raises [`TrapKind::Host`].
pub type HostFunction =
    unsafe extern "C" fn(data: *const u8, caller: *mut u8, slots: *mut Slot, frame: usize) -> bool;

/// What a function reference points to.
#[repr(C)]
#[derive(Debug)]
pub struct FunctionRecord {
    /// Equal for two functions of one store exactly when their types are equal.
    pub type_id: u32,
    /// The function's machine code.
    pub code: *const u8,
    /// The context pointer that `code` expects.
    pub context: *mut u8,
}

/// The target of an imported function. Each import has a compiled thunk that reads this record,
/// so the rest of the module calls an import like any other function.
#[repr(C)]
#[derive(Debug)]
pub struct ImportRecord {
    /// The host's function, or `None` for a function of another instance.
    pub host: Option<HostFunction>,
    /// The host function's `data`, or the other function's [`FunctionRecord`].
    pub data: *const u8,
}

/// How often an indirect call in instrumented code has called one function. All zeros is unused.
#[repr(C)]
#[derive(Debug)]
pub struct CalleeCount {
    /// The function's reference, by which compiled code recognizes it.
    pub reference: u64,
    /// Its index.
    pub function: u64,
    /// The number of calls.
    pub calls: u64,
}

/// The extent of a memory, in bytes, or of a table, in 64-bit references.
#[repr(C)]
#[derive(Debug)]
pub struct Extent {
    /// The first item. A table's moves when it grows; a memory's never does.
    pub base: *mut u8,
    /// The current number of items.
    pub length: u64,
}
