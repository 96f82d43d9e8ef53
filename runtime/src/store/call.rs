//! Calls with dynamically typed values.

use std::mem;
use std::num::NonZeroU64;

use super::{Function, FunctionKey, Store, Value};
use crate::abi::{EntryThunk, Slot};
use crate::artifact::ValueType;
use crate::instance::InstanceState;
use crate::{Error, WasmBacktrace, activation};

impl Store {
    /// Calls a function and returns its results. The panic of a host function resumes here.
    pub fn call(&mut self, function: Function, arguments: &[Value]) -> Result<Vec<Value>, Error> {
        // SAFETY: `&mut self` rules out other borrows.
        unsafe { self.call_shared(function, arguments) }
    }

    /// # Safety
    ///
    /// Nothing in the store's memories or scratch areas may be borrowed.
    pub(super) unsafe fn call_shared(
        &self,
        function: Function,
        arguments: &[Value],
    ) -> Result<Vec<Value>, Error> {
        let ty = self.function_type(function);
        if !arguments.iter().map(Value::ty).eq(ty.params.iter().copied()) {
            let arguments = arguments.iter().map(Value::ty).collect();
            return Err(Error::Arguments { function: ty.clone(), arguments });
        }
        let mut slots = vec![0; ty.params.len().max(ty.results.len())];
        for (slot, &argument) in slots.iter_mut().zip(arguments) {
            *slot = self.encode(argument)?;
        }
        match self.id.open(function.0) {
            FunctionKey::Host(index) => {
                // SAFETY: the caller promises that nothing is borrowed.
                unsafe { self.host_functions[index as usize].call(self, None, &mut slots) }
                    .map_err(|error| Error::Host { error, backtrace: WasmBacktrace::default() })?
            }
            // SAFETY: as above, and the slots fit the function's type.
            FunctionKey::Wasm { instance, index } => unsafe {
                self.enter(&self.instances[instance as usize], index, &mut slots)?
            },
        }
        Ok(ty.results.iter().zip(slots).map(|(&ty, slot)| self.decode(ty, slot)).collect())
    }

    /// # Safety
    ///
    /// As for [`Self::call_shared`]; `slots` must hold the arguments and have room for the results.
    unsafe fn enter(
        &self,
        instance: &InstanceState,
        function: u32,
        slots: &mut [Slot],
    ) -> Result<(), Error> {
        let info = instance.module.info();
        let thunk = info.entry_thunks[info.functions[function as usize].type_index as usize];
        let thunk = instance.module.code_address(thunk.expect("the function has escaped"));
        let (code, context) = (instance.function_code(function), instance.context.pointer());
        // SAFETY: this is the thunk for the function's type; the caller vouches for the rest.
        unsafe {
            let thunk = mem::transmute::<*const u8, EntryThunk>(thunk);
            activation::call(self, thunk, code, context, slots.as_mut_ptr())
        }
    }

    pub(super) fn encode(&self, value: Value) -> Result<Slot, Error> {
        Ok(match value {
            Value::I32(value) => value.cast_unsigned().into(),
            Value::I64(value) => value.cast_unsigned().into(),
            Value::F32(value) => value.to_bits().into(),
            Value::F64(value) => value.to_bits().into(),
            Value::V128(bits) => bits,
            Value::FuncRef(None) | Value::ExternRef(None) => 0,
            Value::ExternRef(Some(reference)) => reference.get().into(),
            Value::FuncRef(Some(function)) => match self.id.open(function.0) {
                FunctionKey::Host(_) => return Err(Error::HostFunctionReference),
                FunctionKey::Wasm { instance, index } => {
                    self.instances[instance as usize].function_reference(index).into()
                }
            },
        })
    }

    pub(super) fn decode(&self, ty: ValueType, slot: Slot) -> Value {
        match ty {
            ValueType::I32 => Value::I32(slot as i32),
            ValueType::I64 => Value::I64(slot as i64),
            ValueType::F32 => Value::F32(f32::from_bits(slot as u32)),
            ValueType::F64 => Value::F64(f64::from_bits(slot as u64)),
            ValueType::V128 => Value::V128(slot),
            ValueType::FuncRef => Value::FuncRef(self.referenced_function(slot)),
            ValueType::ExternRef => Value::ExternRef(NonZeroU64::new(slot as u64)),
        }
    }

    /// The function of this store to which a slot refers, if any.
    pub(super) fn referenced_function(&self, slot: Slot) -> Option<Function> {
        let reference = slot as usize;
        let (_, &owner) = self.record_owners.range(..=reference).next_back()?;
        let instance = &self.instances[owner as usize];
        Some(self.wasm_function(instance, instance.records.function_of(reference)?))
    }
}
