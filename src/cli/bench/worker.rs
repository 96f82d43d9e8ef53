//! The processes that `sealift bench` starts to do its measuring.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use rustix::process::{Signal, set_parent_process_death_signal};
use sealift::{Module, Options, command};

use super::Bench;
use crate::bench::guest::{Call, Guest};
use crate::bench::metric::Metric;
use crate::bench::plan::{LONG_RUN, Plan, SAMPLE_TIME};
use crate::bench::protocol::{Job, Message, Task};
use crate::bench::record::digest;
use crate::bench::system::peak_memory;
use crate::cli::{Result, precompiled, values};

pub fn work(options: Bench, job: Job) -> Result<ExitCode> {
    // An endless guest must not outlive a session that is killed.
    set_parent_process_death_signal(Some(Signal::KILL))?;
    let session = Session(File::options().append(true).open(&job.messages)?);
    let Err(error) = perform(options, job.task, &session) else { return Ok(ExitCode::SUCCESS) };
    session.send(&Message::Failed(error.to_string()))?;
    Ok(ExitCode::FAILURE)
}

struct Session(File);

impl Session {
    fn send(&self, message: &Message) -> Result<()> {
        Ok((&self.0).write_all((serde_json::to_string(message)? + "\n").as_bytes())?)
    }

    fn record(&self, metric: Metric, value: f64) -> Result<()> {
        self.send(&Message::Sample(metric, value))
    }
}

fn perform(options: Bench, task: Task, session: &Session) -> Result<()> {
    match task {
        Task::Compile { module, disabled_pass, code } => {
            compile(&options, &module, disabled_pass.as_deref(), &code, session)
        }
        Task::Pilot { code } => pilot(guest(options, precompiled::load(&code)?)?, session),
        Task::Sample { code, plan } => {
            sample(guest(options, precompiled::load(&code)?)?, plan, session)
        }
        Task::RunPrecompiled { code } => run_once(options, precompiled::load(&code)?),
        Task::RunCompiling { module } => {
            let settings = Options { lazy: true, ..options.compiler.options()? };
            run_once(options, sealift::load(sealift::read_module(module)?, &settings)?.module)
        }
    }
}

fn compile(
    options: &Bench,
    module: &Path,
    disabled_pass: Option<&str>,
    code: &Path,
    session: &Session,
) -> Result<()> {
    let bytes = sealift::input::read(module).map_err(sealift::Error::reading(module))?;
    let mut settings = options.compiler.options()?;
    disabled_pass.into_iter().try_for_each(|name| settings.passes.disable(name))?;
    let start = Instant::now();
    let compilation = sealift::compile(bytes, &settings)?;
    let seconds = start.elapsed().as_secs_f64();
    options.compiler.report(&compilation.warnings, &compilation.dumps)?;

    let machine_code = &compilation.artifact().code[..];
    session.record(Metric::Compile, seconds)?;
    session.record(Metric::CompileMemory, peak_memory()?)?;
    session.record(Metric::CodeSize, machine_code.len() as f64)?;
    session.send(&Message::Code(digest(machine_code)?))?;
    Ok(fs::write(code, compilation.precompiled())?)
}

/// Every module is told the subject's name, so that their arguments and outputs are the same.
fn guest(options: Bench, module: Module) -> Result<Guest> {
    let words = &options.command_line[1..];
    let ty = command::entry_type(module.info(), &options.invoke)?;
    let arguments = match &*options.invoke {
        command::START => Vec::new(),
        name => values::parse_arguments(name, ty, words)?,
    };
    let config = options.grants.clone().config_for(options.module_path(), words);
    let call = Call { export: options.invoke, arguments, show: values::show };
    Ok(Guest::new(&module, config, options.limits.bounds(), call)?)
}

fn run_once(options: Bench, module: Module) -> Result<()> {
    Ok(guest(options, module)?.run(1).map(drop)?)
}

/// Doubles the number of runs until they can be timed well. The first is cold, and counts only for
/// a long command: an export's first run also instantiates, and may set up what later ones use.
fn pilot(mut guest: Guest, session: &Session) -> Result<()> {
    let is_export = !guest.is_command();
    let mut time = |runs| -> Result<_> {
        let start = Instant::now();
        guest.run(runs)?;
        let elapsed = start.elapsed();
        session.send(&Message::Pace(elapsed.as_secs_f64() / runs as f64))?;
        Ok(elapsed)
    };
    if time(1)? < LONG_RUN || is_export {
        let mut runs = 1;
        while time(runs)? < SAMPLE_TIME {
            runs *= 2;
        }
    }
    Ok(())
}

fn sample(mut guest: Guest, plan: Plan, session: &Session) -> Result<()> {
    // These come from the first run, so that they do not depend on the plan.
    let first = guest.run(1)?;
    session.record(Metric::Instantiate, guest.instantiation_seconds())?;
    session.record(Metric::RunMemory, peak_memory()?)?;

    let mut samples = plan.samples;
    if plan.warmup == 0 {
        let others = plan.batch - 1;
        let rest = if others == 0 { 0.0 } else { guest.run(others)? * others as f64 };
        session.record(Metric::Run, (first + rest) / plan.batch as f64)?;
        samples -= 1;
    }
    for done in (1..plan.warmup).step_by(plan.batch as usize) {
        guest.run(plan.batch.min(plan.warmup - done))?;
        session.send(&Message::WarmedUp)?;
    }
    for _ in 0..samples {
        session.record(Metric::Run, guest.run(plan.batch)?)?;
    }
    if guest.is_marked() { session.send(&Message::Marked) } else { Ok(()) }
}
