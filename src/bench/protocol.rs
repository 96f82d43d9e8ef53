//! What a session and its workers tell each other.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::metric::Metric;
use super::plan::Plan;

/// The environment variable that makes a process a worker.
pub const JOB_VARIABLE: &str = "SEALIFT_BENCH_JOB";

/// A worker gets this as JSON in [`JOB_VARIABLE`], along with the session's own command line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub task: Task,
    /// The file to which it appends its messages, each as a line of JSON.
    pub messages: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Task {
    /// Time the compiler, and write the precompiled module to `code`.
    Compile { module: PathBuf, disabled_pass: Option<String>, code: PathBuf },
    /// Find out roughly how long a run takes.
    Pilot { code: PathBuf },
    /// Time runs.
    Sample { code: PathBuf, plan: Plan },
    /// Run precompiled code once, for the session to time the whole process.
    RunPrecompiled { code: PathBuf },
    /// The same, compiling as `sealift run` does.
    RunCompiling { module: PathBuf },
}

/// Every message also tells the session that the guest has not hung.
#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    Sample(Metric, f64),
    WarmedUp,
    /// The seconds that a run takes, with whatever must be done between runs.
    Pace(f64),
    /// A digest of the machine code.
    Code(String),
    /// The guest called `bench.start` and `bench.end`.
    Marked,
    Failed(String),
}
