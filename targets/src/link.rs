//! Lays out compiled units and constant tables in one position-independent image.

use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_codegen::TextSectionBuilder;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::TargetIsa;
use rustc_hash::FxHashMap;
use sealift_ir::hints::Priority;
use sealift_ir::{Body, Module};
use sealift_lower::{ConstantTableEntry, Symbol};
use sealift_runtime::artifact::{FunctionSymbol, Handler, SourceMap, StackMaps};

use crate::codegen::{Code, Relocation, Unit};
use crate::sites::Sites;
use crate::{CompileError, page_address};

/// A whole fetch block, so that a function's speed depends little on what precedes it.
const FUNCTION_ALIGNMENT: u32 = 32;

/// Calls and table entries hold signed 32-bit distances.
const MAX_IMAGE_SIZE: usize = i32::MAX as usize;

/// The most that it takes to extend a call which cannot reach its target.
const VENEER_SIZE: usize = 20;

/// A module's linked code.
pub(crate) struct Image {
    pub code: Vec<u8>,
    pub source_map: SourceMap,
    pub handlers: Vec<Handler>,
    pub stack_maps: StackMaps,
    pub extents: FxHashMap<Unit, Range<u32>>,
}

impl Image {
    /// Where a unit's code starts, if it has any.
    pub fn start(&self, unit: Unit) -> Option<u32> {
        self.extents.get(&unit).map(|extent| extent.start)
    }
}

/// Links `units`, which include every function that they or a constant table refer to.
pub(crate) fn link(
    isa: &dyn TargetIsa,
    module: &Module,
    units: BTreeMap<Unit, Code>,
) -> Result<Image, CompileError> {
    let mut units = Vec::from_iter(units);
    units.sort_by_cached_key(|&(unit, _)| layout_rank(module, unit));
    let tables: Vec<_> = (0..module.tables.len() as u32)
        .filter_map(|index| Some((index, module.constant_table(index)?)))
        .collect();

    let code_sizes = units.iter().map(|(_, code)| {
        code.bytes.len() + alignment(code) as usize + code.relocations.len() * VENEER_SIZE
    });
    let padding = ConstantTableEntry::SIZE as usize;
    let table_sizes = tables.iter().map(|(_, slots)| table_size(slots) + padding);
    if code_sizes.chain(table_sizes).sum::<usize>() > MAX_IMAGE_SIZE {
        return Err(CompileError::CodeTooLarge);
    }

    let unit_symbols = units.iter().map(|&(unit, _)| unit.symbol());
    let table_symbols = tables.iter().map(|&(index, _)| Some(Symbol::ConstantTable(index)));
    let labels: FxHashMap<_, _> = unit_symbols.chain(table_symbols).flatten().zip(0..).collect();
    let mut linker = Linker {
        module,
        text: isa.text_section_builder(labels.len()),
        labels,
        label_offsets: Vec::new(),
        addresses: Vec::new(),
        source_map: Sites::map_with_room(units.iter().map(|(_, code)| &code.sites)),
        handlers: Vec::new(),
        stack_maps: StackMaps::default(),
        extents: FxHashMap::default(),
    };
    for (unit, code) in units {
        linker.append_unit(unit, code);
    }
    for (_, slots) in tables {
        linker.append_table(slots);
    }
    Ok(linker.finish())
}

/// Functions with a priority hint come first, hottest first, so that they share pages.
fn layout_rank(module: &Module, unit: Unit) -> impl Ord + use<> {
    let priority = match unit {
        Unit::Function(_, Body::Generic) | Unit::EntryThunk(_) => None,
        Unit::Function(index, _) => module.hints.function(index).priority,
    };
    let hinted_rank =
        priority.map(|hint| (hint.optimization.unwrap_or(Priority::RUN_ONCE), hint.compilation));
    (hinted_rank.is_none(), hinted_rank, unit)
}

fn alignment(code: &Code) -> u32 {
    code.alignment.max(FUNCTION_ALIGNMENT)
}

/// Includes the null entry after the last slot.
fn table_size(slots: &[Option<u32>]) -> usize {
    (slots.len() + 1) * ConstantTableEntry::SIZE as usize
}

struct Linker<'a> {
    module: &'a Module,
    text: Box<dyn TextSectionBuilder>,
    /// The builder knows a symbol by the order in which it is appended.
    labels: FxHashMap<Symbol, usize>,
    label_offsets: Vec<u32>,
    /// The references that the builder cannot resolve, by their offsets in the image.
    addresses: Vec<Relocation>,
    source_map: SourceMap,
    stack_maps: StackMaps,
    handlers: Vec<Handler>,
    extents: FxHashMap<Unit, Range<u32>>,
}

impl Linker<'_> {
    fn append(&mut self, labeled: bool, bytes: &[u8], alignment: u32) -> u32 {
        let start =
            self.text.append(labeled, bytes, alignment, &mut ControlPlane::default()) as u32;
        self.label_offsets.extend(labeled.then_some(start));
        start
    }

    fn append_unit(&mut self, unit: Unit, code: Code) {
        let start = self.append(unit.symbol().is_some(), &code.bytes, alignment(&code));
        for relocation in code.relocations {
            let (offset, label) = (start + relocation.offset, self.labels[&relocation.target]);
            if !self.text.resolve_reloc(offset.into(), relocation.kind, relocation.addend, label) {
                self.addresses.push(Relocation { offset, ..relocation });
            }
        }
        self.handlers.extend(code.handlers.iter().map(|handler| Handler {
            return_address: start + handler.return_address,
            landing: start + handler.landing,
            ..*handler
        }));
        code.sites.append_to(&mut self.source_map, &mut self.stack_maps, start);
        self.extents.insert(unit, start..start + code.bytes.len() as u32);
    }

    /// The table's functions must have been appended.
    fn append_table(&mut self, slots: &[Option<u32>]) {
        let nulls = ConstantTableEntry::NULL.to_bytes().repeat(slots.len() + 1);
        let start = self.append(true, &nulls, ConstantTableEntry::SIZE);
        let offsets = (u64::from(start)..).step_by(ConstantTableEntry::SIZE as usize);
        for (slot, offset) in slots.iter().zip(offsets) {
            let Some(function) = *slot else { continue };
            let type_index = self.module.functions[function as usize].type_index;
            let entry = ConstantTableEntry {
                ty: ConstantTableEntry::type_tag(self.module, type_index),
                code: self.extents[&Unit::Function(function, Body::Main)].start as i32
                    - start as i32,
            };
            self.text.write(offset, &entry.to_bytes());
        }
    }

    fn finish(self) -> Image {
        let Self { module, mut text, mut source_map, stack_maps, handlers, extents, .. } = self;
        let symbol = |index| FunctionSymbol {
            name: module.function_name(index).map(Into::into),
            code: extents.get(&Unit::Function(index, Body::Main)).cloned().unwrap_or_default(),
        };
        source_map.functions = (0..module.functions.len() as u32).map(symbol).collect();
        let mut code = text.finish(&mut ControlPlane::default());
        for Relocation { offset, kind, target, addend } in self.addresses {
            let target = self.label_offsets[self.labels[&target]].wrapping_add(addend as u32);
            page_address::patch(&mut code, offset, kind, target);
        }
        Image { code, source_map, stack_maps, handlers, extents }
    }
}
