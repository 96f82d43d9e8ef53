//! What can be wrong with a module.

use super::limits;
use crate::hints::MalformedHints;

/// Why bytes could not be read as a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModuleError {
    /// The bytes are something else altogether.
    #[error("not a WebAssembly module: it does not start with the bytes `\\0asm`")]
    NotWebAssembly,
    /// The bytes end in the middle of the header or of a section.
    #[error("truncated module: it ends unexpectedly at offset {offset:#x}")]
    Truncated {
        /// The number of bytes.
        offset: u64,
    },
    /// The module breaks the rules of the binary format or of validation.
    #[error("invalid module: {message} (at offset {offset:#x})")]
    Invalid {
        /// The rule that is broken, free of control characters.
        message: String,
        /// Where it is broken.
        offset: u64,
    },
    /// The module has more of something than Sealift takes.
    #[error("the module exceeds the limit of {limit} (at offset {offset:#x})")]
    PastLimit {
        /// How much of what is allowed.
        limit: &'static str,
        /// Where the module has more.
        offset: u64,
    },
    /// The module is valid, but Sealift cannot compile it.
    #[error("unsupported WebAssembly feature: {feature} (at offset {offset:#x})")]
    Unsupported {
        /// The name of a feature that the module needs.
        feature: &'static str,
        /// Where it needs it.
        offset: u64,
    },
}

impl From<wasmparser::Error> for ModuleError {
    fn from(error: wasmparser::Error) -> Self {
        if let Some(limit) = limits::named_by(error.message()) {
            return Self::PastLimit { limit, offset: error.offset() };
        }
        // The validator quotes the module's own names, which may hold anything.
        let mut message = String::new();
        for character in error.message().chars() {
            if character.is_control() {
                message.extend(character.escape_default());
            } else {
                message.push(character);
            }
        }
        Self::Invalid { message, offset: error.offset() }
    }
}

/// A flaw that does not stop a module from running.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Warning {
    /// A hint section could not be read, so none of its hints apply.
    #[error("{0}; its hints are ignored")]
    MalformedHints(#[from] MalformedHints),
    /// The profile cannot be true, so only the hints that turn optimization on or off apply.
    #[error("the module's profile is ignored, since {0}; run `sealift profile` again")]
    FalseProfile(#[from] crate::profile::FalseProfile),
}
