//! Calls from the host whose types are checked once, against those of Rust.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::call::Entry;
use super::handles::Handle;
use super::{ExternRef, Function, StoreCore, Value};
use crate::Error;
use crate::abi::Slot;
use crate::artifact::{FunctionType, HeapType, RefType, ValueType};

/// The length of the longest tuple that is [`WasmValues`].
const MAX_VALUES: usize = 16;

/// A function with known types of parameters and results. This is the fastest way to call one.
#[doc(alias = "TypedFunc")]
pub struct TypedFunction<Params, Results> {
    function: Function,
    entry: Handle<Entry>,
    signature: PhantomData<fn(Params) -> Results>,
}

impl Function {
    /// Checks that the function can be called with `Params`, and that its results are `Results`.
    pub fn typed<Params: WasmValues, Results: WasmValues>(
        self,
        store: &StoreCore,
    ) -> Result<TypedFunction<Params, Results>, Error> {
        let entry = store.checked_entry(self, Params::TYPES, Results::TYPES)?;
        Ok(TypedFunction { function: self, entry, signature: PhantomData })
    }
}

impl StoreCore {
    fn checked_entry(
        &self,
        function: Function,
        params: &[ValueType],
        results: &[ValueType],
    ) -> Result<Handle<Entry>, Error> {
        let (callee, registry) = (self.callee(function)?, self.heap.registry.borrow());
        // One side of each pair is abstract, so the numbers of defined types do not matter.
        let fit = |found: &[ValueType], expected: &[ValueType]| {
            let mut pairs = found.iter().zip(expected);
            found.len() == expected.len() && pairs.all(|(&a, &b)| registry.is_subtype(a, b))
        };
        if fit(params, &callee.ty.params) && fit(&callee.ty.results, results) {
            return Ok(self.id.wrap(callee.entry));
        }
        let expected = FunctionType { params: params.into(), results: results.into() };
        Err(Error::FunctionType { expected, found: callee.ty.clone() })
    }
}

impl<Params: WasmValues, Results: WasmValues> TypedFunction<Params, Results> {
    /// Calls the function. The panic of a host function resumes here.
    // Out of line, saving registers and passing the result through memory would add half.
    #[inline(always)]
    pub fn call(&self, store: &mut StoreCore, params: Params) -> Result<Results, Error> {
        let entry = store.id.open(self.entry.as_ref())?;
        let mut slots = [MaybeUninit::<Slot>::uninit(); MAX_VALUES];
        slots[..Results::TYPES.len()].fill(MaybeUninit::new(0));
        params.for_each(|index, ty, value| {
            slots[index].write(store.encode(ty, &value)?);
            Ok(())
        })?;
        // SAFETY: the entry is this store's, and the types were checked when it was found.
        unsafe { entry.call(store, slots.as_mut_ptr().cast()) }?;
        // SAFETY: the slots of the results were initialized above.
        let results = unsafe { slots[..Results::TYPES.len()].assume_init_ref() };
        Ok(Results::from_fn(|index, ty| store.decode(ty, &results[index])))
    }

    /// The function, without its Rust types.
    pub fn function(&self) -> Function {
        self.function
    }
}

impl<Params, Results> Clone for TypedFunction<Params, Results> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Params, Results> Copy for TypedFunction<Params, Results> {}

impl<Params, Results> fmt::Debug for TypedFunction<Params, Results> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("TypedFunction").field(&self.function).finish()
    }
}

/// A Rust type that stands for a Wasm type.
///
/// | Rust | Wasm |
/// |---|---|
/// | `i32`, `u32`, `i64`, `u64`, `f32`, `f64` | The number of that width |
/// | `u128` | `v128` |
/// | `Option<`[`Function`]`>`, `Option<`[`ExternRef`]`>` | `funcref`, `externref` |
/// | [`Function`], [`ExternRef`] | `(ref func)`, `(ref extern)` |
#[doc(alias = "WasmTy")]
pub trait WasmValue: Convert {}

impl<T: Convert> WasmValue for T {}

/// The parameters or results of a function: `()`, one [`WasmValue`], or a tuple of up to 16.
#[doc(alias = "WasmParams", alias = "WasmResults")]
pub trait WasmValues: ConvertAll {}

impl<T: ConvertAll> WasmValues for T {}

/// What is behind [`WasmValue`]. Other crates cannot name it, and so cannot implement either.
pub trait Convert: Sized {
    const TYPE: ValueType;
    fn into_value(self) -> Value;
    /// `None` if the value is not of [`Self::TYPE`].
    fn from_value(value: Value) -> Option<Self>;
}

