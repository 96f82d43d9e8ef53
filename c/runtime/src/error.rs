//! Errors as values, and the boundary at which panics become errors too.

use std::any::Any;
use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

use sealift_runtime::wasi::Exit;
use sealift_runtime::{Error, HostError, Printable};

use crate::input::os_text;

/// The result of a step of a C function.
pub type Fallible<T> = Result<T, HostError>;

/// Why a function failed.
pub struct sealift_error_t {
    /// What goes on through Wasm code if a host function returns this error.
    pub(crate) cause: HostError,
    message: CString,
    trap: Option<CString>,
    frames: Vec<sealift_frame_t>,
    /// What the frames point to.
    _names: Vec<Option<CString>>,
}

/// The kinds of error.
#[repr(C)]
pub enum sealift_error_kind_t {
    /// A module, an import or an argument is wrong, or the system refused something.
    SEALIFT_ERROR_OTHER,
    /// Wasm code trapped, or its store timed out or was cancelled.
    SEALIFT_ERROR_TRAP,
    /// Wasm code did not catch an exception.
    SEALIFT_ERROR_EXCEPTION,
    /// A host function failed.
    SEALIFT_ERROR_HOST,
    /// The guest called WASI's `proc_exit`.
    SEALIFT_ERROR_EXIT,
}

/// A Wasm function that was running, whether or not it was inlined.
#[repr(C)]
pub struct sealift_frame_t {
    /// Its name, with control characters escaped, or NULL.
    pub name: *const c_char,
    /// Its index in its module.
    pub function: u32,
    /// The offset of its instruction in the module, or 0 if that is not known.
    pub offset: u32,
}

/// Runs the body of a C function, and returns what that is to return.
#[inline(always)]
pub fn attempt(body: impl FnOnce() -> Fallible<()>) -> Option<Box<sealift_error_t>> {
    match panic::catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => None,
        Ok(Err(cause)) => Some(describe(cause)),
        Err(payload) => Some(describe(internal_error(payload))),
    }
}

/// Frees what C has given back. A panic can only be dropped, after the hook has printed it.
pub(crate) fn delete<T>(value: T) {
    attempt(|| {
        drop(value);
        Ok(())
    });
}

#[cold]
fn internal_error(payload: Box<dyn Any + Send>) -> HostError {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or_else(|| payload.downcast_ref().copied()).unwrap_or("a panic");
    format!("internal error: {message}").into()
}

#[cold]
fn describe(cause: HostError) -> Box<sealift_error_t> {
    let error = cause.downcast_ref::<Error>();
    let frames = error.and_then(Error::backtrace).map_or(&[][..], |backtrace| &backtrace.frames);
    let names: Vec<_> =
        frames.iter().map(|frame| frame.name.as_deref().map(Printable).map(c_string)).collect();
    let frames = frames.iter().zip(&names).map(|(frame, name)| sealift_frame_t {
        name: pointer(name),
        function: frame.function,
        offset: frame.offset.unwrap_or(0),
    });
    let frames = frames.collect();
    let trap = if let Some(Error::Trap(trap)) = error { Some(c_string(trap.kind)) } else { None };
    Box::new(sealift_error_t { message: c_string(&cause), cause, trap, frames, _names: names })
}

fn c_string(text: impl ToString) -> CString {
    CString::new(text.to_string().replace('\0', "\\0")).unwrap_or_default()
}

fn pointer(text: &Option<CString>) -> *const c_char {
    text.as_ref().map_or(ptr::null(), |text| text.as_ptr())
}

impl sealift_error_t {
    fn exit(&self) -> Option<&Exit> {
        self.cause.downcast_ref::<Error>()?.downcast_ref()
    }
}

/// Makes an error for a host function to return.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_error_new(message: *const c_char) -> Box<sealift_error_t> {
    // SAFETY: the caller passes a string.
    let message = unsafe { os_text(message, "message") };
    describe(message.map_or_else(|error| error, |message| message.to_string_lossy().into()))
}

/// Frees an error, and all that was read from it.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_error_delete(error: Option<Box<sealift_error_t>>) {
    delete(error);
}

/// The kind of an error, which must not be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_error_kind(error: &sealift_error_t) -> sealift_error_kind_t {
    use sealift_error_kind_t::*;
    match error.cause.downcast_ref() {
        _ if error.exit().is_some() => SEALIFT_ERROR_EXIT,
        Some(Error::Trap(_)) => SEALIFT_ERROR_TRAP,
        Some(Error::UncaughtException { .. }) => SEALIFT_ERROR_EXCEPTION,
        Some(Error::Host { .. }) => SEALIFT_ERROR_HOST,
        _ => SEALIFT_ERROR_OTHER,
    }
}

/// What went wrong, and then a line for each frame of the backtrace. For NULL it is "no error".
#[unsafe(no_mangle)]
pub extern "C" fn sealift_error_message(error: Option<&sealift_error_t>) -> *const c_char {
    error.map_or(c"no error".as_ptr(), |error| error.message.as_ptr())
}

/// The cause of a trap in the specification's words, such as "integer divide by zero", or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_error_trap(error: Option<&sealift_error_t>) -> *const c_char {
    error.map_or(ptr::null(), |error| pointer(&error.trap))
}

/// Whether the guest exited. If so, and `status` is not NULL, its status is stored there.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_error_exit_status(
    error: Option<&sealift_error_t>,
    status: Option<&mut MaybeUninit<u32>>,
) -> bool {
    let Some(&Exit(code)) = error.and_then(sealift_error_t::exit) else { return false };
    if let Some(status) = status {
        status.write(code);
    }
    true
}

/// A frame of an error's backtrace, where 0 is the innermost, or NULL past the last.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_error_frame(
    error: Option<&sealift_error_t>,
    index: usize,
) -> Option<&sealift_frame_t> {
    error?.frames.get(index)
}
