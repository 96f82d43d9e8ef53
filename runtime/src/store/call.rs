//! Calls with dynamically typed values.

use std::mem;

use super::{Function, FunctionKey, Store, Value};
use crate::abi::{EntryThunk, Slot};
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
        let mismatch = || {
            let arguments = arguments.iter().map(Value::ty).collect();
            Error::Arguments { function: ty.clone(), arguments }
        };
        if arguments.len() != ty.params.len() {
            return Err(mismatch());
        }
        let key = self.id.open(function.0);
        let mut slots = vec![0; ty.params.len().max(ty.results.len())];
        for ((slot, &param), &argument) in slots.iter_mut().zip(&ty.params).zip(arguments) {
            let param = match key {
                FunctionKey::Host(_) => param,
                FunctionKey::Wasm { instance, .. } => param
                    .renumbered(|index| self.instances[instance as usize].type_ids[index as usize]),
            };
            *slot = self.encode(param, argument).map_err(|error| match error {
                Error::ValueType { .. } => mismatch(),
                other => other,
            })?;
        }
        match key {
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
}
