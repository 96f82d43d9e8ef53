//! Restates a module's types in the runtime's terms.

use sealift_ir::{Module, storage_bytes};
use sealift_runtime::artifact::{
    DefinedType, FieldType, FunctionType, HeapType, RefType, Shape, TypeKind, ValueType,
};
use wasmparser::{AbstractHeapType, CompositeInnerType, ValType};

const NO_CONTINUATIONS: &str = "validation rejects continuations";

pub(super) fn defined_type(module: &Module, index: u32) -> DefinedType {
    let ty = &module.types[index as usize];
    let list = |types: &[ValType]| types.iter().map(|&ty| value_type(module, ty)).collect();
    let field = |&field: &wasmparser::FieldType| FieldType {
        value: value_type(module, field.element_type.unpack()),
        bytes: storage_bytes(field),
        mutable: field.mutable,
    };
    let shape = match &ty.composite_type.inner {
        CompositeInnerType::Func(ty) => {
            Shape::Func(FunctionType { params: list(ty.params()), results: list(ty.results()) })
        }
        CompositeInnerType::Struct(ty) => Shape::Struct(ty.fields.iter().map(field).collect()),
        CompositeInnerType::Array(ty) => Shape::Array(field(&ty.0)),
        CompositeInnerType::Cont(_) => unreachable!("{NO_CONTINUATIONS}"),
    };
    DefinedType { shape, supertype: module.supertype(index), is_final: ty.is_final }
}

pub(super) fn value_type(module: &Module, ty: ValType) -> ValueType {
    match ty {
        ValType::I32 => ValueType::I32,
        ValType::I64 => ValueType::I64,
        ValType::F32 => ValueType::F32,
        ValType::F64 => ValueType::F64,
        ValType::V128 => ValueType::V128,
        ValType::Ref(ty) => ValueType::Ref(RefType {
            nullable: ty.is_nullable(),
            heap: heap_type(module, ty.heap_type()),
        }),
    }
}

fn heap_type(module: &Module, ty: wasmparser::HeapType) -> HeapType {
    match ty {
        wasmparser::HeapType::Abstract { ty, .. } => abstract_type(ty),
        wasmparser::HeapType::Concrete(index) | wasmparser::HeapType::Exact(index) => {
            let index = index.as_module_index().expect("a module's types name others by index");
            let kind = match module.types[index as usize].composite_type.inner {
                CompositeInnerType::Func(_) => TypeKind::Func,
                CompositeInnerType::Struct(_) => TypeKind::Struct,
                CompositeInnerType::Array(_) => TypeKind::Array,
                CompositeInnerType::Cont(_) => unreachable!("{NO_CONTINUATIONS}"),
            };
            HeapType::Defined(kind, index)
        }
    }
}

fn abstract_type(ty: AbstractHeapType) -> HeapType {
    match ty {
        AbstractHeapType::Func => HeapType::Func,
        AbstractHeapType::NoFunc => HeapType::NoFunc,
        AbstractHeapType::Extern => HeapType::Extern,
        AbstractHeapType::NoExtern => HeapType::NoExtern,
        AbstractHeapType::Exn => HeapType::Exn,
        AbstractHeapType::NoExn => HeapType::NoExn,
        AbstractHeapType::Any => HeapType::Any,
        AbstractHeapType::Eq => HeapType::Eq,
        AbstractHeapType::I31 => HeapType::I31,
        AbstractHeapType::Struct => HeapType::Struct,
        AbstractHeapType::Array => HeapType::Array,
        AbstractHeapType::None => HeapType::None,
        AbstractHeapType::Cont | AbstractHeapType::NoCont => unreachable!("{NO_CONTINUATIONS}"),
    }
}
