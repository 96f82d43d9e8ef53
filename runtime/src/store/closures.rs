//! The three forms of closure that can be a host function: with Rust's types, with [`Value`]s, and
//! with slots.
//!
//! Compiled code trusts the types of results, so each form checks those that Rust cannot.

use std::slice;

use super::call::{buffer, uninitialized};
use super::caller::HostCall;
use super::typed::{ConvertAll, for_each_tuple};
use super::{AsStore, Caller, Function, HostFunction, Store, Value, WasmValue, WasmValues};

use crate::abi::Slot;
use crate::artifact::{FunctionType, ValueType};
use crate::{Error, HostError};

impl Function {
    /// Makes a function of a closure, whose [Rust types](IntoHostFunction) give its Wasm type.
    ///
    /// When Wasm code calls it, the closure can count on
    /// [`HOST_STACK_HEADROOM`](crate::abi::HOST_STACK_HEADROOM) bytes of stack.
    ///
    /// ```
    /// # use sealift_runtime::{Caller, Function, Store};
    /// let mut store = Store::with_data(40);
    /// let add = Function::wrap(&mut store, |caller: Caller<'_, i32>, n: i32| caller.data() + n);
    /// assert_eq!(add.typed::<i32, i32>(&store)?.call(&mut store, 2)?, 42);
    /// # Ok::<(), sealift_runtime::Error>(())
    /// ```
    pub fn wrap<S: AsStore, Params, Results>(
        store: &mut S,
        body: impl IntoHostFunction<S::Data, Params, Results>,
    ) -> Self {
        // SAFETY: the function is made for the store's data.
        unsafe { body.into_host_function().add_to(store) }
    }

    /// Makes a function whose type is known only at run time. `body` gets the arguments, and must
    /// overwrite the results, which start as zeros and nulls.
    ///
    /// The type can mention only abstract references: one that names a defined type matches no
    /// import.
    pub fn new<S: AsStore>(
        store: &mut S,
        ty: FunctionType,
        body: impl Fn(Caller<'_, S::Data>, &[Value], &mut [Value]) -> Result<(), HostError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        // SAFETY: the function is made for the store's data.
        unsafe { HostFunction::with_values(ty, body).add_to(store) }
    }
}

impl<T> Store<T> {
    /// Like [`Function::new`], but `body` works on the bits of the values: it finds its arguments at
    /// the start of the slots and leaves its results there. [`StoreCore::value`](super::StoreCore::value)
    /// and [`slot`](super::StoreCore::slot) convert references.
    pub fn add_function(
        &mut self,
        ty: FunctionType,
        body: impl Fn(&mut Caller<'_, T>, &mut [Slot]) -> Result<(), HostError> + Send + Sync + 'static,
    ) -> Function {
        // SAFETY: the function is made for the store's data.
        unsafe { HostFunction::with_slots(ty, body).add_to(self) }
    }
}

/// # Safety
///
/// The slots must be those of a call to a function of this type.
#[inline]
unsafe fn all_slots<'a>(slots: *mut Slot, ty: &FunctionType) -> &'a mut [Slot] {
    // SAFETY: there is a slot for each argument, and for each result.
    unsafe { slice::from_raw_parts_mut(slots, ty.params.len().max(ty.results.len())) }
}

impl HostFunction {
    pub(crate) fn with_values<T>(
        ty: FunctionType,
        body: impl Fn(Caller<'_, T>, &[Value], &mut [Value]) -> Result<(), HostError>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self::new(ty.clone(), move |call: &mut HostCall, slots| {
            // SAFETY: a body is given slots that fit its type.
            let slots = unsafe { all_slots(slots, &ty) };
            let (mut inline, mut spilled) = (uninitialized(), Vec::new());
            let count = ty.params.len() + ty.results.len();
            let values = buffer(count, Value::I32(0), &mut inline, &mut spilled);
            let (arguments, results) = values.split_at_mut(ty.params.len());
            for ((argument, &ty), slot) in arguments.iter_mut().zip(&ty.params).zip(&*slots) {
                call.store().decode_into(ty, slot, argument);
                call.lend(argument);
            }
            for (result, &ty) in results.iter_mut().zip(&ty.results) {
                call.store().decode_into(ty, &0, result);
            }
            // SAFETY: the function is given only to stores of `T`.
            body(unsafe { call.caller() }, arguments, results)?;
            for ((slot, &ty), result) in slots.iter_mut().zip(&ty.results).zip(&*results) {
                *slot = call.store().encode(ty, result)?;
            }
            Ok(())
        })
    }

