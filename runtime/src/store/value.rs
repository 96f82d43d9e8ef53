//! Wasm values, as the host sees them.

use super::{Function, Object};
use crate::artifact::{HeapType, ValueType};

/// What an `anyref` or an `externref` can refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    /// A number that means something only to the host.
    Host(u32),
    /// An integer of which only the low 31 bits count. It comes back from Wasm sign-extended.
    I31(i32),
    /// A struct, an array or data of the host.
    Object(Object),
}

/// A Wasm value. Floats keep their bits, those of a NaN included.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "Val")]
pub enum Value {
    /// A 32-bit integer.
    I32(i32),
    /// A 64-bit integer.
    I64(i64),
    /// A 32-bit float.
    F32(f32),
    /// A 64-bit float.
    F64(f64),
    /// A vector, with its first lane in the lowest bits.
    V128(u128),
    /// A function or null.
    FuncRef(Option<Function>),
    /// A reference that Wasm code cannot look into, or null.
    ExternRef(Option<Reference>),
    /// A reference that it can, or null.
    AnyRef(Option<Reference>),
    /// An exception or null.
    ExnRef(Option<Object>),
}

impl Value {
    /// The handle that the value holds, if any.
    #[inline]
    pub fn object(&self) -> Option<Object> {
        match *self {
            Self::ExternRef(Some(Reference::Object(object)))
            | Self::AnyRef(Some(Reference::Object(object)))
            | Self::ExnRef(Some(object)) => Some(object),
            _ => None,
        }
    }

    /// The value's type; for a reference, the most general one.
    pub fn ty(&self) -> ValueType {
        match self {
            Self::I32(_) => ValueType::I32,
            Self::I64(_) => ValueType::I64,
            Self::F32(_) => ValueType::F32,
            Self::F64(_) => ValueType::F64,
            Self::V128(_) => ValueType::V128,
            Self::FuncRef(_) => ValueType::FUNCREF,
            Self::ExternRef(_) => ValueType::EXTERNREF,
            Self::AnyRef(_) => ValueType::nullable(HeapType::Any),
            Self::ExnRef(_) => ValueType::nullable(HeapType::Exn),
        }
    }
}

macro_rules! number_conversions {
    ($($variant:ident $method:ident $number:ty),*) => {$(
        impl From<$number> for Value {
            #[inline]
            fn from(number: $number) -> Self {
                Self::$variant(number)
            }
        }

        impl Value {
            #[doc = concat!("The `", stringify!($method), "`, if this is one.")]
            #[inline]
            pub fn $method(self) -> Option<$number> {
                if let Self::$variant(number) = self { Some(number) } else { None }
            }
        }
    )*};
}

number_conversions!(I32 i32 i32, I64 i64 i64, F32 f32 f32, F64 f64 f64, V128 v128 u128);
