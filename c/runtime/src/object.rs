//! What the headers of `sealift compile --emit obj` call.

use std::collections::HashSet;
use std::mem::MaybeUninit;
use std::ptr;

use sealift_runtime::ObjectFile;
use sealift_runtime::artifact::ModuleInfo;

use crate::error::{Fallible, attempt, sealift_error_t};
use crate::input::{array, array_mut, required};
use crate::instance::{sealift_extern_t, sealift_instance_t};
use crate::linker::{Environment, sealift_callback_t, sealift_linker_t};
use crate::module::sealift_module_t;
use crate::store::{access, sealift_store_t};
use crate::wasi;

/// A module in an object file, whose header declares it.
pub struct sealift_object_t(ObjectFile);

/// How an object's header provides an import. With neither member, the runtime's WASI does.
#[repr(C)]
pub struct sealift_import_t {
    /// A host function of the import's type.
    pub callback: sealift_callback_t,
    /// A function that makes or finds the item.
    pub provide: Option<
        unsafe extern "C" fn(
            store: *mut sealift_store_t,
            item: *mut *const sealift_extern_t,
        ) -> Option<Box<sealift_error_t>>,
    >,
}

/// The module of an object, for use with a linker in place of the header's functions.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_object_module(
    object: Option<&'static sealift_object_t>,
    module: Option<&mut MaybeUninit<Box<sealift_module_t>>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        required(module, "module")?.write(required(object, "object")?.0.module()?.clone().into());
        Ok(())
    })
}

/// Only for objects' headers. `imports` and `exports` have an item for each of the module's, as
/// the `header_hash` attests.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_object_instantiate(
    store: Option<&sealift_store_t>,
    object: Option<&'static sealift_object_t>,
    header_hash: u64,
    imports: *const sealift_import_t,
    instance: Option<&mut MaybeUninit<*const sealift_instance_t>>,
    exports: *mut MaybeUninit<*const sealift_extern_t>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        let object = &required(object, "object")?.0;
        let (module, instance) = (object.module()?, required(instance, "instance")?);
        if header_hash != object.interface() {
            return Err("the header is for other imports or exports than its object has".into());
        }
        let info = module.info();
        // SAFETY: the header that passes these was made for this module.
        let (linker, exports) = unsafe {
            let imports = array(imports, info.imports.len(), "imports")?;
            let linker = link(required(store, "store")?, info, imports)?;
            (linker, array_mut(exports, info.exports.len(), "exports")?)
        };
        let mut store = access(store)?;
        let new = store.instantiate(&linker.0.instantiate_pre(module)?)?;
        let items: Vec<_> = new.exports(store.core())?.map(|(_, item)| item).collect();
        for (export, item) in exports.iter_mut().zip(items) {
            export.write(store.share(item)?);
        }
        instance.write(store.share_instance(new));
        Ok(())
    })
}

/// # Safety
///
/// Each of the `entries` must fit the first import with the name of the one in its place.
unsafe fn link(
    store: &sealift_store_t,
    info: &ModuleInfo,
    entries: &[sealift_import_t],
) -> Fallible<sealift_linker_t> {
    let uses_wasi = entries.iter().any(|entry| entry.callback.is_none() && entry.provide.is_none());
    if uses_wasi && access(Some(store))?.data().wasi.is_none() {
        return Err("the module imports WASI; call `sealift_store_grant_wasi` first".into());
    }
    let mut linker = if uses_wasi { wasi::LINKER.clone() } else { sealift_linker_t::default() };
    linker.0.allow_shadowing(true);
    let mut defined = HashSet::new();
    for (import, entry) in info.imports.iter().zip(entries) {
        let name = (&import.module[..], &import.field[..]);
        if !defined.insert(name) {
            continue;
        }
        if let Some(provide) = entry.provide {
            let mut item = ptr::null();
            // SAFETY: the function gives null or an item of a store.
            let item = unsafe {
                let error = provide(ptr::from_ref(store).cast_mut(), &raw mut item);
                error.map_or(Ok(()), |error| Err(error.cause))?;
                item.as_ref()
            };
            linker.0.define(name.0, name.1, required(item, "item")?.item)?;
        } else if entry.callback.is_some() {
            let ty = info.function_type(import.index).clone();
            let environment = Environment { data: ptr::null_mut(), release: None };
            // SAFETY: the caller vouches for the function's type, and it takes no data.
            unsafe { linker.define_function(name, ty, entry.callback, environment) }?;
        }
    }
    Ok(linker)
}
