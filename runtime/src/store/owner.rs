//! The store as the host owns it, with data of its own type.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::{Caller, Extern, Function, Instance, Object, StoreCore, Value};
use crate::{Error, HeapOptions, Module};

/// Owns instances, functions, tables, memories and globals, and frees them all when it is dropped.
/// It also holds a `T` for host functions to work on.
///
/// Most methods are those of [`StoreCore`]. Each handle, such as an [`Instance`],
/// works only with the store that made it; any other gives
/// [`ForeignHandle`](Error::ForeignHandle) or `None`.
///
/// A store can move to another thread if its data can:
///
/// ```
/// # use sealift_runtime::Store;
/// let mut store = Store::with_data(vec![1, 2]);
/// store.data_mut().push(3);
/// assert_eq!(std::thread::spawn(|| store.into_data()).join().unwrap(), [1, 2, 3]);
/// ```
///
/// ```compile_fail,E0277
/// # use sealift_runtime::Store;
/// let store = Store::with_data(std::rc::Rc::new(1));
/// std::thread::spawn(|| drop(store));
/// ```
pub struct Store<T = ()> {
    core: StoreCore<[(); 0]>,
    data: Data<T>,
}

/// A box that the store's core also points to. It is invariant, since host functions write to it.
struct Data<T>(*mut T, PhantomData<T>);

impl<T> Drop for Data<T> {
    fn drop(&mut self) {
        // SAFETY: the pointer came from a box, and nothing runs in a store that is being dropped.
        drop(unsafe { Box::from_raw(self.0) });
    }
}

// SAFETY: whatever is shared without a lock inside a store is reachable only through it, and what
// the host has put there is `Send`. No call is in progress in a store that can be moved.
unsafe impl<T: Send> Send for Store<T> {}

impl Store {
    /// Makes an empty store without data.
    pub fn new() -> Self {
        Self::with_data(())
    }

    /// Makes an empty store without data, whose heap has other than the default options.
    pub fn with_heap(options: HeapOptions) -> Self {
        Self::with_data_and_heap((), options)
    }
}

impl<T> Store<T> {
    /// Makes an empty store that holds `data`.
    pub fn with_data(data: T) -> Self {
        Self::with_data_and_heap(data, HeapOptions::default())
    }

    /// Makes an empty store that holds `data`, and whose heap has other than the default options.
    pub fn with_data_and_heap(data: T, options: HeapOptions) -> Self {
        let data = Data(Box::into_raw(Box::new(data)), PhantomData);
        Self { core: StoreCore::new(data.0.cast(), options), data }
    }

    /// The host's data.
    pub fn data(&self) -> &T {
        // SAFETY: whatever changes the data borrows the store mutably.
        unsafe { &*self.data.0 }
    }

    /// The host's data, for writing.
    pub fn data_mut(&mut self) -> &mut T {
        self.split().1
    }

    // Unlike methods that are reached by dereferencing, these three let their arguments borrow the
    // store, as in `store.call(instance.get_func(&store, name)?, &[])`.

    /// See [`StoreCore::instantiate`].
    pub fn instantiate(&mut self, module: &Module, imports: &[Extern]) -> Result<Instance, Error> {
        StoreCore::instantiate(self, module, imports)
    }

    /// See [`StoreCore::call`].
    pub fn call(&mut self, function: Function, arguments: &[Value]) -> Result<Vec<Value>, Error> {
        StoreCore::call(self, function, arguments)
    }

    /// See [`StoreCore::release`].
    pub fn release(&mut self, object: Object) {
        StoreCore::release(self, object);
    }

    /// Frees everything but the host's data.
    pub fn into_data(self) -> T {
        drop(self.core);
        // SAFETY: the pointer came from a box, and its owner will not free it again.
        *unsafe { Box::from_raw(std::mem::ManuallyDrop::new(self.data).0) }
    }
}

impl<T: Default> Default for Store<T> {
    fn default() -> Self {
        Self::with_data(T::default())
    }
}

impl<T> Deref for Store<T> {
    type Target = StoreCore;

    fn deref(&self) -> &StoreCore {
        &self.core
    }
}

impl<T> DerefMut for Store<T> {
    fn deref_mut(&mut self) -> &mut StoreCore {
        &mut self.core
    }
}

impl<T: fmt::Debug> fmt::Debug for Store<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("data", self.data()).finish_non_exhaustive()
    }
}

/// A [`Store`] or a [`Caller`]: access to a store whose data has a known type.
pub trait AsStore: DerefMut<Target = StoreCore> + Sealed {
    /// The type of the store's data.
    type Data;
}

impl<T> AsStore for Store<T> {
    type Data = T;
}

impl<T> AsStore for Caller<'_, T> {
    type Data = T;
}

/// Other crates cannot name this trait, and so cannot claim a wrong type for a store's data.
pub trait Sealed {}

impl<T> Sealed for Store<T> {}
impl<T> Sealed for Caller<'_, T> {}

/// Borrows both parts of a store at once.
pub(super) trait Split: AsStore {
    /// No code may run in the store while the data is borrowed.
    #[inline]
    fn split(&mut self) -> (&StoreCore, &mut Self::Data) {
        // SAFETY: the data has this type and is an allocation of its own. Only running code could
        // reach it through the core, and that takes a mutable borrow.
        (self, unsafe { &mut *self.data.cast() })
    }
}

impl<S: AsStore> Split for S {}
