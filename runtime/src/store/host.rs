//! Functions that the host provides.

use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::{mem, slice};

use super::{Extern, Function, FunctionKey, Object, Store, Value, push};
use crate::abi::{HostFunction, ImportRecord, Slot};
use crate::activation::{Activation, HostFailure};
use crate::artifact::{FunctionType, ValueType};
use crate::instance::InstanceState;
use crate::{Error, HostError, sys};

type Body = dyn Fn(&mut Caller<'_>, &mut [Slot]) -> Result<(), HostError>;

pub(super) struct HostFunctionState {
    pub(super) ty: FunctionType,
    has_references: bool,
    body: Box<Body>,
}

impl Store {
    /// Makes a function that runs `body`. It finds its arguments at the start of the slots and
    /// leaves its results there. Its error ends the Wasm call with [`Error::Host`].
    ///
    /// [`Caller::value`] and [`Caller::slot`] convert references. The type can mention only abstract
    /// ones: a function that names a defined type matches no import.
    ///
    /// When Wasm code calls it, `body` can count on
    /// [`HOST_STACK_HEADROOM`](crate::abi::HOST_STACK_HEADROOM) bytes of stack.
    pub fn add_function(
        &mut self,
        ty: FunctionType,
        body: impl Fn(&mut Caller<'_>, &mut [Slot]) -> Result<(), HostError> + 'static,
    ) -> Function {
        let has_references =
            ty.params.iter().chain(&ty.results).any(|ty| matches!(ty, ValueType::Ref(_)));
        let function = Rc::new(HostFunctionState { ty, has_references, body: Box::new(body) });
        Function(self.id.wrap(FunctionKey::Host(push(&mut self.host_functions, function))))
    }
}

impl HostFunctionState {
    pub(super) fn import_record(self: &Rc<Self>) -> ImportRecord {
        let shim = sys::with_frame!(call_from_wasm);
        // SAFETY: the shim takes the arguments of a host function, and adds the frame.
        let host = Some(unsafe { mem::transmute::<*const (), HostFunction>(shim) });
        ImportRecord { host, data: Rc::as_ptr(self).cast() }
    }

    /// # Safety
    ///
    /// Nothing in the store's memories or scratch areas may be borrowed.
    pub(super) unsafe fn call(
        &self,
        store: &Store,
        instance: Option<&InstanceState>,
        slots: &mut [Slot],
    ) -> Result<(), HostError> {
        let caller = &mut Caller { store, instance };
        if !self.has_references {
            return (self.body)(caller, slots);
        }
        // The body may call back in, which can move objects, so it is given handles.
        let mut lent = Vec::new();
        for (&ty, slot) in self.ty.params.iter().zip(&mut *slots).filter(|(ty, _)| ty.is_traced()) {
            let value = store.decode(ty, *slot);
            lent.extend(value.object());
            *slot = store.to_host_slot(value)?;
        }
        let outcome =
            (self.body)(caller, slots).and_then(|()| Ok(self.take_results(caller, slots)?));
        lent.into_iter().for_each(|object| store.drop_handle(object));
        outcome
    }

    /// Compiled code trusts the types of references, so the host must not make one up.
    fn take_results(&self, caller: &Caller<'_>, slots: &mut [Slot]) -> Result<(), Error> {
        for (&ty, slot) in self.ty.results.iter().zip(slots) {
            *slot = caller.store.encode(ty, caller.value(ty, *slot)?)?;
        }
        Ok(())
    }
}

/// The [`HostFunction`] behind every import of a closure.
unsafe extern "C" fn call_from_wasm(
    data: *const u8,
    caller: *mut u8,
    slots: *mut Slot,
    frame: usize,
) -> bool {
    // SAFETY: an import's thunk passes its record's data, its own context, and slots that fit the
    // import's type. It runs within the innermost call, during which nothing is borrowed.
    let (activation, outcome) = unsafe {
        let function = &*data.cast::<HostFunctionState>();
        let activation = Activation::current().expect("compiled code runs only within a call");
        activation.exit_frame.set(frame);
        let instance = InstanceState::from_context(caller);
        let slots = match function.ty.params.len().max(function.ty.results.len()) {
            0 => &mut [],
            count => slice::from_raw_parts_mut(slots, count),
        };
        let call = AssertUnwindSafe(|| function.call(activation.store, Some(instance), slots));
        (activation, panic::catch_unwind(call))
    };
    activation.host_failure.set(Some(match outcome {
        Ok(Ok(())) => return true,
        Ok(Err(error)) => HostFailure::Error(error),
        Err(payload) => HostFailure::Panic(payload),
    }));
    false
}

/// A host function's access to the instance that imported and called it. It has no exports when the
/// host called the function directly.
pub struct Caller<'a> {
    /// Shared with the suspended Wasm frames, but no other Rust code can reach it.
    store: &'a Store,
    instance: Option<&'a InstanceState>,
}

impl Caller<'_> {
    /// The contents of the memory that the instance exports as `memory`.
    pub fn memory(&mut self) -> Option<&mut [u8]> {
        // SAFETY: the bytes are accessible, and whatever else uses them borrows the caller.
        Some(unsafe { &mut *self.instance?.exported_memory.as_ref()?.bytes() })
    }

    /// The instance's export called `name`.
    pub fn export(&self, name: &str) -> Option<Extern> {
        let instance = self.instance?;
        Some(self.store.exported(instance, instance.module.info().export(name)?))
    }

    /// The value in a slot. The handle of an object that came as an argument is released when the
    /// host function returns.
    pub fn value(&self, ty: ValueType, slot: Slot) -> Result<Value, Error> {
        self.store.read_host_slot(ty, slot).ok_or(Error::InvalidFunctionReference)
    }

    /// A value as a result's slot must hold it. A handle stays the host's.
    pub fn slot(&self, value: Value) -> Result<Slot, Error> {
        self.store.to_host_slot(value)
    }

    /// Another handle to an object, which lasts until it is released.
    pub fn keep(&mut self, object: Object) -> Result<Object, Error> {
        Ok(self.store.new_handle(self.store.address(object)?))
    }

    /// Like [`Store::release`].
    pub fn release(&mut self, object: Object) {
        self.store.drop_handle(object);
    }

    /// Calls back into the store, like [`Store::call`].
    pub fn call(&mut self, function: Function, arguments: &[Value]) -> Result<Vec<Value>, Error> {
        // SAFETY: `&mut self` rules out other borrows.
        unsafe { self.store.call_shared(function, arguments) }
    }
}
