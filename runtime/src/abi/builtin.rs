//! The runtime's functions that compiled code calls.

/// A function of the runtime. Its arguments and its result are all `u64`, in the C convention.
/// Those that check bounds return 0 on failure, having written nothing, and else another number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// `(to, from, length)`: `memmove` between host addresses that the caller has checked.
    MoveBytes,
    /// `(to, byte, length)`: `memset` at a host address that the caller has checked.
    FillBytes,
    /// `(context, memory, pages)`: the old size in pages, or all ones.
    MemoryGrow,
    /// `(context, segment, to, from, length)`: copies part of a data segment to a host address that
    /// the caller has checked. It checks the segment's bounds.
    MemoryInit,
    /// `(context, segment)`
    DataDrop,
    /// `(context, table, value, count)`: the old size, or all ones.
    TableGrow,
    /// `(context, table, to, value, length)`: checks bounds.
    TableFill,
    /// `(context, to_table, from_table, to, from, length)`: checks bounds.
    TableCopy,
    /// `(context, table, segment, to, from, length)`: checks bounds.
    TableInit,
    /// `(context, segment)`
    ElemDrop,
    /// `(context, bytes)`: the address of room for an object, or zero if the heap is full. It may
    /// collect.
    Allocate,
    /// `(to, bytes, low, high)`: repeats a 16-byte pattern at a host address that the caller has
    /// checked.
    FillPattern,
    /// `(context, segment, from, bytes)`: the host address of part of a data segment, or zero if
    /// it is out of bounds.
    DataAddress,
    /// `(context, segment, from, length)`: the same for the references of an element segment.
    ElementsAddress,
    /// `(context, reference, type, entries, length, home)`: counts a call of a function, if it is
    /// the instance's own and has the type, in an array of [`CalleeCount`](super::CalleeCount)s.
    /// Its entry ends up at the index `home`.
    CountCallee,
    /// `(context, function, block)`: counts a frame that resumes in generic code, and may make the
    /// function give up speculating. The block is zero unless the frame is the guard's own.
    NoteFailure,
    /// `(context, tag)`: goes on at the nearest [`Handler`](crate::artifact::Handler). If there is
    /// none it returns, and its caller raises [`UncaughtException`](super::TrapKind).
    Throw,
    /// `(context, tag)`: an `exnref` that holds the tag and the payload, or zero if the heap is
    /// full. It may collect.
    Capture,
    /// `(context, exnref)`: sets the payload, and gives the tag.
    Restore,
}

impl Builtin {
    /// Every builtin, in the order of its discriminant.
    pub const ALL: [Self; 19] = [
        Self::MoveBytes,
        Self::FillBytes,
        Self::MemoryGrow,
        Self::MemoryInit,
        Self::DataDrop,
        Self::TableGrow,
        Self::TableFill,
        Self::TableCopy,
        Self::TableInit,
        Self::ElemDrop,
        Self::Allocate,
        Self::FillPattern,
        Self::DataAddress,
        Self::ElementsAddress,
        Self::CountCallee,
        Self::NoteFailure,
        Self::Throw,
        Self::Capture,
        Self::Restore,
    ];
}
