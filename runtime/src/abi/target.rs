//! The systems that compiled code can run on.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::sys;

/// A kind of CPU, under Linux with glibc. The default is [`Self::HOST`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    /// `x86_64-unknown-linux-gnu`
    X86_64,
    /// `aarch64-unknown-linux-gnu`
    Aarch64,
}

/// A name that is not that of a [`Target`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no target named {0:?}; choose from {known}", known = Target::ALL.map(Target::triple).join(", "))]
pub struct UnknownTarget(String);

impl Target {
    /// Every target.
    pub const ALL: [Self; 2] = [Self::X86_64, Self::Aarch64];

    /// The target that this program runs on.
    pub const HOST: Self = if cfg!(target_arch = "aarch64") { Self::Aarch64 } else { Self::X86_64 };

    /// The target's name, as Rust spells it.
    pub const fn triple(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64-unknown-linux-gnu",
            Self::Aarch64 => "aarch64-unknown-linux-gnu",
        }
    }

    /// What toolchains and distributions call the architecture.
    fn architecture_names(self) -> &'static [&'static str] {
        match self {
            Self::X86_64 => &["x86_64", "x86-64", "amd64"],
            Self::Aarch64 => &["aarch64", "arm64"],
        }
    }
}

/// Whether this machine's CPU has a feature, as Rust's `target_feature` spells it.
pub fn host_has_feature(name: &str) -> bool {
    sys::has_cpu_feature(name)
}

impl Default for Target {
    fn default() -> Self {
        Self::HOST
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.triple())
    }
}

/// Takes a triple or a short form of it, such as `aarch64-linux-gnu` or `arm64`.
impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(name: &str) -> Result<Self, UnknownTarget> {
        let lowercase = name.to_ascii_lowercase();
        let systems = ["-unknown-linux-gnu", "-linux-gnu", "-linux"];
        let architecture = systems.iter().find_map(|system| lowercase.strip_suffix(system));
        let architecture = architecture.unwrap_or(&lowercase);
        let found =
            Self::ALL.into_iter().find(|it| it.architecture_names().contains(&architecture));
        found.ok_or_else(|| UnknownTarget(name.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_are_understood_and_other_systems_are_not() {
        for name in ["aarch64-unknown-linux-gnu", "aarch64-linux-gnu", "ARM64", "arm64-linux"] {
            assert_eq!(name.parse(), Ok(Target::Aarch64));
        }
        for name in ["", "aarch64-apple-darwin", "x86_64-unknown-linux-musl", "riscv64"] {
            assert_eq!(name.parse::<Target>(), Err(UnknownTarget(name.into())));
        }
    }
}
