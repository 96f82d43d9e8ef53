//! What a benchmark observed. Baselines store these types, so their fields keep their names.

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::io::{self, BufRead};
use std::num::NonZero;
use std::thread;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

use super::metric::Metric;
use super::plan::Plan;
use super::statistics::{self, Estimate};
use super::system;

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    /// The release that measured.
    pub sealift: String,
    pub date: String,
    pub machine: Machine,
    pub workload: Workload,
    pub plan: Option<Plan>,
    /// The subject comes first, and then what it is compared with. After a failure there are none.
    pub variants: Vec<Variant>,
    pub failure: Option<Failure>,
}

impl Record {
    /// A record of nothing yet, made here and now.
    pub fn new(workload: Workload) -> Self {
        Self {
            sealift: env!("CARGO_PKG_VERSION").into(),
            date: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            machine: Machine::this(),
            workload,
            plan: None,
            variants: Vec::new(),
            failure: None,
        }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub cpu: String,
    pub cores: usize,
}

impl Machine {
    fn this() -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Self { cpu: system::cpu_model(), cores }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Workload {
    pub module: String,
    pub export: String,
    pub arguments: Vec<String>,
}

/// One of the things that are compared.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Variant {
    pub name: String,
    /// A digest of its machine code, unless it is an outside command.
    pub code: Option<String>,
    /// A digest of its standard output, unless that varied between processes.
    pub output: Option<String>,
    /// Whether its run time is that between `bench.start` and `bench.end`.
    pub marked: bool,
    /// For each metric, the samples of each process, in the order of the rounds.
    pub samples: BTreeMap<Metric, Vec<Vec<f64>>>,
}

impl Variant {
    /// One value for each process. It is the mean, so that occasional work such as collecting
    /// garbage counts in full.
    pub fn values(&self, metric: Metric) -> Vec<f64> {
        self.samples[&metric].iter().map(|samples| statistics::mean(samples)).collect()
    }

    pub fn estimate(&self, metric: Metric) -> Estimate {
        match metric {
            Metric::CodeSize => Estimate::exact(self.values(metric)[0]),
            _ => Estimate::of(&self.values(metric)),
        }
    }

    pub fn metrics(&self) -> impl Iterator<Item = Metric> {
        self.samples.keys().copied()
    }
}

/// Why there are no figures.
#[derive(Debug, Serialize, Deserialize)]
pub struct Failure {
    pub variant: String,
    pub reason: String,
    /// The end of what the process wrote to standard error.
    pub stderr: String,
}

/// A short text that differs for different contents.
pub fn digest(mut contents: impl BufRead) -> io::Result<String> {
    let mut hasher = XxHash64::default();
    while let chunk @ [_, ..] = contents.fill_buf()? {
        hasher.write(chunk);
        let length = chunk.len();
        contents.consume(length);
    }
    Ok(format!("{:016x}", hasher.finish()))
}
