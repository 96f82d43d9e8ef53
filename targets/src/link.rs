//! Lays out compiled units and constant tables in one position-independent image.

use std::ops::Range;

use cranelift_codegen::TextSectionBuilder;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::TargetIsa;
use rustc_hash::FxHashMap;
use sealift_ir::hints::Priority;
use sealift_ir::{Body, Module};
use sealift_lower::{ConstantTableEntry, Symbol};
use sealift_runtime::artifact::{CodeMap, FunctionSymbol};

use crate::codegen::{Code, Relocation};
use crate::sites::Sites;
use crate::unit::Unit;
use crate::{CompileError, constant_tables, relocate};

/// A whole fetch block, so that a function's speed depends little on what precedes it.
const FUNCTION_ALIGNMENT: u32 = 32;

/// Calls and table entries hold signed 32-bit distances.
const MAX_IMAGE_SIZE: usize = i32::MAX as usize;

/// The most that it takes to extend a call which cannot reach its target.
const VENEER_SIZE: usize = 20;

/// A module's linked code.
pub(crate) struct Image {
    pub code: Vec<u8>,
    pub map: CodeMap,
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
    mut units: Vec<(Unit, Box<Code>)>,
) -> Result<Image, CompileError> {
    units.sort_by_cached_key(|&(unit, _)| layout_rank(module, unit));
    let tables: Vec<_> = constant_tables::of(module).collect();

    let code_sizes = units.iter().map(|(_, code)| {
        code.bytes.len() + alignment(code) as usize + code.relocations.len() * VENEER_SIZE
    });
    let padding = ConstantTableEntry::SIZE as usize;
    let table_sizes = tables.iter().map(|(_, slots)| constant_tables::size(slots) + padding);
    if code_sizes.chain(table_sizes).sum::<usize>() > MAX_IMAGE_SIZE {
        return Err(CompileError::CodeTooLarge);
    }

    let unit_symbols = units.iter().map(|&(unit, _)| unit.symbol());
    let table_symbols = tables.iter().map(|&(index, _)| Some(Symbol::ConstantTable(index)));
    let labels: FxHashMap<_, _> = unit_symbols.chain(table_symbols).flatten().zip(0..).collect();
    let source_map = Sites::map_with_room(units.iter().map(|(_, code)| &code.sites));
    let mut linker = Linker {
        module,
        text: isa.text_section_builder(labels.len()),
        labels,
        label_offsets: Vec::new(),
        addresses: Vec::new(),
        map: CodeMap { source_map, ..CodeMap::default() },
        extents: FxHashMap::default(),
    };
    for (unit, code) in units {
        linker.append_unit(unit, *code);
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

pub(crate) fn alignment(code: &Code) -> u32 {
    code.alignment.max(FUNCTION_ALIGNMENT)
}

/// Each function's name, with the extent that `code_of` gives it.
pub(crate) fn function_symbols(
    module: &Module,
    code_of: impl Fn(u32) -> Range<u32>,
) -> Vec<FunctionSymbol> {
    let name = |index| module.function_name(index).map(Into::into);
    let symbol = |index| FunctionSymbol { name: name(index), code: code_of(index) };
    (0..module.functions.len() as u32).map(symbol).collect()
}

struct Linker<'a> {
    module: &'a Module,
    text: Box<dyn TextSectionBuilder>,
    /// The builder knows a symbol by the order in which it is appended.
    labels: FxHashMap<Symbol, usize>,
    label_offsets: Vec<u32>,
    /// The references that the builder cannot resolve, by their offsets in the image, with labels.
    addresses: Vec<(Relocation, usize)>,
    map: CodeMap,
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
        for &relocation in &code.relocations {
            let (offset, label) = (start + relocation.offset, self.label(relocation.target));
            if !self.text.resolve_reloc(offset.into(), relocation.kind, relocation.addend, label) {
                self.addresses.push((Relocation { offset, ..relocation }, label));
            }
        }
        self.extents.insert(unit, start..start + code.bytes.len() as u32);
        code.describe_in(&mut self.map, start);
    }

    fn label(&self, symbol: Symbol) -> usize {
        match symbol {
            Symbol::Identity(index) => self.labels[&Symbol::Function(index, Body::Main)],
            _ => self.labels[&symbol],
        }
    }

    /// The table's functions must have been appended.
    fn append_table(&mut self, slots: &[Option<u32>]) {
        let start =
            self.append(true, &vec![0; constant_tables::size(slots)], ConstantTableEntry::SIZE);
        let bytes = constant_tables::bytes(self.module, slots, |_, function| {
            self.extents[&Unit::Function(function, Body::Main)].start as i32 - start as i32
        });
        self.text.write(start.into(), &bytes);
    }

    fn finish(self) -> Image {
        let Self { module, mut text, mut map, extents, .. } = self;
        map.source_map.functions = function_symbols(module, |index| {
            extents.get(&Unit::Function(index, Body::Main)).cloned().unwrap_or_default()
        });
        let mut code = text.finish(&mut ControlPlane::default());
        for (Relocation { offset, kind, addend, .. }, label) in self.addresses {
            let target = self.label_offsets[label].wrapping_add(addend as u32);
            let field = relocate::field(&mut code, offset);
            *field = relocate::aim(u32::from_le_bytes(*field), kind, offset, target).to_le_bytes();
        }
        Image { code, map, extents }
    }
}
