//! A variant while it is being measured: how its processes start, and what they have reported.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::Command;
use std::time::Duration;

use super::metric::Metric;
use super::plan::Plan;
use super::process::{Capture, Ending, Scratch};
use super::protocol::{JOB_VARIABLE, Job, Message, Task};
use super::record::{Failure, Variant};
use super::timeout::Timeout;

/// Why measuring stopped.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("a variant failed")]
    Failed(Failure),
    #[error("cannot use a temporary file or a child process: {0}")]
    System(#[from] io::Error),
}

/// What every process that runs the guest gets.
#[derive(Clone, Copy)]
pub struct Conditions<'a> {
    pub input: Option<&'a Scratch>,
    pub timeout: Option<&'a Timeout>,
}

/// What one process is for.
#[derive(Clone, Copy)]
pub enum Step {
    Compile,
    /// A run that is not counted. It warms the file cache, and finds the pace.
    Pilot,
    Sample(Plan),
    /// A process that is timed from outside, as this metric.
    Whole(Metric),
}

pub struct Contender {
    kind: Kind,
    pub variant: Variant,
    /// Roughly the seconds that a run of a module takes.
    pub pace: f64,
    has_run: bool,
}

enum Kind {
    Module { binary: Scratch, disabled_pass: Option<String>, code: Scratch },
    Command { program: OsString, arguments: Vec<OsString>, metric: Metric },
}

impl Contender {
    /// A copy of the binary is kept, so that a build in the background changes nothing.
    pub fn module(name: String, bytes: &[u8], disabled_pass: Option<String>) -> Result<Self, Stop> {
        let mut binary = Scratch::new()?;
        binary.0.write_all(bytes)?;
        Ok(Self::new(name, Kind::Module { binary, disabled_pass, code: Scratch::in_memory()? }))
    }

    /// An outside command, which is to be set against the subject's `metric`.
    pub fn command(name: String, words: &[String], metric: Metric) -> Self {
        let mut words = words.iter().map(OsString::from);
        let program = words.next().unwrap_or_default();
        Self::new(name, Kind::Command { program, arguments: words.collect(), metric })
    }

    fn new(name: String, kind: Kind) -> Self {
        Self { kind, variant: Variant { name, ..Variant::default() }, pace: 0.0, has_run: false }
    }

    /// The main metric by which it is compared.
    pub fn metric(&self) -> Metric {
        match self.kind {
            Kind::Module { .. } => Metric::Run,
            Kind::Command { metric, .. } => metric,
        }
    }

    /// Runs one process, and adds what it measured to the variant. Returns the compiler's warnings
    /// and dumps, if that is what ran.
    pub fn perform(&mut self, step: Step, conditions: Conditions) -> Result<Option<Scratch>, Stop> {
        let capture = Capture::new()?;
        if !matches!(step, Step::Compile) {
            self.move_code()?;
        }
        let command = self.command_for(step, &capture)?;
        let ending = match step {
            Step::Compile => capture.run(command, None, None)?,
            _ => capture.run(command, conditions.input, conditions.timeout)?,
        };
        let mut samples = BTreeMap::<_, Vec<_>>::new();
        let mut outcome = time_of(ending);
        for message in capture.read_messages()? {
            match message {
                Message::Sample(metric, value) => samples.entry(metric).or_default().push(value),
                Message::WarmedUp => {}
                Message::Pace(seconds) => self.pace = seconds,
                Message::Code(digest) => self.variant.code = Some(digest),
                Message::Marked => self.variant.marked = true,
                Message::Failed(reason) => outcome = Err(reason),
            }
        }
        let time = match outcome {
            Ok(time) => time,
            Err(reason) => {
                let (variant, stderr) = (self.variant.name.clone(), capture.stderr_tail()?);
                return Err(Stop::Failed(Failure { variant, reason, stderr }));
            }
        };
        if let Step::Whole(metric) = step {
            samples.insert(metric, vec![time.as_secs_f64()]);
        }
        for (metric, samples) in samples {
            self.variant.samples.entry(metric).or_default().push(samples);
        }
        if let Step::Compile = step {
            return Ok(Some(capture.stderr));
        }
        self.note_output(capture.stdout_digest()?);
        Ok(None)
    }

    /// Which physical pages hold the code affects the caches. If all of a variant's processes shared
    /// them, that luck would pass for a real difference.
    fn move_code(&mut self) -> io::Result<()> {
        if let Kind::Module { code, .. } = &mut self.kind {
            let mut copy = Scratch::in_memory()?;
            io::copy(&mut code.reader(0)?, &mut copy.0)?;
            *code = copy;
        }
        Ok(())
    }

    fn note_output(&mut self, digest: String) {
        let is_steady = !self.has_run || self.variant.output.as_ref() == Some(&digest);
        self.variant.output = is_steady.then_some(digest);
        self.has_run = true;
    }

    fn command_for(&self, step: Step, capture: &Capture) -> io::Result<Command> {
        let (module, disabled_pass, code) = match &self.kind {
            Kind::Module { binary, disabled_pass, code } => {
                (binary.path(), disabled_pass.clone(), code.path())
            }
            Kind::Command { program, arguments, .. } => {
                let mut command = Command::new(program);
                command.args(arguments);
                return Ok(command);
            }
        };
        let task = match step {
            Step::Compile => Task::Compile { module, disabled_pass, code },
            Step::Pilot => Task::Pilot { code },
            Step::Sample(plan) => Task::Sample { code, plan },
            Step::Whole(Metric::Process) => Task::RunPrecompiled { code },
            Step::Whole(_) => Task::RunCompiling { module },
        };
        let job = serde_json::to_string(&Job { task, messages: capture.messages.path() })?;
        // A worker takes the grants and the compiler's options from the same words as we did.
        let mut command = Command::new(env::current_exe()?);
        command.args(env::args_os().skip(1)).env(JOB_VARIABLE, job);
        Ok(command)
    }
}

/// How long a process took, or why that is not a time to report.
fn time_of(ending: Ending) -> Result<Duration, String> {
    match ending {
        Ending::Exited(status, time) if status.success() => Ok(time),
        Ending::Exited(status, _) => Err(format!("the process ended with {status}")),
        Ending::TimedOut(error) => Err(error.to_string()),
        Ending::NotStarted(error) => Err(format!("cannot start it: {error}")),
    }
}
