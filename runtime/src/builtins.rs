//! The implementations of the ABI's builtins.
//!
//! Compiled code is their only caller. It passes its own context and valid indices, and extends
//! 32-bit operands to 64 bits with zeros.

use std::sync::LazyLock;
use std::time::Instant;
use std::{ptr, slice};

use crate::abi::{Builtin, CalleeCount, GAVE_UP, JUST_RESUMED};
use crate::activation::Activation;
use crate::heap::type_id_at;
use crate::instance::InstanceState;
use crate::table::span;
use crate::{StoreCore, callee_counts, sys, unwind};

/// The address of each builtin, in the order of [`Builtin::ALL`].
pub(crate) static ADDRESSES: LazyLock<[usize; Builtin::ALL.len()]> = LazyLock::new(|| {
    Builtin::ALL.map(|builtin| match builtin {
        Builtin::MoveBytes => libc::memmove as *const (),
        Builtin::FillBytes => libc::memset as *const (),
        Builtin::MemoryGrow => memory_grow as *const (),
        Builtin::MemoryInit => memory_init as *const (),
        Builtin::DataDrop => data_drop as *const (),
        Builtin::TableGrow => table_grow as *const (),
        Builtin::TableFill => table_fill as *const (),
        Builtin::TableCopy => table_copy as *const (),
        Builtin::TableInit => table_init as *const (),
        Builtin::ElemDrop => elem_drop as *const (),
        Builtin::Allocate => sys::with_frame!(allocate),
        Builtin::FillPattern => fill_pattern as *const (),
        Builtin::DataAddress => data_address as *const (),
        Builtin::ElementsAddress => elements_address as *const (),
        Builtin::CountCallee => count_callee as *const (),
        Builtin::NoteFailure => note_failure as *const (),
        Builtin::Throw => sys::with_frame!(throw),
        Builtin::Capture => sys::with_frame!(capture),
        Builtin::Restore => restore as *const (),
    } as usize)
});

/// The context pointer of the running code. Rust never makes one, so a function that takes it can
/// trust its other arguments too.
#[repr(transparent)]
struct Running(*mut u8);

impl Running {
    fn instance(&self) -> &InstanceState {
        // SAFETY: an instance is alive while its code runs.
        unsafe { InstanceState::from_context(self.0) }
    }

    /// The call from the host that led to the code.
    fn call(&self) -> &Activation {
        // SAFETY: the call outlasts the builtin that has this value.
        unsafe { Activation::current() }.expect("compiled code runs only within a call")
    }

    fn store(&self) -> &StoreCore {
        // SAFETY: the code is waiting for a builtin, and none calls a host function.
        unsafe { self.call().store() }
    }
}

fn old_size(outcome: Option<u64>) -> u64 {
    outcome.unwrap_or(u64::MAX)
}

fn in_bounds(outcome: Option<()>) -> u64 {
    outcome.is_some().into()
}

extern "C" fn memory_grow(code: Running, memory: u32, pages: u64) -> u64 {
    old_size(code.instance().memory(memory).grow(pages))
}

/// # Safety
///
/// `to` must be the start of `length` bytes of a memory.
unsafe extern "C" fn memory_init(
    code: Running,
    segment: u32,
    to: *mut u8,
    from: u64,
    length: u64,
) -> *mut u8 {
    let data = code.instance().data(segment);
    let Some(part) = span(from, length, data.len()).and_then(|range| data.get(range)) else {
        return ptr::null_mut();
    };
    // SAFETY: the caller vouches for the range, and no memory of a store is borrowed while its code
    // runs. Returning what `memcpy` does makes this a jump.
    unsafe { libc::memcpy(to.cast(), part.as_ptr().cast(), part.len()).cast() }
}

extern "C" fn data_drop(code: Running, segment: u32) {
    code.instance().drop_data(segment);
}

extern "C" fn table_grow(code: Running, table: u32, value: u64, count: u64) -> u64 {
    old_size(code.instance().table(table).grow(value, count))
}

extern "C" fn table_fill(code: Running, table: u32, to: u64, value: u64, length: u64) -> u64 {
    in_bounds(code.instance().table(table).write(to, length, |_| value))
}

