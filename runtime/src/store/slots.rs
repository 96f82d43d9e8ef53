//! Calls from the host on the bits of values, for hosts in other languages.

use super::call::Entry;
use super::handles::Handle;
use super::{Function, StoreCore, Value};
use crate::Error;
use crate::abi::Slot;
use crate::artifact::{FunctionType, ValueType};

/// A function that finds its arguments at the start of some slots, and leaves its results there.
/// [`StoreCore::value`] and [`StoreCore::slot`] convert references.
#[derive(Clone, Copy, Debug)]
pub struct SlotFunction {
    function: Function,
    entry: Handle<Entry>,
    slots: usize,
    has_references: bool,
}

impl Function {
    /// Prepares calls on slots.
    pub fn on_slots(self, store: &StoreCore) -> Result<SlotFunction, Error> {
        let callee = store.callee(self)?;
        let FunctionType { params, results } = callee.ty;
        Ok(SlotFunction {
            function: self,
            entry: store.id.wrap(callee.entry),
            slots: params.len().max(results.len()),
            has_references: callee.ty.has_references(),
        })
    }
}

impl SlotFunction {
    /// Calls the function, given a slot for each argument and for each result. The panic of a host
    /// function resumes here.
    #[inline(always)]
    pub fn call(&self, store: &mut StoreCore, slots: &mut [Slot]) -> Result<(), Error> {
        let entry = store.id.open(self.entry)?;
        if self.has_references || slots.len() < self.slots {
            return self.call_with_checks(store, slots);
        }
        // SAFETY: the entry is this store's, there are enough slots, and any bits are a number.
        unsafe { entry.call(store, slots.as_mut_ptr()) }
    }

    #[inline(never)]
    fn call_with_checks(&self, store: &mut StoreCore, slots: &mut [Slot]) -> Result<(), Error> {
        let ty = self.function.ty(store)?;
        if slots.len() < self.slots {
            return Err(Error::TooFewSlots { function: ty.clone(), found: slots.len() });
        }
        let arguments = ty.params.iter().zip(&*slots).map(|(&ty, &slot)| store.value(ty, slot));
        let arguments: Vec<_> = arguments.collect::<Result<_, _>>()?;
        for (slot, result) in slots.iter_mut().zip(store.call(self.function, &arguments)?) {
            *slot = store.slot(result)?;
        }
        Ok(())
    }
}

impl StoreCore {
    /// The value in a slot of a [`SlotFunction`], or of a function that
    /// [`Store::add_function`](super::Store::add_function) made.
    pub fn value(&self, ty: ValueType, slot: Slot) -> Result<Value, Error> {
        self.read_host_slot(ty, slot).ok_or(Error::InvalidFunctionReference)
    }

    /// A value as such a slot must hold it. A handle stays the host's.
    pub fn slot(&self, value: Value) -> Result<Slot, Error> {
        self.to_host_slot(value)
    }
}
