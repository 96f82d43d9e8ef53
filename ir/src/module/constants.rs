//! Finds the globals and tables whose contents never change.

use wasmparser::{ExternalKind, RefType};

use super::uses::Uses;
use super::{ConstExpr, ConstOp, Module, SegmentMode};

/// How many slots a constant table may have beyond the items of its segments. Toolchains leave up
/// to a few thousand empty; the limit keeps a huge declared size from costing any memory.
const MAX_EMPTY_SLOTS: u64 = 1 << 14;

pub(super) fn find_constant_globals(module: &mut Module, uses: &[Uses]) {
    let set = uses.iter().flat_map(|body| &body.set_globals);
    let exposed = exposed(module, ExternalKind::Global, module.globals.len(), set);
    for (global, exposed) in module.globals.iter_mut().zip(exposed) {
        if !(global.ty.mutable && exposed) {
            global.constant = global.initializer.as_ref().and_then(ConstExpr::bits);
        }
    }
}

pub(super) fn find_constant_tables(module: &mut Module, uses: &[Uses]) {
    let touched = uses.iter().flat_map(|body| &body.touched_tables);
    let exposed = exposed(module, ExternalKind::Table, module.tables.len(), touched);
    let mut segments = vec![Vec::new(); module.tables.len()];
    for segment in &module.element_segments {
        if let SegmentMode::Active { target, offset } = &segment.mode {
            segments[*target as usize].push((offset, segment.items.as_slice()));
        }
    }
    for ((table, exposed), segments) in module.tables.iter_mut().zip(exposed).zip(segments) {
        if !table.imported
            && !exposed
            && !table.ty.table64
            && table.ty.element_type == RefType::FUNCREF
        {
            table.constant = fill_table(table.ty.initial, &segments);
        }
    }
}

/// For each of the `count` items of one kind, whether it is exported or among `used`.
fn exposed<'a>(
    module: &'a Module,
    kind: ExternalKind,
    count: usize,
    used: impl Iterator<Item = &'a u32>,
) -> Vec<bool> {
    let exports = module.exports.iter().filter(|export| export.kind == kind);
    let mut exposed = vec![false; count];
    for &index in exports.map(|export| &export.index).chain(used) {
        exposed[index as usize] = true;
    }
    exposed
}

/// Applies segments, each an offset and its items, as instantiation would. Gives up if that would
/// trap or depends on an import.
fn fill_table(size: u64, segments: &[(&ConstExpr, &[ConstExpr])]) -> Option<Box<[Option<u32>]>> {
    let item_count: usize = segments.iter().map(|(_, items)| items.len()).sum();
    if size > item_count as u64 + MAX_EMPTY_SLOTS {
        return None;
    }
    let mut table = vec![None; size as usize];
    for (offset, items) in segments {
        let start = usize::try_from(offset.bits()?).ok()?;
        let slots = table.get_mut(start..)?.get_mut(..items.len())?;
        for (slot, item) in slots.iter_mut().zip(*items) {
            *slot = match item.ops() {
                [ConstOp::Function(index)] => Some(*index),
                [ConstOp::Null] => None,
                _ => return None,
            };
        }
    }
    Some(table.into())
}