/// What is behind [`WasmValues`]. Both methods number the values from zero.
pub trait ConvertAll: Sized {
    const TYPES: &[ValueType];
    fn for_each(
        self,
        visit: impl FnMut(usize, ValueType, Value) -> Result<(), Error>,
    ) -> Result<(), Error>;
    /// Each value must be of the type that is asked for.
    fn from_fn(value: impl FnMut(usize, ValueType) -> Value) -> Self;
}

macro_rules! conversions {
    ($($rust:ty: $ty:expr, $this:ident => $into:expr, $pattern:pat => $from:expr;)*) => {$(
        impl Convert for $rust {
            const TYPE: ValueType = $ty;

            #[inline(always)]
            fn into_value(self) -> Value {
                let $this = self;
                $into
            }

            #[inline(always)]
            fn from_value(value: Value) -> Option<Self> {
                if let $pattern = value { Some($from) } else { None }
            }
        }
    )*};
}

const fn non_null(heap: HeapType) -> ValueType {
    ValueType::Ref(RefType { nullable: false, heap })
}

conversions! {
    i32: ValueType::I32, it => Value::I32(it), Value::I32(it) => it;
    u32: ValueType::I32, it => Value::I32(it.cast_signed()), Value::I32(it) => it.cast_unsigned();
    i64: ValueType::I64, it => Value::I64(it), Value::I64(it) => it;
    u64: ValueType::I64, it => Value::I64(it.cast_signed()), Value::I64(it) => it.cast_unsigned();
    f32: ValueType::F32, it => Value::F32(it), Value::F32(it) => it;
    f64: ValueType::F64, it => Value::F64(it), Value::F64(it) => it;
    u128: ValueType::V128, it => Value::V128(it), Value::V128(it) => it;
    Option<Function>: ValueType::FUNCREF, it => Value::FuncRef(it), Value::FuncRef(it) => it;
    Function: non_null(HeapType::Func),
        it => Value::FuncRef(Some(it)), Value::FuncRef(Some(it)) => it;
    Option<ExternRef>: ValueType::EXTERNREF,
        it => Value::ExternRef(it.map(|it| it.0)), Value::ExternRef(it) => it.map(ExternRef);
    ExternRef: non_null(HeapType::Extern),
        it => it.into(), Value::ExternRef(Some(it)) => ExternRef(it);
}

impl<T: Convert> ConvertAll for T {
    const TYPES: &[ValueType] = <(T,)>::TYPES;

    #[inline(always)]
    fn for_each(
        self,
        visit: impl FnMut(usize, ValueType, Value) -> Result<(), Error>,
    ) -> Result<(), Error> {
        (self,).for_each(visit)
    }

    #[inline(always)]
    fn from_fn(value: impl FnMut(usize, ValueType) -> Value) -> Self {
        <(T,)>::from_fn(value).0
    }
}

/// Applies a macro to the type parameters and indices of each length of tuple.
macro_rules! for_each_tuple {
    ($apply:ident) => {
        for_each_tuple!($apply []
            A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15);
    };
    ($apply:ident [$($done:tt)*]) => {
        $apply!($($done)*);
    };
    ($apply:ident [$($done:tt)*] $name:ident $index:tt $($rest:tt)*) => {
        $apply!($($done)*);
        for_each_tuple!($apply [$($done)* $name $index] $($rest)*);
    };
}
pub(super) use for_each_tuple;

macro_rules! tuple_conversion {
    ($($name:ident $index:tt)*) => {
        #[allow(unused_mut, unused_variables, clippy::unused_unit, reason = "a tuple may be empty")]
        impl<$($name: Convert),*> ConvertAll for ($($name,)*) {
            const TYPES: &[ValueType] = &[$($name::TYPE),*];

            #[inline(always)]
            fn for_each(
                self,
                mut visit: impl FnMut(usize, ValueType, Value) -> Result<(), Error>,
            ) -> Result<(), Error> {
                $(visit($index, $name::TYPE, self.$index.into_value())?;)*
                Ok(())
            }

            #[inline(always)]
            fn from_fn(mut value: impl FnMut(usize, ValueType) -> Value) -> Self {
                ($($name::from_value(value($index, $name::TYPE)).expect("its type was checked"),)*)
            }
        }
    };
}

for_each_tuple!(tuple_conversion);
