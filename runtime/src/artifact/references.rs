//! The types of references, and the types that a module defines.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{FunctionType, ValueType};

/// The type of a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RefType {
    /// Whether null is one of its values.
    pub nullable: bool,
    /// What the other values refer to.
    pub heap: HeapType,
}

/// What a reference refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names are Wasm's")]
pub enum HeapType {
    Func,
    NoFunc,
    Extern,
    NoExtern,
    Exn,
    NoExn,
    Any,
    Eq,
    I31,
    Struct,
    Array,
    None,
    /// A type that a module defines, by its index there.
    Defined(TypeKind, u32),
}

/// The kinds of types that a module can define.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names are Wasm's")]
pub enum TypeKind {
    Func,
    Struct,
    Array,
}

impl HeapType {
    /// The closest abstract type above this one, if there is one, other than for a bottom type.
    pub(crate) fn parent(self) -> Option<Self> {
        Some(match self {
            Self::Defined(TypeKind::Func, _) => Self::Func,
            Self::Defined(TypeKind::Struct, _) => Self::Struct,
            Self::Defined(TypeKind::Array, _) => Self::Array,
            Self::I31 | Self::Struct | Self::Array => Self::Eq,
            Self::Eq => Self::Any,
            _ => return None,
        })
    }

    /// The most general type of the hierarchy that this one is in.
    #[inline]
    pub fn top(self) -> Self {
        match self {
            Self::Func | Self::NoFunc | Self::Defined(TypeKind::Func, _) => Self::Func,
            Self::Extern | Self::NoExtern => Self::Extern,
            Self::Exn | Self::NoExn => Self::Exn,
            _ => Self::Any,
        }
    }

    pub(crate) fn is_bottom(self) -> bool {
        matches!(self, Self::NoFunc | Self::NoExtern | Self::NoExn | Self::None)
    }
}

impl ValueType {
    /// A function or null.
    pub const FUNCREF: Self = Self::nullable(HeapType::Func);
    /// Something from outside the module, or null.
    pub const EXTERNREF: Self = Self::nullable(HeapType::Extern);

    /// The type of null and the references to `heap`.
    pub const fn nullable(heap: HeapType) -> Self {
        Self::Ref(RefType { nullable: true, heap })
    }

    /// Whether a value of this type may refer to an object that the collector moves.
    #[inline]
    pub(crate) fn is_traced(self) -> bool {
        matches!(self, Self::Ref(ty) if ty.heap.top() != HeapType::Func)
    }

    /// Whether this is a reference to a type that a module defines.
    pub fn is_defined(self) -> bool {
        matches!(self, Self::Ref(RefType { heap: HeapType::Defined(..), .. }))
    }

    /// The same type, with another number for the defined type that it may mention.
    pub(crate) fn renumbered(self, number: impl Fn(u32) -> u32) -> Self {
        match self {
            Self::Ref(RefType { nullable, heap: HeapType::Defined(kind, index) }) => {
                Self::Ref(RefType { nullable, heap: HeapType::Defined(kind, number(index)) })
            }
            _ => self,
        }
    }
}

/// A type that a module defines.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DefinedType {
    /// What its values consist of.
    pub shape: Shape,
    /// The type that it declares itself a subtype of.
    pub supertype: Option<u32>,
    /// Whether it can have no subtypes.
    pub is_final: bool,
}

/// What the values of a defined type consist of.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shape {
    /// A function's parameters and results.
    Func(FunctionType),
    /// A struct's fields.
    Struct(Vec<FieldType>),
    /// An array's elements.
    Array(FieldType),
}

/// The type of a struct's field or of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FieldType {
    /// The type as which it is read.
    pub value: ValueType,
    /// Its size, which for a packed field is less than the value's.
    pub bytes: u8,
    /// Whether it can change.
    pub mutable: bool,
}

impl DefinedType {
    /// The same type, with other numbers for the defined types that it mentions.
    pub(crate) fn renumbered(&self, number: impl Fn(u32) -> u32 + Copy) -> Self {
        let field = |&old: &FieldType| FieldType { value: old.value.renumbered(number), ..old };
        let list = |types: &[ValueType]| types.iter().map(|ty| ty.renumbered(number)).collect();
        let shape = match &self.shape {
            Shape::Func(ty) => {
                Shape::Func(FunctionType { params: list(&ty.params), results: list(&ty.results) })
            }
            Shape::Struct(fields) => Shape::Struct(fields.iter().map(field).collect()),
            Shape::Array(element) => Shape::Array(field(element)),
        };
        Self { shape, supertype: self.supertype.map(number), is_final: self.is_final }
    }
}

impl fmt::Display for RefType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.heap {
            HeapType::Defined(_, index) => index.to_string(),
            heap => format!("{heap:?}").to_lowercase(),
        };
        match self.heap {
            _ if !self.nullable => write!(f, "(ref {name})"),
            heap if heap.is_bottom() => write!(f, "(ref null {name})"),
            HeapType::Defined(..) => write!(f, "(ref null {name})"),
            _ => write!(f, "{name}ref"),
        }
    }
}
