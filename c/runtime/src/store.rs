//! The store as C holds it.
//!
//! C uses one pointer both outside and inside host functions, while Rust reaches a store through
//! its owner in one case and through a [`Caller`] in the other. A `Holder` says which it is.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::rc::Rc;

use sealift_runtime::wasi::Wasi;
use sealift_runtime::{Caller, Error, Extern, HostError, Instance, InstancePre, Store, StoreCore};

use crate::error::{Fallible, delete, sealift_error_t};
use crate::input::required;
use crate::instance::{sealift_extern_t, sealift_instance_t};
use crate::limits::{sealift_limits_default, sealift_limits_t};

/// Owns instances, and the functions, memories, tables and globals that they share.
pub struct sealift_store_t {
    owner: UnsafeCell<Store<Data>>,
    holder: Cell<Holder>,
    user_data: *mut c_void,
    // C has pointers to these, so they never move.
    items: RefCell<HashMap<Extern, Rc<sealift_extern_t>>>,
    instances: RefCell<Vec<Rc<sealift_instance_t>>>,
}

/// What host functions find in the store.
pub(crate) struct Data {
    outer: *const sealift_store_t,
    pub(crate) wasi: Option<Wasi>,
}

/// Who may use the store now.
#[derive(Clone, Copy)]
enum Holder {
    Owner,
    /// The innermost host function.
    Host(NonNull<Caller<'static, Data>>),
    /// Rust or Wasm code, which no C code should be able to interrupt.
    Nobody,
}

/// The sole access to a store. Dropping it gives that back.
pub(crate) struct Access<'a> {
    store: &'a sealift_store_t,
    caller: Option<NonNull<Caller<'static, Data>>>,
}

/// Evaluates an expression for the `Store` or the `Caller` behind an [`Access`].
macro_rules! through {
    ($access:expr, $store:ident => $use:expr) => {
        // SAFETY: the holder has handed the store to the access, which is borrowed mutably.
        unsafe {
            match $access.caller {
                None => {
                    let $store = &mut *$access.store.owner.get();
                    $use
                }
                Some(mut caller) => {
                    let $store = caller.as_mut();
                    $use
                }
            }
        }
    };
}

impl Access<'_> {
    #[inline]
    pub(crate) fn core(&mut self) -> &mut StoreCore {
        through!(self, store => store)
    }

    pub(crate) fn data(&mut self) -> &mut Data {
        through!(self, store => store.data_mut())
    }

    pub(crate) fn instantiate(&mut self, linked: &InstancePre<Data>) -> Fallible<Instance> {
        let outcome = through!(self, store => linked.instantiate(store));
        outcome.map_err(|error| self.release_payload(error.into()))
    }

    /// C never sees the objects in an uncaught exception, so it cannot release them. They are needed
    /// only while a host function may yet pass the exception on.
    #[cold]
    fn release_payload(&mut self, error: HostError) -> HostError {
        let Some(Error::UncaughtException { payload, .. }) = error.downcast_ref() else {
            return error;
        };
        for object in payload.iter().filter_map(|value| value.object()) {
            match self.caller {
                None => self.core().release(object),
                // SAFETY: as in `through`.
                Some(mut caller) => unsafe { caller.as_mut() }.release_on_return(object),
            }
        }
        error
    }

    pub(crate) fn owner(&mut self) -> Fallible<&mut Store<Data>> {
        match self.caller {
            // SAFETY: as in `through`.
            None => Ok(unsafe { &mut *self.store.owner.get() }),
            Some(_) => Err("a host function cannot do this to its own store".into()),
        }
    }

    /// The calling instance's `memory`, if this is a host function's access.
    pub(crate) fn caller_memory(&mut self) -> Option<&mut [u8]> {
        // SAFETY: as in `through`.
        unsafe { self.caller?.as_mut() }.memory()
    }

    /// The pointer by which C knows an item.
    pub(crate) fn share(&mut self, item: Extern) -> Fallible<*const sealift_extern_t> {
        let mut items = self.store.items.borrow_mut();
        if let Some(shared) = items.get(&item) {
            return Ok(Rc::as_ptr(shared));
        }
        let shared = Rc::new(sealift_extern_t::new(self.core(), item)?);
        Ok(Rc::as_ptr(items.entry(item).or_insert(shared)))
    }

    /// The pointer by which C knows a new instance.
    pub(crate) fn share_instance(&self, instance: Instance) -> *const sealift_instance_t {
        let mut instances = self.store.instances.borrow_mut();
        Rc::as_ptr(instances.push_mut(Rc::new(sealift_instance_t(instance))))
    }
}

impl Drop for Access<'_> {
    #[inline]
    fn drop(&mut self) {
        self.store.holder.set(self.caller.map_or(Holder::Owner, Holder::Host));
    }
}

/// Takes the store from whoever holds it.
#[inline(always)]
pub(crate) fn access(store: Option<&sealift_store_t>) -> Fallible<Access<'_>> {
    let store = required(store, "store")?;
    match store.holder.replace(Holder::Nobody) {
        Holder::Owner => Ok(Access { store, caller: None }),
        Holder::Host(caller) => Ok(Access { store, caller: Some(caller) }),
        Holder::Nobody => Err("the store is in use".into()),
    }
}

#[inline(always)]
pub(crate) fn with_core<T>(
    store: Option<&sealift_store_t>,
    body: impl FnOnce(&mut StoreCore) -> Fallible<T>,
) -> Fallible<T> {
    let mut access = access(store)?;
    body(access.core()).map_err(|error| access.release_payload(error))
}

/// Runs a C function with the store of `caller`, which it may use meanwhile.
#[inline]
pub(crate) fn lend(
    caller: &mut Caller<'_, Data>,
    function: impl FnOnce(*mut sealift_store_t) -> Option<Box<sealift_error_t>>,
) -> Fallible<()> {
    let store = caller.data().outer;
    // SAFETY: a store cannot be deleted while code runs in it.
    let holder = unsafe { &(*store).holder };
    holder.set(Holder::Host(NonNull::from_mut(caller).cast()));
    let error = function(store.cast_mut());
    holder.set(Holder::Nobody);
    error.map_or(Ok(()), |error| Err(error.cause))
}

/// Makes an empty store. `data` is for `sealift_store_data`, and stays the caller's. `limits` may
/// be NULL for the default ones.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_store_new(
    data: *mut c_void,
    limits: Option<&sealift_limits_t>,
) -> *mut sealift_store_t {
    let limits = limits.copied().unwrap_or(sealift_limits_default());
    let store = Box::into_raw(Box::<sealift_store_t>::new_uninit()).cast::<sealift_store_t>();
    let contents = sealift_store_t {
        owner: limits.store(Data { outer: store, wasi: None }).into(),
        holder: Holder::Owner.into(),
        user_data: data,
        items: RefCell::default(),
        instances: RefCell::default(),
    };
    // SAFETY: the box is new.
    unsafe { store.write(contents) };
    store
}

/// Frees a store and all that it owns. While one of its host functions runs, this does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_store_delete(store: *mut sealift_store_t) {
    // SAFETY: the caller gives up a store that `sealift_store_new` made, and nothing is using it.
    unsafe {
        if store.as_ref().is_some_and(|store| matches!(store.holder.get(), Holder::Owner)) {
            delete(Box::from_raw(store));
        }
    }
}

/// What `sealift_store_new` was given.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_store_data(store: Option<&sealift_store_t>) -> *mut c_void {
    store.map_or(ptr::null_mut(), |store| store.user_data)
}
