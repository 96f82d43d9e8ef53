//! A script's values: read as arguments, and shown in failures.

use sealift_runtime::{Reference, Value};
use wast::WastArg;
use wast::core::{AbstractHeapType, HeapType, WastArgCore};
use wast::token::{F32, F64};

use super::Reason;

pub const UNSUPPORTED_VALUE: Reason = Reason::Unsupported("kind of value");

pub fn argument(argument: &WastArg) -> Result<Value, Reason> {
    let WastArg::Core(argument) = argument else { return Err(UNSUPPORTED_VALUE) };
    Ok(match argument {
        WastArgCore::I32(value) => Value::I32(*value),
        WastArgCore::I64(value) => Value::I64(*value),
        WastArgCore::F32(value) => Value::F32(f32::from_bits(value.bits)),
        WastArgCore::F64(value) => Value::F64(f64::from_bits(value.bits)),
        WastArgCore::V128(value) => Value::V128(u128::from_le_bytes(value.to_le_bytes())),
        WastArgCore::RefNull(ty) => null(ty)?,
        WastArgCore::RefExtern(number) => Value::ExternRef(Some(Reference::Host(*number))),
        WastArgCore::RefHost(number) => Value::AnyRef(Some(Reference::Host(*number))),
    })
}

pub fn null(ty: &HeapType) -> Result<Value, Reason> {
    use AbstractHeapType as A;
    let HeapType::Abstract { shared: false, ty } = ty else { return Err(UNSUPPORTED_VALUE) };
    Ok(match ty {
        A::Func | A::NoFunc => Value::FuncRef(None),
        A::Extern | A::NoExtern => Value::ExternRef(None),
        A::Exn | A::NoExn => Value::ExnRef(None),
        A::Any | A::Eq | A::I31 | A::Struct | A::Array | A::None => Value::AnyRef(None),
        A::Cont | A::NoCont => return Err(UNSUPPORTED_VALUE),
    })
}

pub trait Float: Copy {
    const WIDTH: usize = 8 * size_of::<Self>();
    /// The positive canonical NaN: a full exponent and the highest bit of the fraction.
    const NAN: u64;
    fn bits(self) -> u64;
    fn text(self) -> String;
}

impl Float for F32 {
    const NAN: u64 = 0x7fc0_0000;
    fn bits(self) -> u64 {
        self.bits.into()
    }
    fn text(self) -> String {
        format!("{:?} ({:#010x})", f32::from_bits(self.bits), self.bits)
    }
}

impl Float for F64 {
    const NAN: u64 = 0x7ff8_0000_0000_0000;
    fn bits(self) -> u64 {
        self.bits
    }
    fn text(self) -> String {
        format!("{:?} ({:#018x})", f64::from_bits(self.bits), self.bits)
    }
}

/// The bits of a number or vector; for a reference, whether it refers to anything.
pub fn bits(value: Value) -> u128 {
    match value {
        Value::I32(value) => value.cast_unsigned().into(),
        Value::I64(value) => value.cast_unsigned().into(),
        Value::F32(value) => value.to_bits().into(),
        Value::F64(value) => value.to_bits().into(),
        Value::V128(bits) => bits,
        Value::FuncRef(reference) => reference.is_some().into(),
        Value::ExternRef(reference) | Value::AnyRef(reference) => reference.is_some().into(),
        Value::ExnRef(reference) => reference.is_some().into(),
    }
}

pub fn describe(value: Value) -> String {
    let text = match value {
        Value::I32(value) => value.to_string(),
        Value::I64(value) => value.to_string(),
        Value::F32(value) => F32 { bits: value.to_bits() }.text(),
        Value::F64(value) => F64 { bits: value.to_bits() }.text(),
        Value::V128(bits) => format!("{bits:#034x}"),
        Value::ExternRef(Some(Reference::Host(number)))
        | Value::AnyRef(Some(Reference::Host(number))) => number.to_string(),
        _ => if bits(value) == 0 { "null" } else { "non-null" }.into(),
    };
    format!("{} {text}", value.ty())
}

pub fn list(items: impl Iterator<Item: ToString>) -> String {
    format!("[{}]", items.map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}
