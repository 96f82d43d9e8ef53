//! The static operands that operations carry.

use std::fmt;

use cranelift_entity::entity_impl;

/// How the bits of an integer are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    /// Two's complement.
    Signed,
    /// Never negative.
    Unsigned,
}

impl Sign {
    fn suffix(self) -> &'static str {
        if self == Self::Signed { ", signed" } else { "" }
    }
}

/// Half of a vector's lanes, or of a 128-bit integer's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    /// Those with the lower indices.
    Low,
    /// Those with the higher indices.
    High,
}

/// What a comparison tests. Floats use the signed forms, and only `Ne` holds for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names are Wasm's")]
pub enum Relation {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    LtU,
    LeU,
    GtU,
    GeU,
}

impl Relation {
    /// The relation that holds between two integers exactly when this one does not.
    pub fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
            Self::LtU => Self::GeU,
            Self::LeU => Self::GtU,
            Self::GtU => Self::LeU,
            Self::GeU => Self::LtU,
        }
    }

    /// The same test with its operands swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
            Self::LtU => Self::GtU,
            Self::LeU => Self::GeU,
            Self::GtU => Self::LtU,
            Self::GeU => Self::LeU,
        }
    }

    /// The unsigned form of this relation.
    pub fn unsigned(self) -> Self {
        match self {
            Self::Lt => Self::LtU,
            Self::Le => Self::LeU,
            Self::Gt => Self::GtU,
            Self::Ge => Self::GeU,
            other => other,
        }
    }
}

/// The static part of an access to a linear memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Access {
    /// The memory's index.
    pub memory: u32,
    /// Added to the address without wrapping.
    pub offset: u32,
    /// How many bytes are read or written.
    pub bytes: u8,
    /// How a load narrower than its type is extended.
    pub sign: Sign,
}

impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.memory != 0 {
            write!(f, "memory {}, ", self.memory)?;
        }
        let sign = if self.sign == Sign::Signed { 's' } else { 'u' };
        write!(f, "{sign}{} +{}", u32::from(self.bytes) * 8, self.offset)
    }
}

/// The static part of an indirect call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct IndirectCall {
    /// The table that holds the callee. Without one, the call's slot is a reference to it.
    pub table: Option<u32>,
    /// The type that the callee must have.
    pub type_index: u32,
}

impl fmt::Debug for IndirectCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table.map_or(Ok(()), |table| write!(f, "table {table}, "))?;
        write!(f, "type {}", self.type_index)
    }
}

/// A set of objects or functions that a reference can be tested for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// All structs.
    Struct,
    /// All arrays.
    Array,
    /// Those of the type with this canonical index, or of a subtype.
    Defined(u32),
}

/// The static part of an access to a field of a struct.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Field {
    /// The canonical index of the struct's type.
    pub ty: u32,
    /// The field's place among the type's.
    pub index: u32,
    /// Its size.
    pub bytes: u8,
    /// How it is extended if it is packed.
    pub sign: Sign,
}

impl fmt::Debug for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "type {}, field {}{}", self.ty, self.index, self.sign.suffix())
    }
}

/// The static part of an access to the elements of an array.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Element {
    /// The canonical index of the array's type.
    pub ty: u32,
    /// The size of an element.
    pub bytes: u8,
    /// How an element is extended if it is packed.
    pub sign: Sign,
}

impl fmt::Debug for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "type {}{}", self.ty, self.sign.suffix())
    }
}

/// The cause of a trap that is explicit in the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the runtime's `TrapKind` describes each")]
pub enum TrapCause {
    Unreachable,
    MemoryOutOfBounds,
    TableOutOfBounds,
    UndefinedElement,
    UninitializedElement,
    IndirectCallTypeMismatch,
    NullReference,
    NullFunction,
    NullStruct,
    NullArray,
    NullI31,
    CastFailure,
    ArrayOutOfBounds,
    HeapExhausted,
    NullException,
    UncaughtException,
}

/// The cases of a switch, which its graph holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CaseTable(u32);
entity_impl!(CaseTable, "cases");

/// An entry in a graph's table of [`Position`]s.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PositionId(u32);
entity_impl!(PositionId, "position");

/// The Wasm instruction that a node came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The function that holds the instruction.
    pub function: u32,
    /// The instruction's offset in the module.
    pub offset: u32,
    /// The call through which `function` was inlined.
    pub caller: Option<PositionId>,
}
