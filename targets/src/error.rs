//! Why compilation can fail.

use sealift_runtime::abi::Target;

use crate::Cpu;

/// Why a valid module could not be compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CompileError {
    /// The CPU belongs to another target.
    #[error("{target} has no CPU named \"{cpu}\"; choose from {}", Cpu::names_for(*target).join(", "))]
    ForeignCpu {
        /// The CPU.
        cpu: Cpu,
        /// The target.
        target: Target,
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
    /// The system refused memory for code that is compiled lazily.
    #[error(
        "cannot get memory for code: {0}; lazy compilation reserves 4 GiB of address space, which \
         `ulimit -v` must allow"
    )]
    CodeMemory(String),
    /// The names of the code could not be written for perf.
    #[error("cannot write {path}: {reason}")]
    PerfMap {
        /// The map's file.
        path: String,
        /// The operating system's reason.
        reason: String,
    },
}

impl CompileError {
    pub(crate) fn code_memory(error: std::io::Error) -> Self {
        Self::CodeMemory(error.to_string())
    }
}
