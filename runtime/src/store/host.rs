//! Functions that the host provides.

use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::slice;

use super::{Extern, Function, FunctionKey, Store, Value, push};
use crate::abi::{ImportRecord, Slot};
use crate::activation::{Activation, HostFailure};
use crate::artifact::{FunctionType, ValueType};
use crate::instance::InstanceState;
use crate::{Error, HostError};

type Body = dyn Fn(&mut Caller<'_>, &mut [Slot]) -> Result<(), HostError>;

pub(super) struct HostFunctionState {
    pub(super) ty: FunctionType,
    body: Box<Body>,
}

impl Store {
    /// Makes a function that runs `body`. It finds its arguments at the start of the slots and
    /// leaves its results there. Its error ends the Wasm call with [`Error::Host`].
    ///
    /// When Wasm code calls it, `body` can count on
    /// [`HOST_STACK_HEADROOM`](crate::abi::HOST_STACK_HEADROOM) bytes of stack.
    pub fn add_function(
        &mut self,
        ty: FunctionType,
        body: impl Fn(&mut Caller<'_>, &mut [Slot]) -> Result<(), HostError> + 'static,
    ) -> Function {
        let function = Rc::new(HostFunctionState { ty, body: Box::new(body) });
        Function(self.id.wrap(FunctionKey::Host(push(&mut self.host_functions, function))))
    }
}

impl HostFunctionState {
    pub(super) fn import_record(self: &Rc<Self>) -> ImportRecord {
        ImportRecord { host: Some(call_from_wasm), data: Rc::as_ptr(self).cast() }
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
        (self.body)(&mut Caller { store, instance }, slots)?;
        // Compiled code jumps through a function reference, so the host must not make one up.
        let is_forged = |(&ty, &slot): (&ValueType, &Slot)| {
            ty == ValueType::FuncRef
                && slot as u64 != 0
                && store.referenced_function(slot).is_none()
        };
        if self.ty.results.iter().zip(&*slots).any(is_forged) {
            return Err(Error::InvalidFunctionReference.into());
        }
        Ok(())
    }
}

/// The [`HostFunction`](crate::abi::HostFunction) behind every import of a closure.
unsafe extern "C" fn call_from_wasm(data: *const u8, caller: *mut u8, slots: *mut Slot) -> bool {
    // SAFETY: an import's thunk passes its record's data, its own context, and slots that fit the
    // import's type. It runs within the innermost call, during which nothing is borrowed.
    let (activation, outcome) = unsafe {
        let function = &*data.cast::<HostFunctionState>();
        let activation = Activation::current().expect("compiled code runs only within a call");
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

    /// Calls back into the store, like [`Store::call`].
    pub fn call(&mut self, function: Function, arguments: &[Value]) -> Result<Vec<Value>, Error> {
        // SAFETY: `&mut self` rules out other borrows.
        unsafe { self.store.call_shared(function, arguments) }
    }
}
