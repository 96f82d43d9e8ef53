//! The patterns that results must match.

use std::fmt;

use sealift_runtime::artifact::{self, ValueType};
use sealift_runtime::{Reference, Store, Value};
use wast::WastRet;
use wast::core::{NanPattern, V128Pattern, WastRetCore};

use super::Reason;
use super::values::{Float, UNSUPPORTED_VALUE, bits, describe, list, null};

/// The values that a result may have.
pub enum Pattern {
    /// A number, or a vector from its lowest lane up.
    Lanes(ValueType, Vec<Lane>),
    Reference(Value),
    Null,
    NonNull(artifact::HeapType),
    Either(Vec<Pattern>),
}

/// The bits that a number must have, where `mask` has ones.
pub struct Lane {
    width: usize,
    bits: u64,
    mask: u64,
    text: String,
}

impl Lane {
    fn exact(width: usize, bits: u64, text: String) -> Self {
        Self { width, bits, mask: u64::MAX >> (64 - width), text }
    }

    fn integer<T: Into<i64>>(value: T) -> Self {
        let value = value.into();
        Self::exact(8 * size_of::<T>(), value as u64, value.to_string())
    }

    fn float<T: Float>(pattern: NanPattern<T>) -> Self {
        let nan =
            |mask, text: &str| Self { width: T::WIDTH, bits: T::NAN, mask, text: text.into() };
        match pattern {
            NanPattern::Value(value) => Self::exact(T::WIDTH, value.bits(), value.text()),
            // Either kind may have either sign.
            NanPattern::CanonicalNan => nan(u64::MAX >> (65 - T::WIDTH), "nan:canonical"),
            NanPattern::ArithmeticNan => nan(T::NAN, "nan:arithmetic"),
        }
    }
}

impl Pattern {
    pub fn new(result: &WastRet) -> Result<Self, Reason> {
        let WastRet::Core(result) = result else { return Err(UNSUPPORTED_VALUE) };
        match result {
            WastRetCore::Either(choices) => {
                choices.iter().map(Self::single).collect::<Result<_, _>>().map(Self::Either)
            }
            _ => Self::single(result),
        }
    }

    fn single(result: &WastRetCore) -> Result<Self, Reason> {
        Ok(match result {
            WastRetCore::I32(value) => Self::Lanes(ValueType::I32, vec![Lane::integer(*value)]),
            WastRetCore::I64(value) => Self::Lanes(ValueType::I64, vec![Lane::integer(*value)]),
            WastRetCore::F32(value) => Self::Lanes(ValueType::F32, vec![Lane::float(*value)]),
            WastRetCore::F64(value) => Self::Lanes(ValueType::F64, vec![Lane::float(*value)]),
            WastRetCore::V128(vector) => Self::Lanes(ValueType::V128, lanes(vector)),
            WastRetCore::RefNull(Some(ty)) => Self::Reference(null(ty)?),
            WastRetCore::RefNull(None) => Self::Null,
            WastRetCore::RefExtern(Some(number)) => {
                Self::Reference(Value::ExternRef(Some(Reference::Host(*number))))
            }
            WastRetCore::RefExtern(None) => Self::NonNull(artifact::HeapType::Extern),
            WastRetCore::RefFunc(None) => Self::NonNull(artifact::HeapType::Func),
            WastRetCore::RefHost(number) => {
                Self::Reference(Value::AnyRef(Some(Reference::Host(*number))))
            }
            WastRetCore::RefAny => Self::NonNull(artifact::HeapType::Any),
            WastRetCore::RefEq => Self::NonNull(artifact::HeapType::Eq),
            WastRetCore::RefI31 => Self::NonNull(artifact::HeapType::I31),
            WastRetCore::RefStruct => Self::NonNull(artifact::HeapType::Struct),
            WastRetCore::RefArray => Self::NonNull(artifact::HeapType::Array),
            _ => return Err(UNSUPPORTED_VALUE),
        })
    }

    pub fn matches(&self, store: &Store, value: Value) -> bool {
        match self {
            Self::Lanes(ty, lanes) => {
                let bits = bits(value);
                let lane_matches = |(index, lane): (usize, &Lane)| {
                    ((bits >> (index * lane.width)) as u64 ^ lane.bits) & lane.mask == 0
                };
                value.ty() == *ty && lanes.iter().enumerate().all(lane_matches)
            }
            Self::Reference(reference) => value == *reference,
            Self::Null => matches!(value.ty(), ValueType::Ref(_)) && bits(value) == 0,
            Self::NonNull(ty) => refers_to(store, value, *ty),
            Self::Either(choices) => choices.iter().any(|choice| choice.matches(store, value)),
        }
    }
}

fn refers_to(store: &Store, value: Value, ty: artifact::HeapType) -> bool {
    use artifact::HeapType::{Eq, I31};
    match value {
        _ if value.ty() == ValueType::nullable(ty) => bits(value) != 0,
        Value::AnyRef(Some(Reference::I31(_))) => matches!(ty, Eq | I31),
        Value::AnyRef(Some(Reference::Object(object))) => {
            ty == Eq || store.object_type(object).is_ok_and(|found| found == ty)
        }
        _ => false,
    }
}

fn lanes(vector: &V128Pattern) -> Vec<Lane> {
    match vector {
        V128Pattern::I8x16(lanes) => lanes.map(Lane::integer).into(),
        V128Pattern::I16x8(lanes) => lanes.map(Lane::integer).into(),
        V128Pattern::I32x4(lanes) => lanes.map(Lane::integer).into(),
        V128Pattern::I64x2(lanes) => lanes.map(Lane::integer).into(),
        V128Pattern::F32x4(lanes) => lanes.map(Lane::float).into(),
        V128Pattern::F64x2(lanes) => lanes.map(Lane::float).into(),
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lanes(ty, lanes) => {
                write!(f, "{ty}")?;
                lanes.iter().try_for_each(|lane| write!(f, " {}", lane.text))
            }
            Self::Reference(reference) => f.write_str(&describe(*reference)),
            Self::Null => f.write_str("null"),
            Self::NonNull(ty) => write!(f, "non-null {}", ValueType::nullable(*ty)),
            Self::Either(choices) => write!(f, "one of {}", list(choices.iter())),
        }
    }
}
