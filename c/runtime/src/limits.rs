//! Bounds on a store's memory and time.

use std::mem::MaybeUninit;
use std::time::Duration;

use sealift_runtime::{CancelHandle, HeapOptions, Store, StoreLimits};

use crate::error::{attempt, delete, sealift_error_t};
use crate::input::required;
use crate::store::{access, sealift_store_t};

/// Bounds on what the guests of a store may use. Start from `sealift_limits_default`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct sealift_limits_t {
    /// The size of all linear memories together. Growing past it fails as at a declared maximum.
    pub memory_bytes: u64,
    /// The size of all tables together.
    pub table_elements: u64,
    /// The stack of a call, up to 4 GiB. Exhausting it is a trap.
    pub stack_bytes: u64,
    /// The size of all live structs and arrays, up to 32 GiB. Exceeding it is a trap.
    pub gc_heap_bytes: u64,
}

impl sealift_limits_t {
    pub(crate) fn store<T>(self, data: T) -> Store<T> {
        let Self { memory_bytes, table_elements, stack_bytes, gc_heap_bytes } = self;
        let heap = HeapOptions { limit: gc_heap_bytes, ..HeapOptions::default() };
        let mut store = Store::with_data_and_heap(data, heap);
        store.set_limits(StoreLimits { memory_bytes, table_elements, stack_bytes });
        store
    }
}

/// The means to cancel a store from any thread. It may outlast the store.
pub struct sealift_canceller_t(CancelHandle);

/// No limit on memories and tables, 8 MiB of stack, and 2 GiB of structs and arrays.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_limits_default() -> sealift_limits_t {
    let StoreLimits { memory_bytes, table_elements, stack_bytes } = StoreLimits::default();
    let gc_heap_bytes = HeapOptions::default().limit;
    sealift_limits_t { memory_bytes, table_elements, stack_bytes, gc_heap_bytes }
}

/// Cancels a store this long from now, with the trap "timed out", whether or not a call is then in
/// progress. It replaces an earlier timeout, and a negative one is none. Not for host functions.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_store_set_timeout(
    store: Option<&sealift_store_t>,
    milliseconds: i64,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        let handle = access(store)?.owner()?.cancel_handle();
        match milliseconds.try_into() {
            Ok(milliseconds) => handle.set_timeout(Duration::from_millis(milliseconds)),
            Err(_) => handle.set_deadline(None),
        }
        Ok(())
    })
}

/// Makes a canceller for a store. Not for host functions.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_canceller_new(
    store: Option<&sealift_store_t>,
    canceller: Option<&mut MaybeUninit<Box<sealift_canceller_t>>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        let handle = access(store)?.owner()?.cancel_handle();
        required(canceller, "canceller")?.write(Box::new(sealift_canceller_t(handle)));
        Ok(())
    })
}

/// Ends the store's call and all later ones with the trap "cancelled", without waiting for that. A
/// host function is not cut short, but its blocking system calls fail with EINTR.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_cancel(
    canceller: Option<&sealift_canceller_t>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        required(canceller, "canceller")?.0.cancel();
        Ok(())
    })
}

/// Frees a canceller.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_canceller_delete(canceller: Option<Box<sealift_canceller_t>>) {
    delete(canceller);
}
