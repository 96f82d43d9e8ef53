//! The reasons for which compiled code stops.

use serde::{Deserialize, Serialize};

/// Why Wasm code trapped. The messages are those of the specification's test suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[repr(u8)]
pub enum TrapKind {
    /// The `unreachable` instruction ran.
    #[error("unreachable")]
    Unreachable,
    /// An access went past the end of a memory or data segment.
    #[error("out of bounds memory access")]
    MemoryOutOfBounds,
    /// An access went past the end of a table or element segment.
    #[error("out of bounds table access")]
    TableOutOfBounds,
    /// An indirect call's index was past the end of its table.
    #[error("undefined element")]
    UndefinedElement,
    /// An indirect call's target was null.
    #[error("uninitialized element")]
    UninitializedElement,
    /// An indirect call's target had another type.
    #[error("indirect call type mismatch")]
    IndirectCallTypeMismatch,
    /// A divisor was zero.
    #[error("integer divide by zero")]
    DivideByZero,
    /// A quotient or a truncated float did not fit its type.
    #[error("integer overflow")]
    IntegerOverflow,
    /// A NaN was truncated to an integer.
    #[error("invalid conversion to integer")]
    InvalidConversion,
    /// Calls nested too deeply.
    #[error("call stack exhausted")]
    StackExhausted,
    /// A host function failed; the runtime holds its error.
    #[error("host function failed")]
    Host,
}