    pub(crate) fn with_slots<T>(
        ty: FunctionType,
        body: impl Fn(&mut Caller<'_, T>, &mut [Slot]) -> Result<(), HostError> + Send + Sync + 'static,
    ) -> Self {
        let (has_references, unwritten) = (ty.has_references(), unwritten_results(&ty));
        Self::new(ty.clone(), move |call: &mut HostCall, slots| {
            // SAFETY: a body is given slots that fit its type.
            let slots = unsafe { all_slots(slots, &ty) };
            // A result that the body leaves alone must not show what an earlier guest had on the stack.
            unwritten.iter().for_each(|&(index, argument_bits)| slots[index] &= argument_bits);
            if has_references {
                lend_arguments(call, &ty.params, slots)?;
            }
            // SAFETY: the function is given only to stores of `T`.
            body(&mut unsafe { call.caller() }, slots)?;
            if has_references {
                take_results(call, &ty.results, slots)?;
            }
            Ok(())
        })
    }
}

/// The slots whose results have bits that no argument sets, each with the bits that one does.
fn unwritten_results(ty: &FunctionType) -> Vec<(usize, Slot)> {
    let bits = |ty: &ValueType| match ty {
        ValueType::Ref(_) => Slot::MAX,
        number => Slot::MAX >> (Slot::BITS - u32::from(number.bytes()) * u8::BITS),
    };
    let written = |index| (index, ty.params.get(index).map_or(0, bits));
    let slots = (0..ty.results.len()).map(written);
    slots.filter(|&(index, written)| written < bits(&ty.results[index])).collect()
}

/// Replaces the references among the arguments by the host's form of them.
fn lend_arguments(
    call: &mut HostCall,
    types: &[ValueType],
    slots: &mut [Slot],
) -> Result<(), Error> {
    for (&ty, slot) in types.iter().zip(slots).filter(|(ty, _)| matches!(ty, ValueType::Ref(_))) {
        let value = call.argument(ty, slot);
        *slot = call.store().to_host_slot(value)?;
    }
    Ok(())
}

/// Replaces the handles among the results by their objects, and refuses made-up references.
fn take_results(call: &HostCall, types: &[ValueType], slots: &mut [Slot]) -> Result<(), Error> {
    for (&ty, slot) in types.iter().zip(slots) {
        let value =
            call.store().read_host_slot(ty, *slot).ok_or(Error::InvalidFunctionReference)?;
        *slot = call.store().encode(ty, &value)?;
    }
    Ok(())
}

/// What a host function returns: [`WasmValues`], or a `Result` of them.
///
/// An error ends the call from the host with [`Error::Host`], unless it is an
/// [`Exception`](super::Exception). If it is the error of a call that the function made, then that
/// call's trap, exception or host error goes on as it is.
#[doc(alias = "WasmRet")]
pub trait HostResults {
    /// The results of a call that succeeds.
    type Values: WasmValues;

    /// The results, or the error.
    fn into_result(self) -> Result<Self::Values, HostError>;
}

impl<Values: WasmValues> HostResults for Values {
    type Values = Values;

    #[inline(always)]
    fn into_result(self) -> Result<Values, HostError> {
        Ok(self)
    }
}

impl<Values: WasmValues> HostResults for Result<Values, HostError> {
    type Values = Values;

    #[inline(always)]
    fn into_result(self) -> Self {
        self
    }
}

/// A closure that can be a host function in a store of `T`. It takes up to 16 [`WasmValue`]s, after
/// a [`Caller`] if it needs one, and returns [`HostResults`].
#[doc(alias = "IntoFunc")]
pub trait IntoHostFunction<T, Params, Results>: Erase<T, Params, Results> {}

impl<T, Params, Results, F: Erase<T, Params, Results>> IntoHostFunction<T, Params, Results> for F {}

/// What is behind [`IntoHostFunction`]. Other crates cannot name it, and so cannot implement either.
pub trait Erase<T, Params, Results> {
    fn into_host_function(self) -> HostFunction;
}

/// Sets the closures that take a [`Caller`] apart from those that do not.
pub struct WithCaller;

fn with_types<T, Params: WasmValues, Results: HostResults>(
    body: impl Fn(Caller<'_, T>, Params) -> Results + Send + Sync + 'static,
) -> HostFunction {
    let ty = FunctionType { params: Params::TYPES.into(), results: Results::Values::TYPES.into() };
    HostFunction::new(ty, move |call: &mut HostCall, slots: *mut Slot| {
        // SAFETY: a body is given slots that fit its type.
        let params = Params::from_fn(|index, ty| call.argument(ty, unsafe { &*slots.add(index) }));
        // SAFETY: the function is given only to stores of `T`.
        let results = body(unsafe { call.caller() }, params).into_result()?;
        Ok(results.for_each(|index, ty, value| {
            // SAFETY: as for the arguments.
            unsafe { slots.add(index).write(call.store().encode(ty, &value)?) };
            Ok(())
        })?)
    })
}

macro_rules! closure_conversions {
    ($($name:ident $index:tt)*) => {
        impl<T, Closure, R, $($name: WasmValue),*> Erase<T, ($($name,)*), R> for Closure
        where
            Closure: Fn($($name),*) -> R + Send + Sync + 'static,
            R: HostResults,
        {
            fn into_host_function(self) -> HostFunction {
                with_types(move |_: Caller<'_, T>, _params: ($($name,)*)| self($(_params.$index),*))
            }
        }

        impl<T, Closure, R, $($name: WasmValue),*> Erase<T, (WithCaller, $($name,)*), R> for Closure
        where
            Closure: Fn(Caller<'_, T>, $($name),*) -> R + Send + Sync + 'static,
            R: HostResults,
        {
            fn into_host_function(self) -> HostFunction {
                with_types(move |caller, _params: ($($name,)*)| self(caller, $(_params.$index),*))
            }
        }
    };
}

for_each_tuple!(closure_conversions);
