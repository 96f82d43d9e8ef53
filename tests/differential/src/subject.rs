//! Sealift as an [`Engine`].

use sealift::{
    Caller, Extern, Global, GlobalType, Instance, Limits, Linker, Memory, MemoryType, Module,
    Reference, RuntimeError as Error, Store, TrapKind, Value, ValueType,
};

use crate::engine::{Engine, HOST, HOST_FUNCTION, HOST_GLOBALS, HOST_MEMORY, host_function};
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
        linker.func_wrap(HOST, HOST_FUNCTION, function).unwrap();
        // A memory takes longer to make than many a case to run.
        if module.info().imports.len() > 1 {
            define_state(&mut store, &mut linker);
        }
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

fn define_state(store: &mut Store, linker: &mut Linker) {
    let (name, minimum, maximum) = HOST_MEMORY;
    let ty = MemoryType::new(Limits { minimum: minimum.into(), maximum: Some(maximum.into()) });
    linker.define(HOST, name, Memory::new(store, ty).unwrap()).unwrap();
    let types = [ValueType::I32, ValueType::I64, ValueType::F64];
    for ((name, bits), ty) in HOST_GLOBALS.into_iter().zip(types) {
        let global = Global::new(store, GlobalType { value: ty, mutable: true }, value(bits));
        linker.define(HOST, name, global.unwrap()).unwrap();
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
