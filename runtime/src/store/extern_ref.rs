//! References to data of the host.

use std::any::Any;

use super::{Object, Reference, StoreCore, Value};
use crate::Error;

/// An `externref` that is not null. It may carry data of the host through Wasm code.
///
/// The data is dropped some time after its handles are [released](Self::release) and no Wasm code
/// can reach it, or else with the store.
///
/// ```
/// # use sealift_runtime::{ExternRef, Store};
/// let mut store = Store::new();
/// let name = ExternRef::new(&mut store, String::from("sea"));
/// name.data_mut::<String>(&mut store)?.push('!');
/// assert_eq!(name.data::<String>(&store)?, "sea!");
/// name.release(&mut store);
/// # Ok::<(), sealift_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExternRef(pub Reference);

impl ExternRef {
    /// Moves `data` into a store. This may collect garbage. A host function that only returns the
    /// reference uses [`Caller::lend`](super::Caller::lend), and need not release it.
    pub fn new(store: &mut StoreCore, data: impl Any + Send) -> Self {
        Self(Reference::Object(store.adopt(Box::new(data))))
    }

    /// The data behind the reference, which must be a `T`.
    pub fn data<T: Any>(self, store: &StoreCore) -> Result<&T, Error> {
        // SAFETY: whatever changes or drops the data borrows the store mutably.
        let data = self.find(store)?.map(|data| unsafe { &*data });
        data.and_then(<dyn Any + Send>::downcast_ref).ok_or_else(no_such_data::<T>)
    }

    /// The data behind the reference, for writing.
    pub fn data_mut<T: Any>(self, store: &mut StoreCore) -> Result<&mut T, Error> {
        // SAFETY: whatever else uses the data borrows the store.
        let data = self.find(store)?.map(|data| unsafe { &mut *data });
        data.and_then(<dyn Any + Send>::downcast_mut).ok_or_else(no_such_data::<T>)
    }

    /// The same reference, with a handle that lasts until it is released. A host function needs
    /// that for an argument that it wants after it returns.
    pub fn keep(self, store: &mut StoreCore) -> Result<Self, Error> {
        let Reference::Object(object) = self.0 else { return Ok(self) };
        Ok(Self(Reference::Object(store.keep(object)?)))
    }

    /// Gives up the handle, like [`StoreCore::release`].
    pub fn release(self, store: &mut StoreCore) {
        if let Reference::Object(object) = self.0 {
            store.release(object);
        }
    }

    fn find(self, store: &StoreCore) -> Result<Option<*mut (dyn Any + Send)>, Error> {
        let Reference::Object(object) = self.0 else { return Ok(None) };
        Ok(store.heap.host_data.borrow().get(store.address(object)?))
    }
}

fn no_such_data<T>() -> Error {
    Error::HostDataType(std::any::type_name::<T>())
}

impl From<ExternRef> for Value {
    fn from(reference: ExternRef) -> Self {
        Self::ExternRef(Some(reference.0))
    }
}

impl StoreCore {
    pub(super) fn adopt(&mut self, data: Box<dyn Any + Send>) -> Object {
        if self.heap.host_data.borrow().is_due() {
            self.collect_garbage();
        }
        let reference = self.heap.host_data.borrow_mut().insert(data);
        self.new_handle(reference)
    }
}
