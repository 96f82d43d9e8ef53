//! Wasm's values and types in C.

use std::mem::MaybeUninit;

use sealift_runtime::abi::Slot;
use sealift_runtime::artifact::{FunctionType, HeapType, ValueType};
use sealift_runtime::{Printable, Reference, StoreCore, Value};

use crate::error::{Fallible, attempt, sealift_error_t};
use crate::input::required;
use crate::store::{sealift_store_t, with_core};

/// A vector, with its first lane in the first bytes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct sealift_v128_t {
    /// Each lane is little-endian.
    pub bytes: [u8; 16],
}

/// A reference of any type, which only its own store understands.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct sealift_ref_t {
    /// The first is 0 exactly if the reference is null.
    pub bits: [u64; 2],
}

/// A value whose type is known from elsewhere.
#[repr(C, align(16))]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the names are Wasm's")]
pub union sealift_slot_t {
    pub i32: i32,
    pub i64: i64,
    pub f32: f32,
    pub f64: f64,
    pub v128: sealift_v128_t,
    pub r#ref: sealift_ref_t,
}

/// Tells which member of a slot holds a value.
pub type sealift_kind_t = u8;
/// `i32`
pub const SEALIFT_I32: sealift_kind_t = 0;
/// `i64`
pub const SEALIFT_I64: sealift_kind_t = 1;
/// `f32`
pub const SEALIFT_F32: sealift_kind_t = 2;
/// `f64`
pub const SEALIFT_F64: sealift_kind_t = 3;
/// `v128`
pub const SEALIFT_V128: sealift_kind_t = 4;
/// `ref`
pub const SEALIFT_REF: sealift_kind_t = 5;

/// A value with its kind.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct sealift_value_t {
    /// One of `SEALIFT_I32` to `SEALIFT_REF`.
    pub kind: sealift_kind_t,
    /// The value.
    pub of: sealift_slot_t,
}

/// The types that C can name.
const NAMED_TYPES: [ValueType; 9] = [
    ValueType::I32,
    ValueType::I64,
    ValueType::F32,
    ValueType::F64,
    ValueType::V128,
    ValueType::FUNCREF,
    ValueType::EXTERNREF,
    ValueType::nullable(HeapType::Any),
    ValueType::nullable(HeapType::Exn),
];

impl sealift_value_t {
    pub(crate) fn new(kind: sealift_kind_t, bits: Slot) -> Self {
        Self { kind, of: sealift_slot_t { v128: sealift_v128_t { bytes: bits.to_le_bytes() } } }
    }

    pub(crate) fn from_wasm(store: &StoreCore, value: Value) -> Fallible<Self> {
        Ok(Self::new(kind_of(value.ty()), store.slot(value)?))
    }

    pub(crate) fn to_wasm(self, store: &StoreCore, ty: ValueType) -> Fallible<Value> {
        let bits = self.bits(kind_of(ty));
        Ok(store.value(ty, bits.ok_or_else(|| format!("expected a value of type {ty}"))?)?)
    }

    /// The bits of the value, if it is of this kind.
    #[inline]
    pub(crate) fn bits(&self, kind: sealift_kind_t) -> Option<Slot> {
        // SAFETY: C has set the member that the kind names.
        (self.kind == kind).then(|| unsafe {
            match kind {
                SEALIFT_I32 | SEALIFT_F32 => self.of.i32.cast_unsigned().into(),
                SEALIFT_I64 | SEALIFT_F64 => self.of.i64.cast_unsigned().into(),
                _ => Slot::from_le_bytes(self.of.v128.bytes),
            }
        })
    }
}

impl sealift_ref_t {
    fn to_extern(self, store: &StoreCore) -> Fallible<Value> {
        let [low, high] = self.bits.map(Slot::from);
        Ok(store.value(ValueType::EXTERNREF, high << u64::BITS | low)?)
    }
}

pub(crate) fn kind_of(ty: ValueType) -> sealift_kind_t {
    match ty {
        ValueType::I32 => SEALIFT_I32,
        ValueType::I64 => SEALIFT_I64,
        ValueType::F32 => SEALIFT_F32,
        ValueType::F64 => SEALIFT_F64,
        ValueType::V128 => SEALIFT_V128,
        ValueType::Ref(_) => SEALIFT_REF,
    }
}

pub(crate) fn parse_type(name: &str) -> Fallible<ValueType> {
    let names = NAMED_TYPES.map(|ty| ty.to_string());
    let position = names.iter().position(|known| known.eq_ignore_ascii_case(name));
    position.map(|position| NAMED_TYPES[position]).ok_or_else(|| {
        format!("there is no type `{}`; choose from {}", Printable(name), names.join(", ")).into()
    })
}

/// Reads a signature such as `i32 i32 -> f64`. Commas and parentheses count as spaces.
pub(crate) fn parse_signature(text: &str) -> Fallible<FunctionType> {
    let list = |text: &str| -> Fallible<Vec<_>> {
        let words = text.split(|c: char| c.is_whitespace() || "(,)".contains(c));
        words.filter(|word| !word.is_empty()).map(parse_type).collect()
    };
    let (params, results) = text.split_once("->").unwrap_or((text, ""));
    Ok(FunctionType { params: list(params)?, results: list(results)? })
}

/// Makes an `externref` that stands for a number, such as an index into a table of the host's.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_ref_from_number(
    store: Option<&sealift_store_t>,
    number: u32,
    reference: Option<&mut MaybeUninit<sealift_ref_t>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| {
        let value = Value::ExternRef(Some(Reference::Host(number)));
        let bits = with_core(store, |core| Ok(core.slot(value)?))?;
        let bits = [bits as u64, (bits >> u64::BITS) as u64];
        required(reference, "reference")?.write(sealift_ref_t { bits });
        Ok(())
    })
}

/// The number that `sealift_ref_from_number` was given.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_ref_to_number(
    store: Option<&sealift_store_t>,
    reference: sealift_ref_t,
    number: Option<&mut MaybeUninit<u32>>,
) -> Option<Box<sealift_error_t>> {
    attempt(|| match with_core(store, |core| reference.to_extern(core))? {
        Value::ExternRef(Some(Reference::Host(found))) => {
            required(number, "number")?.write(found);
            Ok(())
        }
        _ => Err("the reference does not stand for a number".into()),
    })
}

/// Lets the collector free the struct, array or exception that a result refers to. Until then, or
/// until the store is deleted, it stays alive. The arguments of a host function need no release,
/// and last only until it returns. Other references are ignored.
#[unsafe(no_mangle)]
pub extern "C" fn sealift_ref_release(store: Option<&sealift_store_t>, reference: sealift_ref_t) {
    attempt(|| {
        with_core(store, |core| {
            if let Some(object) = reference.to_extern(core)?.object() {
                core.release(object);
            }
            Ok(())
        })
    });
}
