//! Reading the record of an earlier run.

use std::io;
use std::path::{Path, PathBuf};

use sealift::Printable;
use serde::Deserialize;

use super::metric::Metric;
use super::record::{Record, Variant};

/// What a JSON report says it is.
pub const FORMAT: &str = "sealift-bench";
/// Fields may be added within a version.
pub const VERSION: u32 = 1;
/// Far beyond any time or size, and so far within `f64` that no ratio overflows.
const PLAUSIBLE_SAMPLES: std::ops::Range<f64> = 1e-15..1e15;

/// An earlier run, to compare with.
#[derive(Debug)]
pub struct Baseline {
    pub record: Record,
    /// By how much, as a fraction, the machine may have got faster or slower since.
    pub drift: f64,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot use {} as a baseline: {problem}", Printable(&path.to_string_lossy()))]
pub struct BadBaseline {
    path: PathBuf,
    problem: Problem,
}

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error(transparent)]
    Read(#[from] io::Error),
    #[error("it is not a report of `sealift bench`: {}", Printable(&.0.to_string()))]
    Malformed(#[from] serde_json::Error),
    #[error("it is not a report of `sealift bench`")]
    OtherFormat,
    #[error("it has version {0}, and this release reads version {VERSION}")]
    Version(u32),
    #[error("it records a failure")]
    Failure,
    #[error("its samples are missing or out of range")]
    Samples,
}

impl Baseline {
    pub fn read(path: &Path, drift: f64) -> Result<Self, BadBaseline> {
        let bytes = sealift::input::read(path).map_err(Problem::from);
        let record = bytes.and_then(|bytes| parse(&String::from_utf8_lossy(&bytes)));
        let mut record = record.map_err(|problem| BadBaseline { path: path.into(), problem })?;
        record.variants[0].name = format!("baseline {}", path.display());
        Ok(Self { record, drift })
    }

    /// What that run measured. Whatever it was compared with then is of no interest now.
    pub fn subject(&self) -> &Variant {
        &self.record.variants[0]
    }
}

fn parse(text: &str) -> Result<Record, Problem> {
    #[derive(Deserialize)]
    struct Header {
        format: String,
        version: u32,
    }

    let text = text.trim_start_matches('\u{feff}');
    let record: Record = match serde_json::from_str(text)? {
        Header { format, .. } if format != FORMAT => return Err(Problem::OtherFormat),
        Header { version: VERSION, .. } => serde_json::from_str(text)?,
        Header { version, .. } => return Err(Problem::Version(version)),
    };
    match record.variants.first() {
        _ if record.failure.is_some() => Err(Problem::Failure),
        Some(subject) if has_usable_samples(subject) => Ok(record),
        _ => Err(Problem::Samples),
    }
}

fn has_usable_samples(variant: &Variant) -> bool {
    let is_usable = |samples: &Vec<f64>| {
        !samples.is_empty() && samples.iter().all(|sample| PLAUSIBLE_SAMPLES.contains(sample))
    };
    variant.samples.contains_key(&Metric::Run)
        && variant.samples.values().all(|all| !all.is_empty() && all.iter().all(is_usable))
}
