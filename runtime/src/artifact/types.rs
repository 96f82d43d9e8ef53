//! The types of values and of the things that a module imports and exports.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::RefType;

/// The type of a Wasm value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[doc(alias = "ValType")]
pub enum ValueType {
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// A 32-bit float.
    F32,
    /// A 64-bit float.
    F64,
    /// A 128-bit vector.
    V128,
    /// A reference.
    Ref(RefType),
}

impl ValueType {
    /// The size of a value.
    pub fn bytes(self) -> u8 {
        match self {
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 | Self::Ref(_) => 8,
            Self::V128 => 16,
        }
    }
}

/// The type of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[doc(alias = "FuncType")]
pub struct FunctionType {
    /// The types of its parameters.
    pub params: Vec<ValueType>,
    /// The types of its results.
    pub results: Vec<ValueType>,
}

/// The size of a memory, in pages, or of a table, in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// The initial size.
    pub minimum: u64,
    /// The size past which it cannot grow.
    pub maximum: Option<u64>,
}

/// The type of a memory's addresses or of a table's indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AddressType {
    /// 32 bits.
    I32,
    /// 64 bits.
    I64,
}

impl AddressType {
    /// The greatest address, which has all bits set.
    pub fn maximum(self) -> u64 {
        match self {
            Self::I32 => u32::MAX.into(),
            Self::I64 => u64::MAX,
        }
    }

    /// What the text format writes before the limits.
    fn prefix(self) -> &'static str {
        if self == Self::I64 { "i64 " } else { "" }
    }
}

/// The type of a memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemoryType {
    /// The type of its addresses.
    pub address: AddressType,
    /// Its size in pages.
    pub limits: Limits,
    /// The logarithm of the size of a page: 16, or 0 for pages of one byte.
    pub page_size_log2: u32,
}

impl MemoryType {
    /// The usual [`Self::page_size_log2`], for pages of 64 KiB.
    pub const USUAL_PAGES: u32 = 16;

    /// A memory with 32-bit addresses and the usual pages.
    pub fn new(limits: Limits) -> Self {
        Self { address: AddressType::I32, limits, page_size_log2: Self::USUAL_PAGES }
    }
}

/// The type of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableType {
    /// The type of its indices.
    pub address: AddressType,
    /// The type of its elements, a reference type.
    pub element: ValueType,
    /// Its size in elements.
    pub limits: Limits,
}

/// The type of a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GlobalType {
    /// The type of its value.
    pub value: ValueType,
    /// Whether its value can change.
    pub mutable: bool,
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::V128 => "v128",
            Self::Ref(ty) => return ty.fmt(f),
        })
    }
}

impl fmt::Display for FunctionType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_as("func", f)
    }
}

impl FunctionType {
    /// The type with these parameters and results.
    pub fn new(
        params: impl IntoIterator<Item = ValueType>,
        results: impl IntoIterator<Item = ValueType>,
    ) -> Self {
        Self { params: params.into_iter().collect(), results: results.into_iter().collect() }
    }

    pub(crate) fn has_references(&self) -> bool {
        self.params.iter().chain(&self.results).any(|ty| matches!(ty, ValueType::Ref(_)))
    }

    /// The type as that of a tag, in the text format.
    pub fn as_tag(&self) -> impl fmt::Display {
        fmt::from_fn(|f| self.write_as("tag", f))
    }

    fn write_as(&self, keyword: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({keyword}")?;
        for (keyword, types) in [("param", &self.params), ("result", &self.results)] {
            if !types.is_empty() {
                write!(f, " ({keyword}")?;
                types.iter().try_for_each(|ty| write!(f, " {ty}"))?;
                f.write_str(")")?;
            }
        }
        f.write_str(")")
    }
}

impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.maximum {
            Some(maximum) => write!(f, "{} {maximum}", self.minimum),
            None => write!(f, "{}", self.minimum),
        }
    }
}

impl fmt::Display for MemoryType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "(memory {}{}", self.address.prefix(), self.limits)?;
        if self.page_size_log2 != Self::USUAL_PAGES {
            write!(f, " (pagesize {})", 2_u64.saturating_pow(self.page_size_log2))?;
        }
        f.write_str(")")
    }
}

impl fmt::Display for TableType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "(table {}{} {})", self.address.prefix(), self.limits, self.element)
    }
}

impl fmt::Display for GlobalType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.mutable {
            write!(f, "(global (mut {}))", self.value)
        } else {
            write!(f, "(global {})", self.value)
        }
    }
}
