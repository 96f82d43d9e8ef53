//! Objects that the runtime makes itself. Nothing here collects.

use super::Heap;
use crate::abi::{ARRAY_ELEMENTS, MAX_ARRAY_LENGTH, Slot, array_size};

/// The id of the type of an object or a function.
///
/// # Safety
///
/// `reference` must be the address of one.
pub(crate) unsafe fn type_id_at(reference: u64) -> u32 {
    // SAFETY: both start with the id.
    unsafe { *(reference as *const u32) }
}

/// # Safety
///
/// The `bytes` at `address` must be part of a new object.
unsafe fn initialize(address: usize, value: Slot, bytes: usize) {
    // SAFETY: the caller vouches for the place, and no field is larger than a slot.
    unsafe { (address as *mut u8).copy_from_nonoverlapping(value.to_le_bytes().as_ptr(), bytes) }
}

impl Heap {
    fn new_object(&self, id: u32, length: u32, size: usize) -> Option<usize> {
        let object = self.allocate(size)?;
        // SAFETY: no object is smaller than its header.
        unsafe { *(object as *mut [u32; 2]) = [id, length] };
        Some(object)
    }

    /// A struct whose first fields are `values` and whose others are zero, if it fits the limit.
    pub(crate) fn new_struct(&self, id: u32, values: &[Slot]) -> Option<u64> {
        let registry = self.registry.borrow();
        let ty = registry.get(id);
        let object = self.new_object(id, 0, ty.bytes as usize)?;
        for (index, &(offset, bytes)) in ty.fields.iter().enumerate() {
            let value = values.get(index).copied().unwrap_or(0);
            // SAFETY: the field is part of the object.
            unsafe { initialize(object + offset as usize, value, bytes.into()) };
        }
        Some(object as u64)
    }

    /// Copies a struct's fields to the start of `values`.
    ///
    /// # Safety
    ///
    /// `object` must be the address of one.
    pub(crate) unsafe fn read_struct(&self, object: u64, values: &mut [Slot]) {
        let registry = self.registry.borrow();
        // SAFETY: the type says where the object's fields are, and none is larger than a slot.
        unsafe {
            for (value, &(offset, bytes)) in
                values.iter_mut().zip(&registry.get(type_id_at(object)).fields)
            {
                let field = (object as *const u8).add(offset as usize);
                field.copy_to_nonoverlapping(std::ptr::from_mut(value).cast(), bytes.into());
            }
        }
    }

    /// An array that has the `element` of each index, if it fits the limit.
    pub(crate) fn new_array(
        &self,
        id: u32,
        length: u32,
        element: impl Fn(usize) -> Slot,
    ) -> Option<u64> {
        if length > MAX_ARRAY_LENGTH {
            return None;
        }
        let bytes = self.registry.borrow().get(id).bytes;
        let object = self.new_object(id, length, array_size(bytes, length))?;
        let (first, bytes) = (object + ARRAY_ELEMENTS as usize, bytes as usize);
        for index in 0..length as usize {
            // SAFETY: the element is part of the object.
            unsafe { initialize(first + index * bytes, element(index), bytes) };
        }
        Some(object as u64)
    }
}
