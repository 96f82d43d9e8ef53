//! The tables that lie among the code, since nothing can change them.

use sealift_ir::Module;
use sealift_lower::ConstantTableEntry;

/// The constant tables, each with its index.
pub(crate) fn of(module: &Module) -> impl Iterator<Item = (u32, &[Option<u32>])> {
    (0..module.tables.len() as u32).filter_map(|index| Some((index, module.constant_table(index)?)))
}

/// A constant table. Given an entry's offset in it and the entry's function, `distance` tells how
/// far that function lies from the table's start.
pub(crate) fn bytes(
    module: &Module,
    slots: &[Option<u32>],
    mut distance: impl FnMut(u32, u32) -> i32,
) -> Vec<u8> {
    let entry = |(index, slot): (u32, &Option<u32>)| {
        slot.map_or(ConstantTableEntry::NULL, |function| {
            let type_index = module.functions[function as usize].type_index;
            let code = distance(index * ConstantTableEntry::SIZE, function);
            ConstantTableEntry { ty: ConstantTableEntry::type_tag(module, type_index), code }
        })
    };
    let entries = (0..).zip(slots).map(entry).chain([ConstantTableEntry::NULL]);
    entries.flat_map(ConstantTableEntry::to_bytes).collect()
}

/// Includes the null entry after the last slot.
pub(crate) fn size(slots: &[Option<u32>]) -> usize {
    (slots.len() + 1) * ConstantTableEntry::SIZE as usize
}
