//! The host module that every script may import from.

use sealift_runtime::artifact::ValueType::{F32, F64, I32, I64};
use sealift_runtime::artifact::{
    AddressType, FunctionType, GlobalType, Limits, MemoryType, TableType, ValueType,
};
use sealift_runtime::{Error, Global, Linker, Memory, Store, Table, Value};

const NAME: &str = "spectest";

/// They print nothing: scripts cannot assert output, and it would bury the failures.
const FUNCTIONS: [(&str, &[ValueType]); 7] = [
    ("print", &[]),
    ("print_i32", &[I32]),
    ("print_i64", &[I64]),
    ("print_f32", &[F32]),
    ("print_f64", &[F64]),
    ("print_i32_f32", &[I32, F32]),
    ("print_f64_f64", &[F64, F64]),
];

const GLOBALS: [(&str, Value); 4] = [
    ("global_i32", Value::I32(666)),
    ("global_i64", Value::I64(666)),
    ("global_f32", Value::F32(666.6)),
    ("global_f64", Value::F64(666.6)),
];

pub fn define(store: &mut Store, linker: &mut Linker) -> Result<(), Error> {
    for (name, params) in FUNCTIONS {
        let ty = FunctionType { params: params.to_vec(), results: Vec::new() };
        linker.func_new(NAME, name, ty, |_, _, _| Ok(()))?;
    }
    for (name, value) in GLOBALS {
        let ty = GlobalType { value: value.ty(), mutable: false };
        linker.define(NAME, name, Global::new(store, ty, value)?)?;
    }
    let limits = Limits { minimum: 10, maximum: Some(20) };
    for (name, address) in [("table", AddressType::I32), ("table64", AddressType::I64)] {
        let ty = TableType { address, element: ValueType::FUNCREF, limits };
        linker.define(NAME, name, Table::new(store, ty, Value::FuncRef(None))?)?;
    }
    let limits = Limits { minimum: 1, maximum: Some(2) };
    linker.define(NAME, "memory", Memory::new(store, MemoryType::new(limits))?)?;
    Ok(())
}
