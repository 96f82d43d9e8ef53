//! Functions that the host provides, and the way from compiled code into them and back.

use std::any::Any;
use std::hint;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::{self, NonNull};
use std::sync::Arc;

use super::caller::HostCall;
use super::{Exception, Function, FunctionKey, StoreCore, push};
use crate::abi::{self, ImportRecord, Slot};
use crate::activation::Activation;
use crate::artifact::FunctionType;
use crate::{Error, HostError, Trap, WasmBacktrace, cancel, unwind};

/// What a host function does. The slots hold valid arguments, and have room for the results, which
/// it must leave there with the right types.
pub(super) trait Body:
    Fn(&mut HostCall, *mut Slot) -> Result<(), HostError> + Send + Sync + 'static
{
}

impl<F> Body for F where
    F: Fn(&mut HostCall, *mut Slot) -> Result<(), HostError> + Send + Sync + 'static
{
}

/// A host function, which belongs to no store. It is made for one type of data, and whoever gives
/// it to a store must see to that.
pub struct HostFunction {
    pub(super) ty: FunctionType,
    body: Box<dyn Body>,
    /// [`call_from_wasm`] for the type of `body`, which is inlined into it.
    entry: abi::HostFunction,
}

/// How a host function failed, or the unwinder.
pub(crate) enum HostFailure {
    Error(HostError),
    Panic(Box<dyn Any + Send>),
    /// The id of the tag of the exception in flight.
    Exception(u32),
}

impl HostFunction {
    pub(super) fn new<B: Body>(ty: FunctionType, body: B) -> Self {
        Self { ty, body: Box::new(body), entry: call_from_wasm::<B> }
    }

    pub(super) fn import_record(&self) -> ImportRecord {
        ImportRecord { host: Some(self.entry), data: (&raw const *self.body).cast() }
    }

    /// # Safety
    ///
    /// The store's data must have the right type.
    pub(super) unsafe fn add_to(self, store: &mut StoreCore) -> Function {
        Function(store.id.wrap(FunctionKey::Host(push(&mut store.host_functions, Arc::new(self)))))
    }

    /// Calls the function from the host.
    ///
    /// # Safety
    ///
    /// The function must be the store's, and the slots as a [`Body`] expects them.
    #[inline(never)]
    pub(super) unsafe fn call(&self, store: &mut StoreCore, slots: *mut Slot) -> Result<(), Error> {
        store.refuse_if_cancelled()?;
        // SAFETY: the caller vouches for the call.
        let outcome = unsafe { run(&*self.body, NonNull::from_mut(store), ptr::null_mut(), slots) };
        outcome.map_err(|failure| failure.into_error(store, WasmBacktrace::default()))
    }
}

/// # Safety
///
/// As for [`HostCall::new`], and the slots must be as the body expects them.
#[inline(always)]
unsafe fn run<B: Body + ?Sized>(
    body: &B,
    store: NonNull<StoreCore>,
    context: *mut u8,
    slots: *mut Slot,
) -> Result<(), HostFailure> {
    // SAFETY: the caller vouches for both.
    let mut call = unsafe { HostCall::new(store, context) };
    // A payload may hold handles that end with the call.
    body(&mut call, slots).map_err(|error| HostFailure::new(call.store_mut(), error))
}

/// What the thunk of an import calls.
unsafe extern "C" fn call_from_wasm<B: Body>(
    body: *const u8,
    context: *mut u8,
    slots: *mut Slot,
    frame: usize,
) -> bool {
    // SAFETY: a thunk passes its record's data, its own context and frame, and slots that fit the
    // import's type. It runs within the innermost call, during which nothing is borrowed.
    unsafe {
        let activation = Activation::current().unwrap_unchecked();
        activation.exit_frame.set(frame);
        let call = || run(&*body.cast::<B>(), activation.store, context, slots);
        match panic::catch_unwind(AssertUnwindSafe(call)) {
            Ok(Ok(())) if !cancel::is_present() => return true,
            Ok(Ok(())) => {
                // A taken branch is a tenth of the whole call, so most stores fall through.
                hint::cold_path();
                return cancel::reason().is_none();
            }
            Ok(Err(failure)) => fail(failure),
            Err(payload) => fail(HostFailure::Panic(payload)),
        }
    }
    false
}

/// Ends the host function that the innermost call is waiting for. This returns only if no Wasm
/// code catches the failure.
///
/// # Safety
///
/// No frame that is newer than the function's thunk may own anything.
#[cold]
unsafe fn fail(failure: HostFailure) {
    // SAFETY: the call outlasts the host function, and the caller vouches for the frames.
    unsafe {
        let activation = Activation::current().unwrap_unchecked();
        match failure {
            HostFailure::Exception(tag) if cancel::reason().is_none() => {
                unwind::throw(activation, activation.exit_frame.get(), tag)
            }
            failure => activation.host_failure.set(Some(failure)),
        }
    }
}

impl HostFailure {
    /// Puts in flight an exception that the function threw, or passed on from a call of its own.
    #[cold]
    fn new(store: &mut StoreCore, error: HostError) -> Self {
        let launched = match (error.downcast_ref(), error.downcast_ref()) {
            (Some(Exception { tag, payload }), _) => store.launch(*tag, payload),
            (_, Some(Error::UncaughtException { tag, payload, .. })) if tag.ty(store).is_ok() => {
                let launched = store.launch(*tag, payload);
                payload.iter().filter_map(|value| value.object()).for_each(|it| store.release(it));
                launched
            }
            _ => return Self::Error(error),
        };
        launched.map_or_else(|error| Self::Error(error.into()), Self::Exception)
    }

    /// The error for the host, given the Wasm frames that the failure ended. A panic resumes.
    pub(crate) fn into_error(self, store: &StoreCore, backtrace: WasmBacktrace) -> Error {
        let mut error = match self {
            Self::Panic(payload) => panic::resume_unwind(payload),
            Self::Exception(tag) => return store.uncaught(tag, backtrace),
            Self::Error(error) => error,
        };
        // What ended a nested call ends this one as it is, however deep the nesting.
        match error.downcast_mut() {
            Some(
                Error::Trap(Trap { backtrace: inner, .. }) | Error::Host { backtrace: inner, .. },
            ) => {
                inner.extend(backtrace);
                *error.downcast().expect("it was just found to be one")
            }
            _ => Error::Host { error, backtrace },
        }
    }
}
