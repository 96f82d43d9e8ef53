//! The types of values.

use std::fmt;

use wasmparser::ValType;

/// The type of a node's value. A vector type says how its node treats the lanes; any vector may
/// be the input of any other. Host addresses are [`Type::I64`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are Wasm's")]
pub enum Type {
    /// The node has no value.
    Void,
    I32,
    I64,
    F32,
    F64,
    /// A reference. It is compared like an `i64`, but the collector may change it at any call.
    Ref,
    I8x16,
    I16x8,
    I32x4,
    I64x2,
    F32x4,
    F64x2,
}

impl Type {
    /// The type of a vector whose lanes do not matter.
    pub const V128: Self = Self::I8x16;

    /// Whether this is a scalar integer or a reference.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::I64 | Self::Ref)
    }

    /// Whether this is a float or a vector of floats.
    pub fn is_float(self) -> bool {
        matches!(self.lane(), Self::F32 | Self::F64)
    }

    /// Whether this is a 128-bit vector.
    pub fn is_vector(self) -> bool {
        self.bytes() == 16
    }

    /// The size of a value.
    pub fn bytes(self) -> u8 {
        match self {
            Self::Void => 0,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 | Self::Ref => 8,
            _ => 16,
        }
    }

    /// The width of a scalar, or of one lane of a vector.
    pub fn bits(self) -> u32 {
        match self {
            Self::I8x16 => 8,
            Self::I16x8 => 16,
            _ => u32::from(self.lane().bytes()) * 8,
        }
    }

    /// The scalar type that holds one lane.
    pub fn lane(self) -> Self {
        match self {
            Self::I8x16 | Self::I16x8 | Self::I32x4 => Self::I32,
            Self::I64x2 => Self::I64,
            Self::F32x4 => Self::F32,
            Self::F64x2 => Self::F64,
            scalar => scalar,
        }
    }

    /// This type without its lanes: equal for two types exactly when their values may be swapped.
    pub fn storage(self) -> Self {
        if self.is_vector() { Self::V128 } else { self }
    }

    /// Wraps `value` to this type's width. Constants are kept sign-extended.
    pub fn wrap(self, value: i64) -> i64 {
        if self.bytes() == 4 { i64::from(value as i32) } else { value }
    }

    /// Reads a constant of this type as unsigned.
    pub fn unsigned(self, value: i64) -> u64 {
        if self.bytes() == 4 { u64::from(value as u32) } else { value as u64 }
    }
}

impl From<ValType> for Type {
    fn from(ty: ValType) -> Self {
        match ty {
            ValType::I32 => Self::I32,
            ValType::I64 => Self::I64,
            ValType::Ref(_) => Self::Ref,
            ValType::F32 => Self::F32,
            ValType::F64 => Self::F64,
            ValType::V128 => Self::V128,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
