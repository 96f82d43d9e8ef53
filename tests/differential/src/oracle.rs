//! The wasmi interpreter as an [`Engine`].

use sealift::TrapKind;
use wasmi::errors::{ErrorKind, InstantiationError};
use wasmi::{
    Caller, Config, ExternRef, F32, F64, Global, Instance, Linker, Memory, MemoryType, Module,
    Mutability, Nullable, Store, TrapCode, Val,
};

use crate::engine::{Engine, HOST, HOST_FUNCTION, HOST_GLOBALS, HOST_MEMORY, host_function};
use crate::values::Bits;

/// More than any generated module reaches.
const MAX_CALL_DEPTH: usize = 10_000;
const MAX_STACK_BYTES: usize = 64 << 20;

pub struct Oracle {
    store: Store<()>,
    instance: Instance,
}

impl Oracle {
    pub fn new(module: &[u8]) -> Result<Self, TrapKind> {
        let mut config = Config::default();
        config.set_max_recursion_depth(MAX_CALL_DEPTH).set_max_stack_height(MAX_STACK_BYTES);
        config.ignore_custom_sections(true).wasm_custom_page_sizes(true).wasm_wide_arithmetic(true);
        let engine = wasmi::Engine::new(&config);
        let (mut store, mut linker) = (Store::new(&engine, ()), Linker::new(&engine));
        let function = |mut caller: Caller<()>, value: i32| {
            let memory = caller.get_export("memory").unwrap().into_memory().unwrap();
            host_function(memory.data_mut(&mut caller), value)
        };
        linker.func_wrap(HOST, HOST_FUNCTION, function).unwrap();
        define_state(&mut store, &mut linker);
        let module = Module::new(&engine, module).unwrap();
        let instance = linker.instantiate_and_start(&mut store, &module).map_err(trap)?;
        Ok(Self { store, instance })
    }

    fn bits(&self, value: &Val) -> Bits {
        match value {
            Val::I32(value) => Bits::I32(*value),
            Val::I64(value) => Bits::I64(*value),
            Val::F32(value) => Bits::F32(value.to_bits()),
            Val::F64(value) => Bits::F64(value.to_bits()),
            Val::V128(value) => Bits::V128(value.as_u128()),
            Val::FuncRef(function) => Bits::FuncRef { is_null: function.is_null() },
            Val::ExternRef(Nullable::Null) => Bits::ExternRef(None),
            Val::ExternRef(Nullable::Val(reference)) => {
                Bits::ExternRef(reference.data(&self.store).downcast_ref().copied())
            }
        }
    }
}

impl Engine for Oracle {
    fn call(&mut self, name: &str, arguments: &[Bits]) -> Result<Vec<Bits>, TrapKind> {
        let function = self.instance.get_func(&self.store, name).unwrap();
        let arguments: Vec<_> =
            arguments.iter().map(|&bits| value(&mut self.store, bits)).collect();
        let ty = function.ty(&self.store);
        let mut results: Vec<_> = ty.results().iter().copied().map(Val::default_for_ty).collect();
        function.call(&mut self.store, &arguments, &mut results).map_err(trap)?;
        Ok(results.iter().map(|value| self.bits(value)).collect())
    }

    fn global(&self, name: &str) -> Bits {
        self.bits(&self.instance.get_global(&self.store, name).unwrap().get(&self.store))
    }

    fn memory(&self, name: &str) -> &[u8] {
        self.instance.get_memory(&self.store, name).unwrap().data(&self.store)
    }
}

fn define_state(store: &mut Store<()>, linker: &mut Linker<()>) {
    let (name, minimum, maximum) = HOST_MEMORY;
    let memory = Memory::new(&mut *store, MemoryType::new(minimum, Some(maximum)));
    linker.define(HOST, name, memory.unwrap()).unwrap();
    for (name, bits) in HOST_GLOBALS {
        let value = value(store, bits);
        linker.define(HOST, name, Global::new(&mut *store, value, Mutability::Var)).unwrap();
    }
}

fn value(store: &mut Store<()>, bits: Bits) -> Val {
    match bits {
        Bits::I32(value) => Val::I32(value),
        Bits::I64(value) => Val::I64(value),
        Bits::F32(bits) => Val::F32(F32::from_bits(bits)),
        Bits::F64(bits) => Val::F64(F64::from_bits(bits)),
        Bits::V128(bits) => Val::V128(bits.into()),
        Bits::FuncRef { .. } => Val::FuncRef(Nullable::Null),
        Bits::ExternRef(None) => Val::ExternRef(Nullable::Null),
        Bits::ExternRef(Some(number)) => {
            Val::ExternRef(Nullable::Val(ExternRef::new(store, number)))
        }
    }
}

fn trap(error: wasmi::Error) -> TrapKind {
    if let ErrorKind::Instantiation(InstantiationError::ElementSegmentDoesNotFit { .. }) =
        error.kind()
    {
        return TrapKind::TableOutOfBounds;
    }
    match error.as_trap_code() {
        Some(TrapCode::UnreachableCodeReached) => TrapKind::Unreachable,
        Some(TrapCode::MemoryOutOfBounds) => TrapKind::MemoryOutOfBounds,
        Some(TrapCode::TableOutOfBounds) => TrapKind::TableOutOfBounds,
        Some(TrapCode::IndirectCallToNull) => TrapKind::UninitializedElement,
        Some(TrapCode::IntegerDivisionByZero) => TrapKind::DivideByZero,
        Some(TrapCode::IntegerOverflow) => TrapKind::IntegerOverflow,
        Some(TrapCode::BadConversionToInteger) => TrapKind::InvalidConversion,
        Some(TrapCode::BadSignature) => TrapKind::IndirectCallTypeMismatch,
        _ => panic!("wasmi failed: {error}"),
    }
}
