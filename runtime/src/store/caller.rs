//! What a host function can reach while it runs.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::owner::Split;
use super::{Extern, ExternRef, Object, Reference, StoreCore, Value};
use crate::Error;
use crate::abi::Slot;
use crate::artifact::ValueType;
use crate::instance::InstanceState;

/// A call of a host function. It has the store to itself.
pub(super) struct HostCall {
    store: NonNull<StoreCore>,
    /// That of the instance that imported the function, or null if the host called it.
    context: *mut u8,
    /// The handles that end with the call.
    lent: Vec<Object>,
}

impl HostCall {
    /// # Safety
    ///
    /// Nothing else may use the store until the result is dropped, and the context must be null or
    /// that of one of its instances.
    #[inline(always)]
    pub(super) unsafe fn new(store: NonNull<StoreCore>, context: *mut u8) -> Self {
        Self { store, context, lent: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn store(&self) -> &StoreCore {
        // SAFETY: the call has the store to itself.
        unsafe { self.store.as_ref() }
    }

    #[inline(always)]
    pub(super) fn store_mut(&mut self) -> &mut StoreCore {
        // SAFETY: the call has the store to itself.
        unsafe { self.store.as_mut() }
    }

    /// The value in an argument's slot. The function may move objects, so it is lent a handle.
    #[inline(always)]
    pub(super) fn argument(&mut self, ty: ValueType, slot: &Slot) -> Value {
        let value = self.store().decode(ty, slot);
        self.lend(&value);
        value
    }

    /// Makes the handle that a value may hold end with the call.
    #[inline(always)]
    pub(super) fn lend(&mut self, value: &Value) {
        if let Some(object) = value.object() {
            self.lent.push(object);
        }
    }

    /// # Safety
    ///
    /// The store's data must be a `T`.
    #[inline(always)]
    pub(super) unsafe fn caller<T>(&mut self) -> Caller<'_, T> {
        Caller { call: self, data: PhantomData }
    }

    #[inline(always)]
    fn instance(&self) -> Option<&InstanceState> {
        // SAFETY: an instance lives as long as its store.
        (!self.context.is_null()).then(|| unsafe { InstanceState::from_context(self.context) })
    }

    fn release_lent(&mut self) {
        while let Some(object) = self.lent.pop() {
            self.store_mut().release(object);
        }
    }
}

impl Drop for HostCall {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.lent.is_empty() {
            self.release_lent();
        }
    }
}

/// A host function's access to its store, and to the instance that imported and called it. There is
/// no such instance when the host calls the function directly.
///
/// `&mut caller` serves wherever `&mut store` does, so the function can call back into Wasm code.
/// That may change a memory, so none can be borrowed meanwhile:
///
/// ```compile_fail,E0499
/// # use sealift_runtime::{Caller, Function};
/// fn stale(mut caller: Caller<'_>, callback: Function) -> u8 {
///     let memory = caller.memory().unwrap();
///     caller.call(callback, &[]).unwrap();
///     memory[0]
/// }
/// ```
pub struct Caller<'a, T = ()> {
    call: &'a mut HostCall,
    data: PhantomData<&'a mut T>,
}

impl<T> Caller<'_, T> {
    /// The store's data.
    #[inline]
    pub fn data(&self) -> &T {
        // SAFETY: the data is a `T`, and whatever changes it borrows the caller mutably.
        unsafe { &*self.call.store().data.cast() }
    }

    /// The store's data, for writing.
    #[inline]
    pub fn data_mut(&mut self) -> &mut T {
        self.split().1
    }

    /// The contents of the memory that the instance exports as `memory`.
    #[inline]
    pub fn memory(&mut self) -> Option<&mut [u8]> {
        self.memory_and_data().0
    }

    /// [`Self::memory`] and [`Self::data_mut`], both at once.
    #[inline]
    pub fn memory_and_data(&mut self) -> (Option<&mut [u8]>, &mut T) {
        let memory = self.call.instance().and_then(|instance| instance.exported_memory.as_ref());
        // SAFETY: the bytes are accessible, and whatever else uses them borrows the caller.
        (memory.map(|memory| unsafe { &mut *memory.bytes() }), self.data_mut())
    }

    /// The instance's export called `name`.
    pub fn get_export(&self, name: &str) -> Option<Extern> {
        self.named_export(self.call.instance()?, name)
    }

    /// See [`StoreCore::keep`]. Here the argument may borrow the caller.
    pub fn keep(&mut self, object: Object) -> Result<Object, Error> {
        StoreCore::keep(self, object)
    }

    /// Like [`ExternRef::new`], but the handle is released when the host function returns, as those
    /// of its arguments are. It can be a result.
    pub fn lend(&mut self, data: impl Any + Send) -> ExternRef {
        let object = self.adopt(Box::new(data));
        self.release_on_return(object);
        ExternRef(Reference::Object(object))
    }

    /// [Releases](StoreCore::release) a handle when the host function returns. Until then it is
    /// valid, also as a result or in an exception.
    pub fn release_on_return(&mut self, object: Object) {
        self.call.lent.push(object);
    }
}

impl<T> Deref for Caller<'_, T> {
    type Target = StoreCore;

    #[inline]
    fn deref(&self) -> &StoreCore {
        self.call.store()
    }
}

impl<T> DerefMut for Caller<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut StoreCore {
        self.call.store_mut()
    }
}