extern "C" fn table_copy(
    code: Running,
    to_table: u32,
    from_table: u32,
    to: u64,
    from: u64,
    length: u64,
) -> u64 {
    let instance = code.instance();
    in_bounds(instance.table(to_table).copy(instance.table(from_table), to, from, length))
}

extern "C" fn table_init(
    code: Running,
    table: u32,
    segment: u32,
    to: u64,
    from: u64,
    length: u64,
) -> u64 {
    in_bounds(code.instance().init_table(table, segment, to, from, length))
}

extern "C" fn elem_drop(code: Running, segment: u32) {
    code.instance().elements[segment as usize].take();
}

extern "C" fn allocate(code: Running, bytes: usize, _: usize, frame: usize) -> usize {
    let store = code.store();
    if store.heap.is_due(bytes) {
        code.call().exit_frame.set(frame);
        // SAFETY: the exit frame is set, and this function holds no reference.
        unsafe { store.collect(&mut []) };
    }
    store.heap.allocate(bytes).unwrap_or(0)
}

/// # Safety
///
/// The range must be part of an array.
pub(crate) unsafe extern "C" fn fill_pattern(to: *mut u8, bytes: usize, low: u64, high: u64) {
    let pattern = (u128::from(high) << u64::BITS | u128::from(low)).to_le_bytes();
    // SAFETY: the caller vouches for the range, and nothing borrows an array.
    let (whole, rest) = unsafe { slice::from_raw_parts_mut(to, bytes) }.as_chunks_mut();
    whole.fill(pattern);
    rest.copy_from_slice(&pattern[..rest.len()]);
}

fn address_in<T>(items: &[T], from: u64, length: u64) -> usize {
    span(from, length, items.len()).map_or(0, |range| items[range].as_ptr() as usize)
}

extern "C" fn data_address(code: Running, segment: u32, from: u64, bytes: u64) -> usize {
    address_in(code.instance().data(segment), from, bytes)
}

extern "C" fn elements_address(code: Running, segment: u32, from: u64, length: u64) -> usize {
    address_in(&code.instance().elements[segment as usize].borrow(), from, length)
}

extern "C" fn count_callee(
    code: Running,
    reference: u64,
    type_index: u32,
    entries: *mut CalleeCount,
    length: usize,
    home: usize,
) {
    let instance = code.instance();
    let Some(function) = instance.records.function_of(reference as usize) else { return };
    // SAFETY: the reference is to one of the instance's functions.
    let (found, expected) =
        (unsafe { type_id_at(reference) }, instance.type_ids[type_index as usize]);
    if !code.store().heap.registry.borrow().descends_from(found, expected) {
        return;
    }
    // SAFETY: the entries lie in the scratch area, which nothing borrows while code runs.
    let entries = unsafe { slice::from_raw_parts_mut(entries, length) };
    callee_counts::count(entries, home, reference, function);
}

extern "C" fn note_failure(code: Running, function: u32, block: u32) {
    let InstanceState { failures, context, .. } = code.instance();
    let gave_up = if failures.note(function, block, Instant::now()) { GAVE_UP } else { 0 };
    let bits: *mut u32 = context.field(context.layout.speculation(function));
    // SAFETY: the field is an aligned `u32`, and no reference to it is ever held.
    unsafe { *bits |= JUST_RESUMED | gave_up };
}

extern "C" fn throw(code: Running, tag: u32, _: usize, frame: usize) {
    // SAFETY: the frame is that of this builtin, which owns nothing.
    unsafe { unwind::throw(code.call(), sys::caller_frame(frame).0, tag) }
}

extern "C" fn capture(code: Running, tag: u32, _: usize, frame: usize) -> u64 {
    code.call().exit_frame.set(frame);
    // SAFETY: the exit frame is set, and the tag is that of the exception in flight.
    unsafe { code.store().capture(tag) }.unwrap_or(0)
}

extern "C" fn restore(code: Running, exception: u64) -> u64 {
    // SAFETY: the caller has checked that its `exnref` is not null.
    unsafe { code.store().restore(exception) }.into()
}
