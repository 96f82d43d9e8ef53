//! What is measured, and how its values are written.

pub use sealift::report::units::Unit;
use sealift::report::units::decimals;
use serde::{Deserialize, Serialize};

/// A measured quantity. Less is better for each.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    Run,
    Instantiate,
    Compile,
    /// A process that runs precompiled code once, from its start to its exit.
    Process,
    /// The same for a process that starts from the `.wasm` file.
    CompilingProcess,
    CodeSize,
    RunMemory,
    CompileMemory,
}

impl Metric {
    /// What reports call it.
    pub fn label(self) -> &'static str {
        match self {
            Self::Run => "run time",
            Self::Instantiate => "instantiation time",
            Self::Compile => "compile time",
            Self::Process => "precompiled process time",
            Self::CompilingProcess => "compiling process time",
            Self::CodeSize => "code size",
            Self::RunMemory => "peak memory of a run",
            Self::CompileMemory => "peak memory of compiling",
        }
    }

    /// The main metric of the comparisons that include this one.
    pub fn leader(self) -> Self {
        if matches!(self, Self::Process | Self::CompilingProcess) { self } else { Self::Run }
    }

    pub fn unit(self) -> Unit {
        match self {
            Self::CodeSize | Self::RunMemory | Self::CompileMemory => Unit::Bytes,
            _ => Unit::Seconds,
        }
    }
}

/// A ratio to four significant digits, or three if it is below one.
pub fn show_ratio(ratio: f64) -> String {
    format!("{ratio:.*}×", decimals(ratio))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratios_keep_their_significant_digits() {
        assert_eq!(
            [0.00123, 0.9876, 1.0, 25.0].map(show_ratio),
            ["0.00123×", "0.988×", "1.000×", "25.00×"]
        );
    }
}
