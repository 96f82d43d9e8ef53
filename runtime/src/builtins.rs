//! The implementations of the ABI's builtins.
//!
//! Compiled code is their only caller. It passes its own context and valid indices, and extends
//! 32-bit operands to 64 bits with zeros.

use std::slice;
use std::sync::LazyLock;
use std::time::Instant;

use crate::abi::{Builtin, CalleeCount};
use crate::callee_counts;
use crate::instance::InstanceState;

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
        Builtin::FunctionRef => function_ref as *const (),
        Builtin::CountCallee => count_callee as *const (),
        Builtin::NoteFailure => note_failure as *const (),
    } as usize)
});

/// The context pointer of the running code. Rust never makes one.
#[repr(transparent)]
struct Running(*mut u8);

impl Running {
    fn instance(&self) -> &InstanceState {
        // SAFETY: an instance is alive while its code runs.
        unsafe { InstanceState::from_context(self.0) }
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

extern "C" fn memory_init(
    code: Running,
    memory: u32,
    segment: u32,
    to: u64,
    from: u64,
    length: u64,
) -> u64 {
    // SAFETY: no memory of a store is borrowed while its code runs.
    in_bounds(unsafe { code.instance().init_memory(memory, segment, to, from, length) })
}

extern "C" fn data_drop(code: Running, segment: u32) {
    code.instance().dropped_data[segment as usize].set(true);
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
    code.instance().dropped_elements[segment as usize].set(true);
}

extern "C" fn function_ref(code: Running, function: u32) -> u64 {
    code.instance().function_reference(function)
}

extern "C" fn count_callee(
    code: Running,
    reference: u64,
    type_index: u32,
    entries: *mut CalleeCount,
    length: usize,
    home: usize,
) {
    let Some(function) = code.instance().own_function(reference, type_index) else { return };
    // SAFETY: the entries lie in the scratch area, which nothing borrows while code runs.
    let entries = unsafe { slice::from_raw_parts_mut(entries, length) };
    callee_counts::count(entries, home, reference, function);
}

extern "C" fn note_failure(code: Running, function: u32) {
    let InstanceState { failures, context, .. } = code.instance();
    if failures.note(function, Instant::now()) {
        let flag: *mut u32 = context.field(context.layout.gave_up_speculating(function));
        // SAFETY: the field is an aligned `u32`, and no reference to it is ever held.
        unsafe { flag.write(1) };
    }
}
