//! Instances, and the items that they import and export.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use sealift_runtime::{Error, Extern, Instance, Printable, StoreCore};

use crate::error::{Fallible, attempt, sealift_error_t};
use crate::function::Callable;
use crate::input::{required, text};
use crate::store::{access, sealift_store_t};
use crate::value::parse_signature;

/// An instance of a module in a store.
pub struct sealift_instance_t(pub(crate) Instance);

/// An item in a store: a function, a memory, a table, a global or a tag.
pub struct sealift_extern_t {
    pub(crate) item: Extern,
    pub(crate) callable: Option<Callable>,
}

impl sealift_extern_t {
    pub(crate) fn new(store: &StoreCore, item: Extern) -> Fallible<Self> {
        let callable = item.function().map(|function| Callable::new(store, function));
        Ok(Self { item, callable: callable.transpose()? })
    }
}

/// What `pick` finds in the item for a parameter, which is named for the kind that it must be.
#[inline]
pub(crate) fn expect<'a, T>(
    item: Option<&'a sealift_extern_t>,
    kind: &str,
    pick: impl FnOnce(&'a sealift_extern_t) -> Option<T>,
) -> Fallible<T> {
    pick(required(item, kind)?).ok_or_else(|| format!("the item is not a {kind}").into())
}

/// Finds an export of any kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_instance_export(
    store: Option<&sealift_store_t>,
    instance: Option<&sealift_instance_t>,
    name: *const c_char,
    item: Option<&mut MaybeUninit<*const sealift_extern_t>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        // SAFETY: the caller passes a string.
        let name = unsafe { text(name, "name") }?;
        let mut store = access(store)?;
        let found = find(store.core(), instance, name)?;
        required(item, "item")?.write(store.share(found)?);
        Ok(())
    })
}

/// Finds an exported function, and checks that it has a signature such as "i32 i32 -> f64". The
/// types are i32, i64, f32, f64, v128, funcref, externref, anyref and exnref.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_instance_function(
    store: Option<&sealift_store_t>,
    instance: Option<&sealift_instance_t>,
    name: *const c_char,
    signature: *const c_char,
    function: Option<&mut MaybeUninit<*const sealift_extern_t>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        // SAFETY: the caller passes strings.
        let (name, signature) = unsafe { (text(name, "name")?, text(signature, "signature")?) };
        let mut store = access(store)?;
        let item = find(store.core(), instance, name)?.function();
        let item = item.ok_or_else(|| Error::NoSuchFunction(name.into()))?;
        let (expected, found) = (parse_signature(signature)?, item.ty(store.core())?.clone());
        if expected != found {
            return Err(Error::FunctionType { expected, found }.into());
        }
        required(function, "function")?.write(store.share(item.into())?);
        Ok(())
    })
}

fn find(store: &StoreCore, instance: Option<&sealift_instance_t>, name: &str) -> Fallible<Extern> {
    let instance = required(instance, "instance")?.0;
    instance.module(store)?;
    let missing = || format!("the module exports nothing called `{}`", Printable(name)).into();
    store.export(instance, name).ok_or_else(missing)
}
