//! The options that bound a running guest.

use std::time::Duration;

use sealift::StoreLimits;
use sealift::command::Bounds;

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// Stop the guest after this long, such as 500ms or 2m, and exit with 124
    #[arg(long, value_name = "TIME", value_parser = parse_timeout)]
    timeout: Option<Duration>,
    /// Let the guest's memories take this much together, such as 64M or 2G
    #[arg(long, value_name = "SIZE", value_parser = |text: &str| parse_size(text, u64::MAX))]
    max_memory: Option<u64>,
    /// Let the guest's tables hold this many elements together
    #[arg(long, value_name = "COUNT")]
    max_table_elements: Option<u64>,
    /// Trap if the guest's calls take more stack than this
    #[arg(long, value_name = "SIZE", default_value = "8M")]
    #[arg(value_parser = |text: &str| parse_size(text, StoreLimits::MAX_STACK_BYTES))]
    max_stack: u64,
}

impl Limits {
    pub fn bounds(&self) -> Bounds {
        let limits = StoreLimits {
            memory_bytes: self.max_memory.unwrap_or(u64::MAX),
            table_elements: self.max_table_elements.unwrap_or(u64::MAX),
            stack_bytes: self.max_stack,
        };
        Bounds { limits, timeout: self.timeout }
    }
}

/// A number without a unit counts seconds.
fn parse_timeout(text: &str) -> Result<Duration, String> {
    let timeout = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(&text.to_ascii_lowercase()).ok(),
    };
    let expected = "expected a time above zero, such as 500ms, 1.5s or 2m";
    timeout.filter(|timeout| !timeout.is_zero()).ok_or_else(|| expected.into())
}

/// A number of bytes, which `most` bounds in whole GiB.
pub fn parse_size(text: &str, most: u64) -> Result<u64, String> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let shift = match &*text[digits.len()..].to_ascii_lowercase() {
        "" | "b" => Some(0),
        "k" | "kib" => Some(10),
        "m" | "mib" => Some(20),
        "g" | "gib" => Some(30),
        _ => None,
    };
    let bytes = shift.and_then(|shift| digits.parse::<u64>().ok()?.checked_mul(1 << shift));
    bytes.filter(|&bytes| bytes <= most).ok_or_else(|| {
        let bound =
            if most == u64::MAX { String::new() } else { format!(", up to {}G", most >> 30) };
        format!("expected a whole number of bytes, K, M or G{bound}")
    })
}
