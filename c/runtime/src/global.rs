//! Globals.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use sealift_runtime::artifact::GlobalType;
use sealift_runtime::{Global, StoreCore};

use crate::error::{Fallible, attempt, sealift_error_t};
use crate::input::{required, text};
use crate::instance::{expect, sealift_extern_t};
use crate::store::{access, sealift_store_t, with_core};
use crate::value::{parse_type, sealift_value_t};

fn with_global(
    store: Option<&sealift_store_t>,
    item: Option<&sealift_extern_t>,
    body: impl FnOnce(&mut StoreCore, Global) -> Fallible<()>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| with_core(store, |core| body(core, expect(item, "global", |it| it.item.global())?)))
}

/// Makes a global of a type such as "i32".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_global_new(
    store: Option<&sealift_store_t>,
    type_name: *const c_char,
    is_mutable: bool,
    value: Option<&sealift_value_t>,
    global: Option<&mut MaybeUninit<*const sealift_extern_t>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        // SAFETY: the caller passes a string.
        let ty = parse_type(unsafe { text(type_name, "type_name") }?)?;
        let mut store = access(store)?;
        let value = required(value, "value")?.to_wasm(store.core(), ty)?;
        let new = Global::new(store.core(), GlobalType { value: ty, mutable: is_mutable }, value)?;
        required(global, "global")?.write(store.share(new.into())?);
        Ok(())
    })
}

/// Reads a global.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_global_get(
    store: Option<&sealift_store_t>,
    global: Option<&sealift_extern_t>,
    value: Option<&mut MaybeUninit<sealift_value_t>>,
) -> Option<Box<sealift_error_t>> {
    with_global(store, global, |core, global| {
        required(value, "value")?.write(sealift_value_t::from_wasm(core, global.get(core)?)?);
        Ok(())
    })
}

/// Writes a mutable global.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_global_set(
    store: Option<&sealift_store_t>,
    global: Option<&sealift_extern_t>,
    value: Option<&sealift_value_t>,
) -> Option<Box<sealift_error_t>> {
    with_global(store, global, |core, global| {
        let value = required(value, "value")?.to_wasm(core, global.ty(core)?.value)?;
        Ok(global.set(core, value)?)
    })
}
