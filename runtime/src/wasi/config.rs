//! What a guest is given.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};

use super::process::Strings;

/// The arguments, variables and folders of a guest. The default grants nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Config {
    /// The command line, starting with the program's name.
    pub args: Vec<OsString>,
    /// Environment variables as name and value. Of several with one name, the last counts.
    pub env: Vec<(OsString, OsString)>,
    /// The folders that the guest may use.
    pub dirs: Vec<Preopen>,
}

/// A folder that the guest may use, with everything beneath it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preopen {
    /// Its path on the host. Not a `PathBuf`, which serializes only if it is UTF-8.
    pub host: OsString,
    /// The name under which the guest finds it.
    pub guest: OsString,
    /// Whether nothing can be modified through it. Files that also lie beneath a writable folder
    /// can still be modified through that one.
    pub read_only: bool,
}

/// Why a [`Config`] cannot be given to a guest.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    /// The text has a NUL byte, where the guest would take it to end.
    #[error("the argument or variable {0:?} contains a NUL byte")]
    Nul(OsString),
    /// The guest could not tell this name from its value.
    #[error("the variable name {0:?} is empty or contains '='")]
    VariableName(OsString),
    /// A folder could not be opened.
    #[error("cannot open the folder {path:?}: {cause}")]
    Folder {
        /// Its path on the host.
        path: OsString,
        /// What the system reported.
        cause: io::Error,
    },
}

impl Config {
    pub(super) fn encode_args(&self) -> Result<Strings, ConfigError> {
        let mut strings = Strings::default();
        self.args.iter().try_for_each(|arg| strings.push(arg))?;
        Ok(strings)
    }

    pub(super) fn encode_env(&self) -> Result<Strings, ConfigError> {
        let last_use: HashMap<_, _> = self.env.iter().map(|(name, _)| name).zip(0..).collect();
        let mut strings = Strings::default();
        for (index, (name, value)) in self.env.iter().enumerate() {
            if name.is_empty() || name.as_bytes().contains(&b'=') {
                return Err(ConfigError::VariableName(name.clone()));
            }
            if last_use[name] == index {
                strings.push(&[name.as_os_str(), value].join("=".as_ref()))?;
            }
        }
        Ok(strings)
    }
}
