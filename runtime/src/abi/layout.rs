//! Where each field of an instance's context lies.

use super::{CONTEXT_GUARD, FunctionRecord, ImportRecord, Slot};

const POINTER: u32 = 8;

/// Offsets of a context's fields from the context pointer; all are negative. The context pointer
/// is page-aligned and every field is aligned to its size.
#[derive(Clone, Copy, Debug)]
pub struct ContextLayout {
    /// Number of functions, imported ones included.
    pub functions: u32,
    /// Number of imported functions.
    pub imported_functions: u32,
    /// Number of memories, imported ones included.
    pub memories: u32,
    /// Number of tables, imported ones included.
    pub tables: u32,
    /// Number of globals, imported ones included.
    pub globals: u32,
    /// Number of tags, imported ones included.
    pub tags: u32,
    /// Size of the area at [`Self::scratch`].
    pub scratch_bytes: u32,
}

impl ContextLayout {
    /// A pointer to the runtime's own record of the instance.
    pub const INSTANCE: i32 = -(CONTEXT_GUARD as i32) - 8;
    /// A pointer to the addresses of the builtins, in the order of `Builtin::ALL`.
    pub const BUILTINS: i32 = Self::INSTANCE - 8;
    /// A pointer to the `u32` type id of each of the module's types.
    pub const TYPE_IDS: i32 = Self::BUILTINS - 8;
    /// If the module has tags, a pointer to the [`Slot`]s of the exception in flight.
    pub const PAYLOAD: i32 = Self::TYPE_IDS - 8;

    /// A `u32` for code whose guards fail on purpose: how many have passed since the last did.
    pub const GUARDS_PASSED: i32 = Self::PAYLOAD - 8;

    /// A `u32` that is zero, to be read in place of the type id of what has none.
    pub const NO_TYPE_ID: i32 = Self::GUARDS_PASSED + 4;
    /// A pointer to the store's [`HeapRecord`](super::HeapRecord).
    pub const HEAP: i32 = Self::GUARDS_PASSED - 8;
    /// The [`HeapWindow`](super::HeapWindow) of the store, or zeros until it can have objects.
    pub const HEAP_WINDOW: i32 = Self::HEAP - size_of::<super::HeapWindow>() as i32;
    const HEADER_START: i32 = Self::HEAP_WINDOW & -(size_of::<Slot>() as i32);

    /// A defined global's value, or a pointer to an imported global's value.
    pub fn global(&self, index: u32) -> i32 {
        Self::HEADER_START - ((self.globals - index) * size_of::<Slot>() as u32) as i32
    }

    /// An imported function's [`ImportRecord`].
    pub fn import(&self, index: u32) -> i32 {
        let record = size_of::<ImportRecord>() as u32;
        self.global(0) - ((self.imported_functions - index) * record) as i32
    }

    /// A memory's base address.
    pub fn memory_base(&self, index: u32) -> i32 {
        self.import(0) - ((self.memories - index) * 2 * POINTER) as i32
    }

    /// A pointer to a memory's `Extent`.
    pub fn memory_extent(&self, index: u32) -> i32 {
        self.memory_base(index) + POINTER as i32
    }

    /// A pointer to a table's `Extent`.
    pub fn table_extent(&self, index: u32) -> i32 {
        self.memory_base(0) - ((self.tables - index) * POINTER) as i32
    }

    /// The `u32` by which the store knows a tag. It is not zero.
    pub fn tag(&self, index: u32) -> i32 {
        self.table_extent(0) - ((self.tags - index) * size_of::<u32>() as u32) as i32
    }

    /// A `u32` that holds a function's [`GAVE_UP`](super::GAVE_UP) and
    /// [`JUST_RESUMED`](super::JUST_RESUMED) bits.
    pub fn speculation(&self, function: u32) -> i32 {
        self.tag(0) - ((self.functions - function) * size_of::<u32>() as u32) as i32
    }

    /// A function's [`FunctionRecord`]. It is filled in before any reference to it is made.
    pub fn function_record(&self, function: u32) -> i32 {
        let end = self.speculation(0) & -(POINTER as i32);
        end - ((self.functions - function) * size_of::<FunctionRecord>() as u32) as i32
    }

    /// The end of the area at [`Self::scratch`], which does not depend on its size.
    pub fn scratch_end(&self) -> i32 {
        self.function_record(0)
    }

    /// The start of an area that is zero at instantiation and belongs to compiled code. It is the
    /// lowest field and is aligned like a [`Slot`].
    pub fn scratch(&self) -> i32 {
        (self.scratch_end() - self.scratch_bytes as i32) & -(size_of::<Slot>() as i32)
    }
}
