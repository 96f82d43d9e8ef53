//! Why a directive fails.

use sealift_runtime::Printable;

pub(super) type Result<T = ()> = std::result::Result<T, Reason>;

/// Why a directive failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// The script or a module could not be read or compiled.
    #[error(transparent)]
    Compile(Box<crate::Error>),
    /// Linking or running failed.
    #[error(transparent)]
    Run(Box<sealift_runtime::Error>),
    /// Sealift does not have this kind of directive or value.
    #[error("unsupported {0}")]
    Unsupported(&'static str),
    /// The directive refers to a module that was never given, or that failed.
    #[error("there is no {what}{}", name.as_deref().map(called).unwrap_or_default())]
    NoModule {
        /// Whether it needs a definition or an instance.
        what: &'static str,
        /// The identifier; none stands for the latest module.
        name: Option<String>,
    },
    /// The directive refers to an export that is not there.
    #[error("the module exports no {kind}{}", called(name))]
    NoExport {
        /// What kind of export it needs.
        kind: &'static str,
        /// The export's name.
        name: String,
    },
    /// An assertion does not hold.
    #[error("expected {expected}, found {found}")]
    Mismatch {
        /// What the script asserts.
        expected: String,
        /// What happened.
        found: String,
    },
}

fn called(name: &str) -> String {
    format!(" called `{}`", Printable(name))
}

impl From<crate::Error> for Reason {
    fn from(error: crate::Error) -> Self {
        Self::Compile(error.into())
    }
}

impl From<sealift_runtime::Error> for Reason {
    fn from(error: sealift_runtime::Error) -> Self {
        Self::Run(error.into())
    }
}
