//! Turning C's arguments into Rust's. Each function names its parameter in its error.

use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::slice;

use crate::error::Fallible;

/// Refuses null.
#[inline]
pub fn required<T>(pointer: Option<T>, name: &str) -> Fallible<T> {
    pointer.ok_or_else(|| null(name))
}

#[cold]
fn null(name: &str) -> sealift_runtime::HostError {
    format!("`{name}` is NULL").into()
}

/// # Safety
///
/// `start` must be null, or point to `length` items that last for `'a`.
#[inline]
pub unsafe fn array<'a, T>(start: *const T, length: usize, name: &str) -> Fallible<&'a [T]> {
    match length {
        0 => Ok(&[]),
        _ if start.is_null() => Err(null(name)),
        // SAFETY: the caller vouches for the items.
        _ => Ok(unsafe { slice::from_raw_parts(start, length) }),
    }
}

/// # Safety
///
/// As for [`array()`], and nothing else may use the items.
#[inline]
pub unsafe fn array_mut<'a, T>(start: *mut T, length: usize, name: &str) -> Fallible<&'a mut [T]> {
    match length {
        0 => Ok(&mut []),
        _ if start.is_null() => Err(null(name)),
        // SAFETY: the caller vouches for the items.
        _ => Ok(unsafe { slice::from_raw_parts_mut(start, length) }),
    }
}

/// # Safety
///
/// `string` must be null, or end in NUL and last for `'a`.
pub unsafe fn os_text<'a>(string: *const c_char, name: &str) -> Fallible<&'a OsStr> {
    if string.is_null() {
        return Err(null(name));
    }
    // SAFETY: the caller vouches for the string.
    Ok(OsStr::from_bytes(unsafe { CStr::from_ptr(string) }.to_bytes()))
}

/// # Safety
///
/// As for [`os_text`].
pub unsafe fn text<'a>(string: *const c_char, name: &str) -> Fallible<&'a str> {
    // SAFETY: the caller vouches for the string.
    unsafe { os_text(string, name) }?
        .to_str()
        .ok_or_else(|| format!("`{name}` is not UTF-8").into())
}
