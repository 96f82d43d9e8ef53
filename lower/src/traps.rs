//! How Cranelift's instructions say which trap they raise.

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, TrapCode, types};
use sealift_ir::TrapCause;
use sealift_runtime::abi::{HOST_STACK_HEADROOM, TrapKind};

use crate::POINTER;

/// Defines both directions of the mapping from one list, which the compiler checks is complete.
macro_rules! trap_codes {
    ($($kind:ident => $code:expr,)*) => {
        /// The code with which Cranelift marks instructions that raise `kind`.
        pub(crate) const fn trap_code(kind: TrapKind) -> TrapCode {
            match kind {
                $(TrapKind::$kind => $code,)*
                TrapKind::Cancelled | TrapKind::TimedOut => panic!("only the runtime raises them"),
            }
        }

        /// The trap that an instruction with this code raises.
        pub fn trap_kind(code: TrapCode) -> Option<TrapKind> {
            [$(TrapKind::$kind),*].into_iter().find(|&kind| trap_code(kind) == code)
        }
    };
}

// Cranelift raises the named codes by itself, in divisions, conversions and stack probes.
trap_codes! {
    MemoryOutOfBounds => TrapCode::HEAP_OUT_OF_BOUNDS,
    DivideByZero => TrapCode::INTEGER_DIVISION_BY_ZERO,
    IntegerOverflow => TrapCode::INTEGER_OVERFLOW,
    InvalidConversion => TrapCode::BAD_CONVERSION_TO_INTEGER,
    StackExhausted => TrapCode::STACK_OVERFLOW,
    Unreachable => TrapCode::unwrap_user(1),
    TableOutOfBounds => TrapCode::unwrap_user(2),
    UndefinedElement => TrapCode::unwrap_user(3),
    UninitializedElement => TrapCode::unwrap_user(4),
    IndirectCallTypeMismatch => TrapCode::unwrap_user(5),
    Host => TrapCode::unwrap_user(6),
    NullReference => TrapCode::unwrap_user(7),
    NullFunction => TrapCode::unwrap_user(8),
    NullStruct => TrapCode::unwrap_user(9),
    NullArray => TrapCode::unwrap_user(10),
    NullI31 => TrapCode::unwrap_user(11),
    CastFailure => TrapCode::unwrap_user(12),
    ArrayOutOfBounds => TrapCode::unwrap_user(13),
    HeapExhausted => TrapCode::unwrap_user(14),
    NullException => TrapCode::unwrap_user(15),
    UncaughtException => TrapCode::unwrap_user(16),
}

/// The code of a trap that the graph asks for.
pub(crate) fn code_of_cause(cause: TrapCause) -> TrapCode {
    trap_code(match cause {
        TrapCause::Unreachable => TrapKind::Unreachable,
        TrapCause::NullException => TrapKind::NullException,
        TrapCause::UncaughtException => TrapKind::UncaughtException,
        TrapCause::MemoryOutOfBounds => TrapKind::MemoryOutOfBounds,
        TrapCause::TableOutOfBounds => TrapKind::TableOutOfBounds,
        TrapCause::UndefinedElement => TrapKind::UndefinedElement,
        TrapCause::UninitializedElement => TrapKind::UninitializedElement,
        TrapCause::IndirectCallTypeMismatch => TrapKind::IndirectCallTypeMismatch,
        TrapCause::NullReference => TrapKind::NullReference,
        TrapCause::NullFunction => TrapKind::NullFunction,
        TrapCause::NullStruct => TrapKind::NullStruct,
        TrapCause::NullArray => TrapKind::NullArray,
        TrapCause::NullI31 => TrapKind::NullI31,
        TrapCause::CastFailure => TrapKind::CastFailure,
        TrapCause::ArrayOutOfBounds => TrapKind::ArrayOutOfBounds,
        TrapCause::HeapExhausted => TrapKind::HeapExhausted,
    })
}

/// Traps unless the stack has room for Rust code, which must never reach the guard region itself.
/// It precedes every call of a host function or builtin.
pub(crate) fn probe_host_stack(cursor: &mut FuncCursor<'_>) {
    let stack_pointer = cursor.ins().get_stack_pointer(POINTER);
    let flags = MemFlagsData::new().with_trap_code(Some(trap_code(TrapKind::StackExhausted)));
    cursor.ins().uload8(types::I32, flags, stack_pointer, -(HOST_STACK_HEADROOM as i32));
}
