//! Finds the globals and tables whose contents never change.

use wasmparser::{CompositeInnerType, ExternalKind, RefType};

use super::uses::Uses;
use super::{ConstExpr, ConstOp, Global, Module, SegmentMode, Table};
use crate::Class;

/// How many slots a module's constant tables may have, together, beyond the items of their segments.
/// Toolchains leave up to a few thousand empty; the limit keeps declared sizes from costing memory.
const MAX_EMPTY_SLOTS: u64 = 1 << 14;

pub(super) fn find_constant_globals(module: &mut Module, uses: &[Uses]) {
    let set = uses.iter().flat_map(|body| &body.set_globals);
    let exposed = exposed(module, ExternalKind::Global, module.globals.len(), set);
    for (index, exposed) in exposed.into_iter().enumerate() {
        let Global { ty, initializer, .. } = &module.globals[index];
        if !(ty.mutable && exposed) {
            module.items.globals[index].constant =
                initializer.as_ref().and_then(|it| it.bits(&module.globals));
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
    let mut spare_slots = MAX_EMPTY_SLOTS;
    let contents = |((table, exposed), segments): ((&Table, bool), Vec<_>)| {
        let holds_functions = match module.class(table.ty.element_type.heap_type()) {
            Some(Class::Defined(ty)) => matches!(
                module.types[ty as usize].composite_type.inner,
                CompositeInnerType::Func(_)
            ),
            _ => table.ty.element_type.nullable() == RefType::FUNCREF,
        };
        let is_closed = !table.imported && !exposed && !table.ty.table64;
        (is_closed && holds_functions)
            .then(|| fill_table(module, table, &segments, &mut spare_slots))?
    };
    let contents: Vec<_> = module.tables.iter().zip(exposed).zip(segments).map(contents).collect();
    let tables = module.items.tables.iter_mut();
    tables.zip(contents).for_each(|(table, contents)| table.constant = contents);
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
/// trap, depends on an import, or leaves more slots empty than are spare.
fn fill_table(
    module: &Module,
    table: &Table,
    segments: &[(&ConstExpr, &[ConstExpr])],
    spare_slots: &mut u64,
) -> Option<Box<[Option<u32>]>> {
    let size = table.ty.initial;
    let item_count: usize = segments.iter().map(|(_, items)| items.len()).sum();
    *spare_slots = spare_slots.checked_sub(size.saturating_sub(item_count as u64))?;
    let filler = table.initializer.as_ref().map_or(Some(None), |it| entry(module, it))?;
    let mut table = vec![filler; size as usize];
    for (offset, items) in segments {
        let start = usize::try_from(offset.bits(&module.globals)?).ok()?;
        let slots = table.get_mut(start..)?.get_mut(..items.len())?;
        for (slot, item) in slots.iter_mut().zip(*items) {
            *slot = entry(module, item)?;
        }
    }
    Some(table.into())
}

/// The function or null that `item` stands for, unless that or its type is unknown.
fn entry(module: &Module, item: &ConstExpr) -> Option<Option<u32>> {
    match *item.ops() {
        [ConstOp::Function(index)] => module.has_exact_type(index).then_some(Some(index)),
        [ConstOp::Null] => Some(None),
        _ => None,
    }
}
