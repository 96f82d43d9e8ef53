//! Calls from the host, with dynamically typed values.

use std::mem::{self, MaybeUninit};

use super::values::number_bits;
use super::{Function, FunctionKey, HostFunction, StoreCore, Value};
use crate::Error;
use crate::abi::{EntryThunk, Slot};
use crate::activation::{self, WasmEntry};
use crate::artifact::{FunctionType, ValueType};

/// A dynamic call allocates only if it has more parameters and results than this, taken together.
const INLINE_VALUES: usize = 32;

#[inline(always)]
pub(super) fn uninitialized<T: Copy>() -> [MaybeUninit<T>; INLINE_VALUES] {
    [MaybeUninit::uninit(); INLINE_VALUES]
}

/// `count` copies of `item`, in the first of two places in which they fit.
#[inline(always)]
pub(super) fn buffer<'a, T: Copy>(
    count: usize,
    item: T,
    inline: &'a mut [MaybeUninit<T>; INLINE_VALUES],
    spilled: &'a mut Vec<T>,
) -> &'a mut [T] {
    let Some(items) = inline.get_mut(..count) else {
        spilled.resize(count, item);
        return spilled;
    };
    items.iter_mut().for_each(|place| _ = place.write(item));
    // SAFETY: each has just been written.
    unsafe { items.assume_init_mut() }
}

/// How to call a function. The pointers are valid for as long as its store is.
#[derive(Clone, Copy, Debug)]
pub(super) enum Entry {
    Wasm(WasmEntry),
    Host(*const HostFunction),
}

// SAFETY: the pointers are followed only by a thread that has their store.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

impl Entry {
    /// # Safety
    ///
    /// The store must be the function's. `slots` must hold valid arguments, and have room for the
    /// results.
    #[inline(always)]
    pub(super) unsafe fn call(&self, store: &mut StoreCore, slots: *mut Slot) -> Result<(), Error> {
        // SAFETY: the caller vouches for the call.
        unsafe {
            match self {
                Self::Wasm(entry) => activation::call(store, entry, slots),
                Self::Host(function) => (**function).call(store, slots),
            }
        }
    }
}

/// What a handle to a function stands for.
pub(super) struct Callee<'a> {
    pub(super) ty: &'a FunctionType,
    /// The ids of the defined types that `ty` may mention.
    type_ids: &'a [u32],
    pub(super) entry: Entry,
}

impl Function {
    /// The function's type.
    pub fn ty(self, store: &StoreCore) -> Result<&FunctionType, Error> {
        Ok(store.callee(self)?.ty)
    }

    /// Calls the function and overwrites `results`, which must have an item for each of its
    /// results. Up to 32 values, this does not allocate. The panic of a host function
    /// resumes here.
    pub fn call(
        self,
        store: &mut StoreCore,
        arguments: &[Value],
        results: &mut [Value],
    ) -> Result<(), Error> {
        let Callee { ty, type_ids, entry } = store.callee(self)?;
        if results.len() != ty.results.len() {
            return Err(Error::ResultCount { function: ty.clone(), found: results.len() });
        }
        let (mut inline, mut spilled) = (uninitialized(), Vec::new());
        let slots = buffer(ty.params.len().max(results.len()), 0, &mut inline, &mut spilled);
        store.encode_all(&ty.params, type_ids, arguments, slots, || {
            let arguments = arguments.iter().map(Value::ty).collect();
            Error::Arguments { function: ty.clone(), arguments }
        })?;
        let types = &raw const ty.results[..];
        // SAFETY: the slots fit the function's type, which neither moves nor changes in the call.
        let types = unsafe {
            entry.call(store, slots.as_mut_ptr())?;
            &*types
        };
        for ((result, &ty), slot) in results.iter_mut().zip(types).zip(&*slots) {
            store.decode_into(ty, slot, result);
        }
        Ok(())
    }
}

impl StoreCore {
    /// Like [`Function::call`], but returns the results in a new vector.
    pub fn call(&mut self, function: Function, arguments: &[Value]) -> Result<Vec<Value>, Error> {
        let mut results = vec![Value::I32(0); function.ty(self)?.results.len()];
        function.call(self, arguments, &mut results)?;
        Ok(results)
    }

    #[inline(always)]
    pub(super) fn callee(&self, function: Function) -> Result<Callee<'_>, Error> {
        Ok(match self.id.open(function.0)? {
            FunctionKey::Host(index) => {
                let function = &*self.host_functions[index as usize];
                Callee { ty: &function.ty, type_ids: &[], entry: Entry::Host(function) }
            }
            FunctionKey::Wasm { instance, index } => {
                let instance = &self.instances[instance as usize];
                let info = instance.module.info();
                let type_index = info.functions[index as usize].type_index;
                let thunk = info.entry_thunks[type_index as usize];
                let thunk = instance.module.code_address(thunk.expect("the function has escaped"));
                // SAFETY: the compiler put the thunk for the function's type there.
                let thunk = unsafe { mem::transmute::<*const u8, EntryThunk>(thunk) };
                let (code, context) = (instance.function_code(index), instance.context.pointer());
                let entry = Entry::Wasm(WasmEntry { thunk, code, context });
                Callee { ty: info.signature(type_index), type_ids: &instance.type_ids, entry }
            }
        })
    }

    /// Writes `values` to `slots`, or gives the `mismatch` if they are not of these types.
    #[inline(always)]
    pub(super) fn encode_all(
        &self,
        types: &[ValueType],
        type_ids: &[u32],
        values: &[Value],
        slots: &mut [Slot],
        mismatch: impl Fn() -> Error,
    ) -> Result<(), Error> {
        if values.len() != types.len() {
            return Err(mismatch());
        }
        // No type has this id, and only a host function's type can name a type that has none.
        let id = |index: u32| type_ids.get(index as usize).copied().unwrap_or(u32::MAX);
        for ((slot, ty), value) in slots.iter_mut().zip(types).zip(values) {
            *slot = match number_bits(value) {
                Some((found, bits)) if found == *ty => bits,
                _ => self.encode(ty.renumbered(id), value).map_err(|error| match error {
                    Error::ValueType { .. } => mismatch(),
                    other => other,
                })?,
            };
        }
        Ok(())
    }
}
