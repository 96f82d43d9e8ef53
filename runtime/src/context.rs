//! The memory behind an instance's context pointer.

use std::io;

use crate::Error;
use crate::abi::{CONTEXT_GUARD, ContextLayout, FIXED_CONTEXT, Placement, memory_reservation};
use crate::artifact::MemoryType;
use crate::sys::{self, Access, Mapping};

/// An instance's fields and the guard above them.
pub(crate) struct Context {
    pub(crate) layout: ContextLayout,
    mapping: Mapping,
}

impl Context {
    /// Maps zeroed fields and, if asked, reserves a memory's address space directly above them.
    pub(crate) fn new(
        layout: ContextLayout,
        placement: Placement,
        memory: Option<MemoryType>,
    ) -> Result<(Self, Option<Mapping>), Error> {
        let below = sys::round_to_pages(layout.scratch().unsigned_abs() as usize);
        let length = below + memory.map_or(0, |ty| memory_reservation(ty.address));
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::AlreadyExists => Error::FixedAddressTaken,
            _ => Error::Allocation { what: "address space for an instance", error },
        };
        let mut mapping = match (placement, FIXED_CONTEXT.checked_sub(below)) {
            (Placement::Relative, _) => Mapping::reserve(length),
            (Placement::Fixed, Some(start)) => Mapping::reserve_at(start, length),
            (Placement::Fixed, None) => Err(io::ErrorKind::OutOfMemory.into()),
        }
        .map_err(failed)?;
        mapping.protect(0..below - CONTEXT_GUARD, Access::ReadWrite).map_err(failed)?;
        let memory = memory.map(|_| mapping.split_off(below));
        Ok((Self { layout, mapping }, memory))
    }

    /// The context pointer.
    pub(crate) fn pointer(&self) -> *mut u8 {
        self.mapping.start().wrapping_add(self.mapping.bytes().len())
    }

    /// The address of the field at an offset that the layout gives.
    pub(crate) fn field<T>(&self, offset: i32) -> *mut T {
        self.pointer().wrapping_offset(offset as isize).cast()
    }
}
