//! The form that a table has if nothing can change it.

use sealift_ir::{Class, Module};

/// One slot of a constant table, which is read-only data in the code image. One extra null entry
/// follows the last slot, so an index clamped to the table's length is safe to use.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstantTableEntry {
    /// The [tag](Self::type_tag) of the function's type, or zero for null.
    pub ty: u32,
    /// The offset of the function's code from the start of the table.
    pub code: i32,
}

impl ConstantTableEntry {
    /// The size of an entry in bytes.
    pub const SIZE: u32 = size_of::<Self>() as u32;
    /// The offset of [`Self::ty`].
    pub const TYPE: i32 = std::mem::offset_of!(Self, ty) as i32;
    /// The offset of [`Self::code`].
    pub const CODE: i32 = std::mem::offset_of!(Self, code) as i32;
    /// The entry of an empty slot.
    pub const NULL: Self = Self { ty: 0, code: 0 };

    /// What [`Self::ty`] holds for functions of a type, or of any equal one.
    pub fn type_tag(module: &Module, type_index: u32) -> u32 {
        module.type_numbers(Class::Defined(type_index)).start
    }

    /// The entry as it lies in the image.
    pub fn to_bytes(self) -> [u8; Self::SIZE as usize] {
        let mut bytes = [0; Self::SIZE as usize];
        bytes[Self::TYPE as usize..][..4].copy_from_slice(&self.ty.to_le_bytes());
        bytes[Self::CODE as usize..][..4].copy_from_slice(&self.code.to_le_bytes());
        bytes
    }
}
