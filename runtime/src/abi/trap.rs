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
    /// A reference that must not be null was.
    #[error("null reference")]
    NullReference,
    /// The callee of a `call_ref` was null.
    #[error("null function reference")]
    NullFunction,
    /// A field of null was accessed.
    #[error("null structure reference")]
    NullStruct,
    /// Null was used as an array.
    #[error("null array reference")]
    NullArray,
    /// Null was used as an `i31`.
    #[error("null i31 reference")]
    NullI31,
    /// A reference did not have the type that it was cast to.
    #[error("cast failure")]
    CastFailure,
    /// An access went past the end of an array.
    #[error("out of bounds array access")]
    ArrayOutOfBounds,
    /// An object did not fit within the [heap's limit](crate::HeapOptions::limit).
    #[error("GC heap exhausted")]
    HeapExhausted,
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
    /// The operand of `throw_ref` was null.
    #[error("null exception reference")]
    NullException,
    /// Nothing caught an exception; the runtime knows which.
    #[error("uncaught exception")]
    UncaughtException,
    /// A host function failed; the runtime holds its error.
    #[error("host function failed")]
    Host,
    /// The store was [cancelled](crate::CancelHandle::cancel).
    #[error("cancelled")]
    Cancelled,
    /// The store's [deadline](crate::CancelHandle::set_deadline) passed.
    #[error("timed out")]
    TimedOut,
}
