//! Sealift as an [`Engine`].

use sealift_runtime::abi::TrapKind;
use sealift_runtime::{Caller, Error, Extern, Instance, Linker, Module, Reference, Store, Value};

use crate::engine::{Engine, HOST_FUNCTION, host_function};
use crate::values::Bits;

pub struct Subject {
    pub store: Store,
    pub instance: Instance,
}

impl Subject {
    pub fn new(module: &Module) -> Result<Self, TrapKind> {
        let (mut store, mut linker) = (Store::with_heap(module.info().heap), Linker::new());
        let function =
            |mut caller: Caller<'_>, value| host_function(caller.memory().unwrap(), value);
        linker.func_wrap(HOST_FUNCTION.0, HOST_FUNCTION.1, function).unwrap();
        let instance = linker.instantiate(&mut store, module).map_err(trap)?;
        Ok(Self { store, instance })
    }

    pub fn deoptimizations(&self) -> u64 {
        self.store.deoptimizations(self.instance).unwrap()
    }

    fn export(&self, name: &str) -> Extern {
        self.store.export(self.instance, name).unwrap()
    }
}

impl Engine for Subject {
    fn call(&mut self, name: &str, arguments: &[Bits]) -> Result<Vec<Bits>, TrapKind> {
        let function = self.export(name).function().unwrap();
        let arguments: Vec<_> = arguments.iter().copied().map(value).collect();
        Ok(self.store.call(function, &arguments).map_err(trap)?.into_iter().map(bits).collect())
    }

    fn global(&self, name: &str) -> Bits {
        bits(self.export(name).global().unwrap().get(&self.store).unwrap())
    }

    fn memory(&self, name: &str) -> &[u8] {
        self.export(name).memory().unwrap().data(&self.store).unwrap()
    }
}

fn trap(error: Error) -> TrapKind {
    match error {
        Error::Trap(trap) if trap.kind == TrapKind::UndefinedElement => TrapKind::TableOutOfBounds,
        Error::Trap(trap) => match trap.kind {
            TrapKind::NullStruct
            | TrapKind::NullArray
            | TrapKind::NullI31
            | TrapKind::CastFailure
            | TrapKind::ArrayOutOfBounds => TrapKind::Unreachable,
            kind => kind,
        },
        _ => panic!("Sealift failed: {error}"),
    }
}

fn value(bits: Bits) -> Value {
    match bits {
        Bits::I32(value) => Value::I32(value),
        Bits::I64(value) => Value::I64(value),
        Bits::F32(bits) => Value::F32(f32::from_bits(bits)),
        Bits::F64(bits) => Value::F64(f64::from_bits(bits)),
        Bits::V128(bits) => Value::V128(bits),
        Bits::FuncRef { .. } => Value::FuncRef(None),
        Bits::ExternRef(number) => Value::ExternRef(number.map(Reference::Host)),
    }
}

fn bits(value: Value) -> Bits {
    match value {
        Value::I32(value) => Bits::I32(value),
        Value::I64(value) => Bits::I64(value),
        Value::F32(value) => Bits::F32(value.to_bits()),
        Value::F64(value) => Bits::F64(value.to_bits()),
        Value::V128(bits) => Bits::V128(bits),
        Value::FuncRef(function) => Bits::FuncRef { is_null: function.is_none() },
        Value::ExternRef(None) => Bits::ExternRef(None),
        Value::ExternRef(Some(Reference::Host(number))) => Bits::ExternRef(Some(number)),
        other => panic!("no module here can make {other:?}"),
    }
}
