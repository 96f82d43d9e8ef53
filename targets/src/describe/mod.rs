//! Restates a module in the runtime's terms, which do not depend on the compiler's.

mod constants;
mod data;
mod types;

use cranelift_codegen::isa::TargetIsa;
use rustc_hash::FxHashMap;
use sealift_ir::{self as ir, Body, Class, Module, SegmentMode};
use sealift_lower::Environment;
use sealift_runtime::artifact::{
    AddressType, CodeMap, ConstExpr, ElementMode, ElementSegment, Export, ExternKind, FunctionInfo,
    GlobalInfo, GlobalType, Import, Limits, MemoryType, ModuleInfo, TableType,
};
use wasmparser::{ExternalKind, TypeRef};

use self::constants::{const_expr, const_op, segment_target};
pub(crate) use self::data::data;
use self::data::data_segments;
use self::types::{defined_type, value_type};
use crate::unit::Unit;
use crate::{Options, cpu};

/// The code offset of a function that has no code: past the end of any image.
const NO_CODE: u32 = u32::MAX;

/// Everything that instantiation needs to know about a module. `start` tells where a unit begins,
/// and `stored_bytes` how much a failing guard may store.
pub(crate) fn module_info(
    environment: &Environment<'_>,
    isa: &dyn TargetIsa,
    options: &Options,
    start: impl Fn(Unit) -> Option<u32>,
    map: &CodeMap,
    stored_bytes: u32,
) -> ModuleInfo {
    let module = environment.module;
    let entry_thunk = |index| start(Unit::EntryThunk(module.canonical_type(index)));
    let function = |(index, function): (u32, &ir::Function)| FunctionInfo {
        type_index: function.type_index,
        code_offset: start(Unit::Function(index, Body::Main)).unwrap_or(NO_CODE),
    };
    let segments = module.element_segments.iter();
    ModuleInfo {
        target: environment.machine.target,
        placement: environment.placement,
        cpu_features: cpu::features(isa),
        types: (0..module.types.len() as u32).map(|index| defined_type(module, index)).collect(),
        recursion_groups: module.recursion_groups.clone(),
        type_numbers: (0..module.types.len() as u32)
            .map(|index| module.type_numbers(Class::Defined(index)).start)
            .collect(),
        referenced_functions: (0..)
            .zip(&module.functions)
            .filter(|(_, it)| it.is_referenced)
            .map(|(index, _)| index)
            .collect(),
        table_initializers: (0..)
            .zip(&module.tables)
            .filter_map(|(index, table)| {
                Some((index, const_expr(module, table.initializer.as_ref()?)))
            })
            .collect(),
        entry_thunks: (0..module.types.len() as u32).map(entry_thunk).collect(),
        imports: imports(module),
        functions: (0..).zip(&module.functions).map(function).collect(),
        tables: (0..module.tables.len() as u32).map(|index| table(module, index)).collect(),
        constant_table_elements: (0..)
            .zip(&module.tables)
            .filter_map(|(index, table)| module.constant_table(index).map(|_| table.ty.initial))
            .sum(),
        memories: module.memories.iter().map(memory).collect(),
        globals: module.globals.iter().map(|it| global(module, it)).collect(),
        tags: module.tags.clone(),
        handlers: map.handlers.clone(),
        exports: module.exports.iter().map(export).collect(),
        start: module.start,
        element_segments: segments.map(|segment| element_segment(module, segment)).collect(),
        data_segments: data_segments(module),
        scratch_bytes: environment.layout.scratch_bytes.max(stored_bytes),
        stack_maps: map.stack_maps.clone(),
        heap: options.heap,
    }
}

/// A constant table lives in the code image, so the runtime is told that it is empty.
fn table(module: &Module, index: u32) -> TableType {
    let ty = module.tables[index as usize].ty;
    let size = if module.constant_table(index).is_some() { 0 } else { ty.initial };
    TableType {
        address: address_type(ty.table64),
        element: value_type(module, ty.element_type.into()),
        limits: Limits { minimum: size, maximum: ty.maximum },
    }
}

fn memory(&ir::Memory { ty, .. }: &ir::Memory) -> MemoryType {
    MemoryType {
        address: address_type(ty.memory64),
        limits: Limits { minimum: ty.initial, maximum: ty.maximum },
        page_size_log2: ty.page_size_log2(),
    }
}

fn element_segment(module: &Module, segment: &ir::ElementSegment) -> ElementSegment {
    let mode = match &segment.mode {
        SegmentMode::Passive => ElementMode::Passive,
        SegmentMode::Active { target, offset } if module.constant_table(*target).is_none() => {
            ElementMode::Active(segment_target(module, *target, offset))
        }
        // The segment keeps its index, and looks to instructions as if it had been dropped.
        SegmentMode::Active { .. } | SegmentMode::Declared => {
            return ElementSegment { mode: ElementMode::Declared, items: ConstExpr(Vec::new()) };
        }
    };
    let ops = segment.items.iter().flat_map(ir::ConstExpr::ops);
    let items = ConstExpr(ops.map(|&op| const_op(module, op)).collect());
    ElementSegment { mode, items }
}

fn imports(module: &Module) -> Vec<Import> {
    let mut counts = FxHashMap::<_, u32>::default();
    let describe = |import: &ir::Import| {
        let kind = match import.ty {
            TypeRef::Func(_) | TypeRef::FuncExact(_) => ExternKind::Function,
            TypeRef::Table(_) => ExternKind::Table,
            TypeRef::Memory(_) => ExternKind::Memory,
            TypeRef::Global(_) => ExternKind::Global,
            TypeRef::Tag(_) => ExternKind::Tag,
        };
        let count = counts.entry(std::mem::discriminant(&kind)).or_default();
        let index = std::mem::replace(count, *count + 1);
        Import { module: import.module.clone(), field: import.name.clone(), kind, index }
    };
    module.imports.iter().map(describe).collect()
}

fn export(export: &ir::Export) -> Export {
    let kind = match export.kind {
        ExternalKind::Func | ExternalKind::FuncExact => ExternKind::Function,
        ExternalKind::Table => ExternKind::Table,
        ExternalKind::Memory => ExternKind::Memory,
        ExternalKind::Global => ExternKind::Global,
        ExternalKind::Tag => ExternKind::Tag,
    };
    Export { name: export.name.clone(), kind, index: export.index }
}

fn global(module: &Module, global: &ir::Global) -> GlobalInfo {
    let ty = GlobalType {
        value: value_type(module, global.ty.content_type),
        mutable: global.ty.mutable,
    };
    GlobalInfo { ty, initializer: global.initializer.as_ref().map(|it| const_expr(module, it)) }
}

fn address_type(is_64_bit: bool) -> AddressType {
    if is_64_bit { AddressType::I64 } else { AddressType::I32 }
}
