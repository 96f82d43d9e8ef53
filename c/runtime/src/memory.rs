//! Linear memories.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use sealift_runtime::artifact::{Limits, MemoryType};
use sealift_runtime::{Error, Memory};

use crate::error::{Fallible, attempt, sealift_error_t};
use crate::input::required;
use crate::instance::{expect, sealift_extern_t};
use crate::store::{access, sealift_store_t, with_core};

/// As the maximum size of a memory or a table, means that it has none.
pub const SEALIFT_NO_MAXIMUM: i64 = -1;

pub(crate) fn limits(minimum: u64, maximum: i64) -> Limits {
    Limits { minimum, maximum: maximum.try_into().ok() }
}

fn memory_of(item: Option<&sealift_extern_t>) -> Fallible<Memory> {
    expect(item, "memory", |it| it.item.memory())
}

/// Makes a memory with 32-bit addresses, whose sizes are in pages of 64 KiB.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_memory_new(
    store: Option<&sealift_store_t>,
    minimum: u64,
    maximum: i64,
    memory: Option<&mut MaybeUninit<*const sealift_extern_t>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        let mut store = access(store)?;
        let new = Memory::new(store.core(), MemoryType::new(limits(minimum, maximum)))?;
        required(memory, "memory")?.write(store.share(new.into())?);
        Ok(())
    })
}

/// The number of a memory's bytes.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_memory_size(
    store: Option<&sealift_store_t>,
    memory: Option<&sealift_extern_t>,
    size: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        let found = with_core(store, |core| Ok(memory_of(memory)?.data(core)?.len()))?;
        required(size, "size")?.write(found);
        Ok(())
    })
}

/// Adds pages of zeros to a memory.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_memory_grow(
    store: Option<&sealift_store_t>,
    memory: Option<&sealift_extern_t>,
    pages: u64,
) -> Option<Box<sealift_error_t>> {
    attempt(|| with_core(store, |core| Ok(memory_of(memory)?.grow(core, pages).map(drop)?)))
}

/// A pointer to `size` bytes at `address` in a memory, or an error unless they all lie in it. A
/// memory never moves or shrinks, so the pointer lasts as long as the store. Convert an address in
/// an `int32_t` to `uint32_t` first.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_memory_bytes(
    store: Option<&sealift_store_t>,
    memory: Option<&sealift_extern_t>,
    address: usize,
    size: usize,
    bytes: Option<&mut MaybeUninit<*mut c_void>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        with_core(store, |core| {
            point_into(memory_of(memory)?.data_mut(core)?, address, size, bytes)
        })
    })
}

/// Like `sealift_memory_bytes`, in a host function, for the memory that the calling instance
/// exports as "memory".
#[unsafe(no_mangle)]
pub extern "C" fn sealift_caller_bytes(
    store: Option<&sealift_store_t>,
    address: usize,
    size: usize,
    bytes: Option<&mut MaybeUninit<*mut c_void>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| match access(store)?.caller_memory() {
        Some(memory) => point_into(memory, address, size, bytes),
        None => Err("the caller is not an instance that exports a memory called `memory`".into()),
    })
}

fn point_into(
    memory: &mut [u8],
    offset: usize,
    length: usize,
    result: Option<&mut MaybeUninit<*mut c_void>>,
) -> Fallible<()> {
    let size = memory.len();
    let bytes = memory.get_mut(offset..).and_then(|rest| rest.get_mut(..length));
    let bytes = bytes.ok_or(Error::MemoryAccess { offset, length, size })?;
    required(result, "bytes")?.write(bytes.as_mut_ptr().cast());
    Ok(())
}
