//! The part of Sealift's C API that needs the compiler. [`sealift_rt`] has the rest, and the
//! library holds both.

#![allow(clippy::missing_safety_doc, reason = "the header's first comment covers all functions")]

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use sealift::{Engine, Module, Options, precompiled};
use sealift_rt::error::{Fallible, attempt, sealift_error_t};
use sealift_rt::input::{array, os_text, required};
use sealift_rt::module::sealift_module_t;

/// A flag for compiling: each function is compiled on its first call, or before on a spare core.
pub const SEALIFT_LAZY: u32 = 1;

fn engine(flags: u32) -> Fallible<Engine> {
    match flags & !SEALIFT_LAZY {
        0 => Ok(Engine::new(Options { lazy: flags & SEALIFT_LAZY != 0, ..Options::default() })),
        unknown => Err(format!("unknown flags {unknown:#x}").into()),
    }
}

/// Compiles a module in the binary or the text format. `flags` is 0 or `SEALIFT_LAZY`.
/// Needs the compiler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_module_compile(
    source: *const c_void,
    size: usize,
    flags: u32,
    module: Option<&mut MaybeUninit<Box<sealift_module_t>>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        // SAFETY: the caller passes an array of this size.
        let source = unsafe { array(source.cast::<u8>(), size, "source") }?;
        required(module, "module")?.write(Module::new(&engine(flags)?, source)?.into());
        Ok(())
    })
}

/// Compiles a `.wasm` or `.wat` file. Needs the compiler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_module_compile_file(
    path: *const c_char,
    flags: u32,
    module: Option<&mut MaybeUninit<Box<sealift_module_t>>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        // SAFETY: the caller passes a string.
        let path = unsafe { os_text(path, "path") }?;
        required(module, "module")?.write(Module::from_file(&engine(flags)?, path)?.into());
        Ok(())
    })
}

/// Maps a file from `sealift compile --emit module`. It holds native code, so it must be trusted
/// like a shared library, and must not be written to while in use. Needs the compiler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_module_load_precompiled(
    path: *const c_char,
    module: Option<&mut MaybeUninit<Box<sealift_module_t>>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        // SAFETY: the caller passes a string, and trusts the file.
        let loaded = unsafe { precompiled::from_file(os_text(path, "path")?) }?;
        required(module, "module")?.write(loaded.module.into());
        Ok(())
    })
}
