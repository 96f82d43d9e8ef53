//! Host functions, and instantiation with imports by name.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use sealift_runtime::artifact::FunctionType;
use sealift_runtime::{InstancePre, Linker};

use crate::error::{Fallible, attempt, delete, sealift_error_t};
use crate::input::{required, text};
use crate::instance::{sealift_extern_t, sealift_instance_t};
use crate::module::sealift_module_t;
use crate::store::{Data, access, lend, sealift_store_t, with_core};
use crate::value::{parse_signature, sealift_slot_t};

/// What modules can import, by name. Its host functions serve any store.
#[derive(Clone, Default)]
pub struct sealift_linker_t(pub(crate) Linker<Data>);

/// A module whose imports have been found.
pub struct sealift_linked_t(InstancePre<Data>);

/// A host function. It finds its arguments at the start of the slots and leaves its results there.
/// It may use the store, also to call Wasm code. An error that it returns ends the call that led
/// to it, and is no longer the function's to delete.
pub type sealift_callback_t = Option<
    unsafe extern "C" fn(
        data: *mut c_void,
        store: *mut sealift_store_t,
        slots: *mut sealift_slot_t,
    ) -> Option<Box<sealift_error_t>>,
>;

/// A host function's data, and how to free it.
pub(crate) struct Environment {
    pub(crate) data: *mut c_void,
    pub(crate) release: Option<unsafe extern "C" fn(data: *mut c_void)>,
}

// SAFETY: a C program that shares a linker between threads shares its functions' data too.
unsafe impl Send for Environment {}
// SAFETY: as above.
unsafe impl Sync for Environment {}

impl Drop for Environment {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: C gave this function for this data.
            unsafe { release(self.data) };
        }
    }
}

impl sealift_linker_t {
    /// # Safety
    ///
    /// `callback` must expect slots of this type, and the environment's data.
    pub(crate) unsafe fn define_function(
        &mut self,
        (module, name): (&str, &str),
        ty: FunctionType,
        callback: sealift_callback_t,
        environment: Environment,
    ) -> Fallible<()> {
        let callback = required(callback, "callback")?;
        self.0.func_with_slots(module, name, ty, move |caller, slots| {
            let Environment { data, .. } = &environment;
            // SAFETY: whoever defined the function vouches for it.
            lend(caller, |store| unsafe { callback(*data, store, slots.as_mut_ptr().cast()) })
        })?;
        Ok(())
    }
}

/// Makes a linker that knows no names.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_linker_new() -> Box<sealift_linker_t> {
    Box::default()
}

/// Frees a linker. Its functions stay for as long as instances import them.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_linker_delete(linker: Option<Box<sealift_linker_t>>) {
    delete(linker);
}

/// Defines a host function with a signature as for `sealift_instance_function`. It gets `data` at
/// each call. `release`, unless it is NULL, gets it once nothing can call the function any more,
/// which is at once if this fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_linker_define_function(
    linker: Option<&mut sealift_linker_t>,
    module: *const c_char,
    name: *const c_char,
    signature: *const c_char,
    callback: sealift_callback_t,
    data: *mut c_void,
    release: Option<unsafe extern "C" fn(data: *mut c_void)>,
) -> Option<Box<sealift_error_t>> {
    let environment = Environment { data, release };
    // SAFETY: the caller passes strings, and a function that fits them.
    attempt(|| unsafe {
        let name = (text(module, "module")?, text(name, "name")?);
        let ty = parse_signature(text(signature, "signature")?)?;
        required(linker, "linker")?.define_function(name, ty, callback, environment)
    })
}

/// Names an item, which can then be imported in its own store.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_linker_define(
    linker: Option<&mut sealift_linker_t>,
    module: *const c_char,
    name: *const c_char,
    item: Option<&sealift_extern_t>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        // SAFETY: the caller passes strings.
        let (module, name) = unsafe { (text(module, "module")?, text(name, "name")?) };
        required(linker, "linker")?.0.define(module, name, required(item, "item")?.item)?;
        Ok(())
    })
}

/// Makes the exports of an instance the names in `module`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_linker_define_instance(
    linker: Option<&mut sealift_linker_t>,
    module: *const c_char,
    store: Option<&sealift_store_t>,
    instance: Option<&sealift_instance_t>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        // SAFETY: the caller passes a string.
        let module = unsafe { text(module, "module") }?;
        let (linker, instance) = (required(linker, "linker")?, required(instance, "instance")?);
        with_core(store, |core| Ok(linker.0.instance(core, module, instance.0).map(drop)?))
    })
}

/// Makes an instance with the linker's imports, and runs its start function if it has one.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_linker_instantiate(
    linker: Option<&sealift_linker_t>,
    store: Option<&sealift_store_t>,
    module: Option<&sealift_module_t>,
    instance: Option<&mut MaybeUninit<*const sealift_instance_t>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| instantiate(&link(linker, module)?, store, instance))
}

/// Finds a module's imports once, for any number of instances.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_linked_new(
    linker: Option<&sealift_linker_t>,
    module: Option<&sealift_module_t>,
    linked: Option<&mut MaybeUninit<Box<sealift_linked_t>>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        required(linked, "linked")?.write(link(linker, module)?.into());
        Ok(())
    })
}

/// Frees a linked module.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_linked_delete(linked: Option<Box<sealift_linked_t>>) {
    delete(linked);
}

/// Like `sealift_linker_instantiate`, and the fastest way to make many instances.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_linked_instantiate(
    linked: Option<&sealift_linked_t>,
    store: Option<&sealift_store_t>,
    instance: Option<&mut MaybeUninit<*const sealift_instance_t>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| instantiate(required(linked, "linked")?, store, instance))
}

fn link(
    linker: Option<&sealift_linker_t>,
    module: Option<&sealift_module_t>,
) -> Fallible<sealift_linked_t> {
    let (linker, module) = (required(linker, "linker")?, required(module, "module")?);
    Ok(sealift_linked_t(linker.0.instantiate_pre(&module.0)?))
}

fn instantiate(
    linked: &sealift_linked_t,
    store: Option<&sealift_store_t>,
    result: Option<&mut MaybeUninit<*const sealift_instance_t>>,
) -> Fallible<()> {
    let (result, mut store) = (required(result, "instance")?, access(store)?);
    let instance = store.instantiate(&linked.0)?;
    result.write(store.share_instance(instance));
    Ok(())
}
