//! Modules, and what they import and export.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use sealift_runtime::Module;
use sealift_runtime::artifact::ExternKind;

use crate::error::delete;

/// A compiled module.
pub struct sealift_module_t(pub(crate) Module);

impl From<Module> for Box<sealift_module_t> {
    fn from(module: Module) -> Self {
        Box::new(sealift_module_t(module))
    }
}

/// The kinds of item that a module can import and export.
#[repr(C)]
#[allow(missing_docs, reason = "the names are Wasm's")]
pub enum sealift_extern_kind_t {
    SEALIFT_FUNCTION,
    SEALIFT_TABLE,
    SEALIFT_MEMORY,
    SEALIFT_GLOBAL,
    SEALIFT_TAG,
}

/// UTF-8 text in a module, which does not end in NUL.
#[repr(C)]
pub struct sealift_name_t {
    /// Its first byte.
    pub start: *const c_char,
    /// The number of its bytes.
    pub size: usize,
}

/// An import or export. Its names last as long as the module.
#[repr(C)]
pub struct sealift_port_t {
    /// The first level of an import's name; empty for an export.
    pub module: sealift_name_t,
    /// Its name.
    pub name: sealift_name_t,
    /// Its kind.
    pub kind: sealift_extern_kind_t,
}

impl sealift_port_t {
    fn new(module: &str, name: &str, kind: ExternKind) -> Self {
        use sealift_extern_kind_t::*;
        let [module, name] = [module, name]
            .map(|text| sealift_name_t { start: text.as_ptr().cast(), size: text.len() });
        let kind = match kind {
            ExternKind::Function => SEALIFT_FUNCTION,
            ExternKind::Table => SEALIFT_TABLE,
            ExternKind::Memory => SEALIFT_MEMORY,
            ExternKind::Global => SEALIFT_GLOBAL,
            ExternKind::Tag => SEALIFT_TAG,
        };
        Self { module, name, kind }
    }
}

/// Frees a module. Its code stays for as long as it has instances.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_module_delete(module: Option<Box<sealift_module_t>>) {
    delete(module);
}

/// Describes a module's import, or returns false past the last.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_module_import(
    module: Option<&sealift_module_t>,
    index: usize,
    port: Option<&mut MaybeUninit<sealift_port_t>>,
) -> bool {
    let found = module.and_then(|module| module.0.info().imports.get(index)).zip(port);
    found
        .map(|(it, port)| port.write(sealift_port_t::new(&it.module, &it.field, it.kind)))
        .is_some()
}

/// Describes a module's export, or returns false past the last.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_module_export(
    module: Option<&sealift_module_t>,
    index: usize,
    port: Option<&mut MaybeUninit<sealift_port_t>>,
) -> bool {
    let found = module.and_then(|module| module.0.info().exports.get(index)).zip(port);
    found.map(|(it, port)| port.write(sealift_port_t::new("", &it.name, it.kind))).is_some()
}
