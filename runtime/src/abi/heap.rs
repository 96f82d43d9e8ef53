//! References, and the objects that they refer to.
//!
//! Read as a signed number, a reference is one of these. So one comparison tells each kind from
//! the rest, and gives the same answer after the object has moved.
//!
//! | Value | Meaning |
//! |---|---|
//! | above 0 | the address of an object or of a [`FunctionRecord`](super::FunctionRecord) |
//! | 0 | null |
//! | [`LEAST_I31`] to -1 | an `i31`, in the low bits |
//! | below that | a number of the host, in the low bits |
//!
//! Objects and function records start with the `u32` id of their type, which is never zero.

/// The reference to the `i31` zero.
pub const LEAST_I31: i64 = i32::MIN as i64;

/// Every object's address and size is a multiple of this.
pub const OBJECT_ALIGNMENT: u32 = 8;

/// The offset of an array's `u32` length.
pub const ARRAY_LENGTH: u32 = 4;

/// The offset of an array's first element.
pub const ARRAY_ELEMENTS: u32 = 8;

/// The most elements that an array can have, so that its length is positive as an `i32` too.
pub const MAX_ARRAY_LENGTH: u32 = i32::MAX as u32;

/// How far past the end of a new object its initialization may write.
pub const ALLOCATION_SLACK: usize = 16;

/// What stands for all structs in a list of [ancestors](HeapRecord::ancestors). It is no type's id.
pub const STRUCT_CLASS: u32 = u32::MAX;
/// The same for all arrays.
pub const ARRAY_CLASS: u32 = u32::MAX - 1;

/// What compiled code sees of a store's heap.
#[repr(C)]
#[derive(Debug)]
pub struct HeapRecord {
    /// The address of the next object. Code allocates by raising it, as far as `limit`.
    pub top: usize,
    /// Where the room for new objects ends.
    pub limit: usize,
    /// For each type id, zero included, a list: how many ancestors the type has, those from the
    /// most general on, then its own id. The first is [`STRUCT_CLASS`], [`ARRAY_CLASS`] or, for a
    /// function, zero. The lists never change, but a host function may replace this pointer.
    pub ancestors: *const *const u32,
}

/// The addresses among which all of a store's objects lie, and nothing else of the process.
///
/// Compiled code follows a reference as `reference & mask | start`. That changes no real one. But a
/// processor that speculates past a bounds check or a cast can take any number for a reference, and
/// this keeps it in the heap. A guard after the window covers any index or length.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HeapWindow {
    /// The first address, which is a multiple of the size.
    pub start: usize,
    /// One less than the size, which is a power of two.
    pub mask: usize,
}

/// Where the fields of a struct lie. A subtype's first fields lie where its supertype's do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StructLayout {
    /// The offset of each field.
    pub offsets: Box<[u32]>,
    /// The size of the object.
    pub size: u32,
}

impl StructLayout {
    /// Lays out fields of these sizes. The four bytes after the type id go to the first that fit.
    pub fn new(sizes: impl Iterator<Item = u32>) -> Self {
        let (mut gap, mut end) = (size_of::<u32>() as u32, OBJECT_ALIGNMENT);
        let place = |size: u32| {
            let fits_gap = gap.next_multiple_of(size) + size <= OBJECT_ALIGNMENT;
            let next = if fits_gap { &mut gap } else { &mut end };
            *next = next.next_multiple_of(size.min(OBJECT_ALIGNMENT)) + size;
            *next - size
        };
        let offsets = sizes.map(place).collect();
        Self { offsets, size: end.next_multiple_of(OBJECT_ALIGNMENT) }
    }
}

/// The size of an array object.
pub fn array_size(element_bytes: u32, length: u32) -> usize {
    let elements = element_bytes as usize * length as usize;
    (ARRAY_ELEMENTS as usize + elements).next_multiple_of(OBJECT_ALIGNMENT as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_fields_share_the_header() {
        let layout = StructLayout::new([8, 1, 4, 2, 16, 1].into_iter());
        assert_eq!((&*layout.offsets, layout.size), (&[8, 4, 16, 6, 24, 40][..], 48));
    }
}
