//! Values in a form common to both engines, and random ones that lie on edges.

use crate::random::Rng;
use wasmparser::ValType;

/// A value that is compared bit by bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bits {
    I32(i32),
    I64(i64),
    F32(u32),
    F64(u64),
    V128(u128),
    /// Functions of two engines cannot be compared any further. Arguments are always null.
    FuncRef {
        is_null: bool,
    },
    ExternRef(Option<u32>),
}

impl Bits {
    pub fn random(ty: ValType, rng: &mut Rng) -> Self {
        match ty {
            ValType::I32 => Self::I32(integer(32, rng) as i32),
            ValType::I64 => Self::I64(integer(64, rng)),
            ValType::F32 if rng.u8(..4) == 0 => Self::F32(rng.u32(..)),
            ValType::F32 => Self::F32((float(rng) as f32).to_bits()),
            ValType::F64 if rng.u8(..4) == 0 => Self::F64(rng.u64(..)),
            ValType::F64 => Self::F64(float(rng).to_bits()),
            ValType::V128 => Self::V128(rng.u128(..)),
            ValType::FUNCREF => Self::FuncRef { is_null: true },
            ValType::Ref(_) => Self::ExternRef(rng.u32(..3).checked_sub(1)),
        }
    }
}

/// A signed number of `width` bits: mostly small, or next to a power of two.
pub fn integer(width: u32, rng: &mut Rng) -> i64 {
    let value = match rng.u8(..10) {
        0..4 => rng.i64(-2..=9),
        4 => rng.i64(-300..300),
        5 => (1_i64 << (width - 1)).wrapping_add(rng.i64(-2..2)),
        6 | 7 => (1_i64 << rng.u32(..width)).wrapping_add(rng.i64(-1..=1)),
        8 => -1 << rng.u32(..width),
        _ => rng.i64(..),
    };
    value << (64 - width) >> (64 - width)
}

/// Any float but a NaN.
pub fn float(rng: &mut Rng) -> f64 {
    match rng.u8(..4) {
        0 => pick(rng, &[0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::MIN_POSITIVE, 1e300]),
        1 => integer(64, rng) as f64,
        _ => integer(16, rng) as f64 / 4.0,
    }
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// Functions, as text, that replace every NaN by one and the same, on which engines then agree.
pub const CANONICALIZERS: &str = "
(func $canonical_f32 (param f32) (result f32)
  (select (local.get 0) (f32.const nan) (f32.eq (local.get 0) (local.get 0))))
(func $canonical_f64 (param f64) (result f64)
  (select (local.get 0) (f64.const nan) (f64.eq (local.get 0) (local.get 0))))
(func $canonical_f32x4 (param v128) (result v128)
  (v128.bitselect
    (local.get 0) (v128.const f32x4 nan nan nan nan) (f32x4.eq (local.get 0) (local.get 0))))
(func $canonical_f64x2 (param v128) (result v128)
  (v128.bitselect
    (local.get 0) (v128.const f64x2 nan nan) (f64x2.eq (local.get 0) (local.get 0))))
";
