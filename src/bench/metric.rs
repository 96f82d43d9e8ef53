//! What is measured, and how its values are written.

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Seconds,
    Bytes,
}

impl Unit {
    /// The multiple of this unit that suits a value: its size and its symbol.
    pub fn scale(self, value: f64) -> (f64, &'static str) {
        let scales = match self {
            Self::Seconds => [(1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms"), (1.0, "s")],
            Self::Bytes => [(1.0, "B"), (1e3, "kB"), (1e6, "MB"), (1e9, "GB")],
        };
        scales.into_iter().rfind(|&(size, _)| size <= value).unwrap_or(scales[0])
    }

    /// A value to four significant digits.
    pub fn show(self, value: f64) -> String {
        let (size, symbol) = self.scale(value);
        let decimals = if symbol == "B" { 0 } else { decimals(value / size) };
        format!("{:.decimals$} {symbol}", value / size)
    }
}

/// A ratio to four significant digits, or three if it is below one.
pub fn show_ratio(ratio: f64) -> String {
    format!("{ratio:.*}×", decimals(ratio))
}

fn decimals(value: f64) -> usize {
    let digits = if value < 1.0 { 2.0 } else { 3.0 };
    (digits - value.log10().floor()).clamp(0.0, 9.0) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_get_a_fitting_unit() {
        let times = [5e-10, 1.23456e-5, 0.25, 4321.0].map(|time| Unit::Seconds.show(time));
        assert_eq!(times, ["0.500 ns", "12.35 µs", "250.0 ms", "4321 s"]);
        assert_eq!([96.0, 2.5e6].map(|size| Unit::Bytes.show(size)), ["96 B", "2.500 MB"]);
        assert_eq!(
            [0.00123, 0.9876, 1.0, 25.0].map(show_ratio),
            ["0.00123×", "0.988×", "1.000×", "25.00×"]
        );
    }
}
