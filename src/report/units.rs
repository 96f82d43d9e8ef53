//! Times and sizes as people read them.

/// What a value counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A time.
    Seconds,
    /// A size.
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
        // Rounding first keeps 999.99 ms from becoming 1000.0 ms.
        let value = format!("{value:.3e}").parse().expect("it is a number");
        let (size, symbol) = self.scale(value);
        let decimals = if symbol == "B" || value == 0.0 { 0 } else { decimals(value / size) };
        format!("{:.decimals$} {symbol}", value / size)
    }
}

/// The decimals that give a value four significant digits, or three if it is below one.
pub fn decimals(value: f64) -> usize {
    let digits = if value < 1.0 { 2.0 } else { 3.0 };
    (digits - value.log10().floor()).clamp(0.0, 9.0) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_get_a_fitting_unit() {
        let times = [5e-10, 1.23456e-5, 0.25, 0.99999, 4321.0].map(|it| Unit::Seconds.show(it));
        assert_eq!(times, ["0.500 ns", "12.35 µs", "250.0 ms", "1.000 s", "4321 s"]);
        assert_eq!([96.0, 2.5e6].map(|size| Unit::Bytes.show(size)), ["96 B", "2.500 MB"]);
    }
}
