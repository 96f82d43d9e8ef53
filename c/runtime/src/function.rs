//! Calls into Wasm code.

use std::mem::MaybeUninit;

use sealift_runtime::abi::Slot;
use sealift_runtime::artifact::ValueType;
use sealift_runtime::{Function, SlotFunction, StoreCore};
use smallvec::SmallVec;

use crate::error::{Fallible, attempt, sealift_error_t};
use crate::input::{array, array_mut, required};
use crate::instance::{expect, sealift_extern_t};
use crate::store::{sealift_store_t, with_core};
use crate::value::{kind_of, sealift_kind_t, sealift_slot_t, sealift_value_t};

/// A dynamic call allocates only if it has more arguments or results than this.
const INLINE_VALUES: usize = 16;

/// What calls need to know about a function.
pub(crate) struct Callable {
    function: Function,
    on_slots: SlotFunction,
    params: Vec<sealift_kind_t>,
    results: Vec<sealift_kind_t>,
}

impl Callable {
    pub(crate) fn new(store: &StoreCore, function: Function) -> Fallible<Self> {
        let kinds = |types: &[ValueType]| types.iter().copied().map(kind_of).collect();
        let (ty, on_slots) = (function.ty(store)?, function.on_slots(store)?);
        Ok(Self { function, on_slots, params: kinds(&ty.params), results: kinds(&ty.results) })
    }

    #[inline]
    fn of(function: Option<&sealift_extern_t>) -> Fallible<&Self> {
        expect(function, "function", |item| item.callable.as_ref())
    }

    #[cold]
    fn refuse(&self, store: &StoreCore, what: &str) -> Fallible<()> {
        Err(format!("the {what} do not fit a {}", self.function.ty(store)?).into())
    }
}

/// The kinds of a function's parameters and results. The arrays last as long as its store.
#[repr(C)]
#[allow(missing_docs, reason = "two arrays and their lengths")]
pub struct sealift_signature_t {
    pub params: *const sealift_kind_t,
    pub param_count: usize,
    pub results: *const sealift_kind_t,
    pub result_count: usize,
}

/// Describes what a function takes and gives.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_function_signature(
    function: Option<&sealift_extern_t>,
    signature: Option<&mut MaybeUninit<sealift_signature_t>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        let Callable { params, results, .. } = Callable::of(function)?;
        required(signature, "signature")?.write(sealift_signature_t {
            params: params.as_ptr(),
            param_count: params.len(),
            results: results.as_ptr(),
            result_count: results.len(),
        });
        Ok(())
    })
}

/// Calls a function whose signature the caller knows, which is the fastest way. The arguments are
/// at the start of the slots, and the results replace them, so there must be room for either.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_call_slots(
    store: Option<&sealift_store_t>,
    function: Option<&sealift_extern_t>,
    slots: *mut sealift_slot_t,
    slot_count: usize,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        // SAFETY: the caller passes an array of this length, and both kinds of slot have one layout.
        let slots = unsafe { array_mut(slots.cast::<Slot>(), slot_count, "slots") }?;
        let function = &Callable::of(function)?.on_slots;
        with_core(store, |core| Ok(function.call(core, slots)?))
    })
}

/// Calls a function, after checking the arguments' kinds and the number of results.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealift_call(
    store: Option<&sealift_store_t>,
    function: Option<&sealift_extern_t>,
    arguments: *const sealift_value_t,
    argument_count: usize,
    results: *mut MaybeUninit<sealift_value_t>,
    result_count: usize,
) -> Option<Box<sealift_error_t>> {
    let call = |core: &mut StoreCore| {
        let callee = Callable::of(function)?;
        // SAFETY: the caller passes an array of this length.
        let arguments = unsafe { array(arguments, argument_count, "arguments") }?;
        let mut slots = SmallVec::<[Slot; INLINE_VALUES]>::new();
        for (value, &kind) in arguments.iter().zip(&callee.params) {
            let Some(bits) = value.bits(kind) else { break };
            slots.push(bits);
        }
        if slots.len() != argument_count || argument_count != callee.params.len() {
            return callee.refuse(core, "arguments");
        }
        if result_count != callee.results.len() {
            return callee.refuse(core, "results");
        }
        (argument_count..result_count).for_each(|_| slots.push(0));
        // SAFETY: as for the arguments. They and host functions may use the same array, so it is
        // borrowed only to check it, and again after the call.
        let results = || unsafe { array_mut(results, result_count, "results") };
        results()?;
        callee.on_slots.call(core, &mut slots)?;
        for ((result, &kind), &bits) in results()?.iter_mut().zip(&callee.results).zip(&slots) {
            result.write(sealift_value_t::new(kind, bits));
        }
        Ok(())
    };
    attempt(|| with_core(store, call))
}
