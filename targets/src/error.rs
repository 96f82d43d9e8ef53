//! Why compilation can fail.

/// Why a valid module could not be compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CompileError {
    /// Sealift has no back end for this machine.
    #[error("cannot compile for {triple}: only x86-64 is supported")]
    UnsupportedTarget {
        /// The machine's target triple.
        triple: String,
    },
    /// The CPU is older than the code requires.
    #[error("this CPU lacks {feature}: Sealift needs x86-64-v2 or later")]
    CpuTooOld {
        /// A feature that it lacks.
        feature: &'static str,
    },
    /// A function exceeded a limit of the code generator, or met a bug in the compiler.
    #[error("cannot compile {unit}: {reason}")]
    Codegen {
        /// The function or thunk, in words.
        unit: String,
        /// What went wrong.
        reason: String,
    },
    /// Calls could not span the code.
    #[error("the module's machine code would exceed 2 GiB")]
    CodeTooLarge,
}
