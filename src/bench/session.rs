//! The order in which processes run.
//!
//! Each stage goes in rounds. A round gives every variant one process, in a random order, so that
//! whatever the machine does meanwhile favours none of them.

use std::io;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

use super::contender::{Conditions, Contender, Step, Stop};
use super::metric::Metric;
use super::plan::{Plan, Rounds};
use super::record::{Record, Workload};
use super::statistics::Estimate;

/// What the user chose; the rest follows from how long things take.
#[derive(clap::Args)]
#[command(next_help_heading = "Sampling (each is chosen by a trial run unless given)")]
pub struct Effort {
    /// Processes that run each variant; more give narrower intervals [10 to 30, or until
    /// ratios are known to 4%]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(3..=10_000))]
    processes: Option<u32>,
    /// Processes that compile each module [1 to 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    compiles: Option<u32>,
    /// Runs in each process before any is counted
    #[arg(long, value_name = "N")]
    warmup: Option<u64>,
    /// Samples in each process [1 to 10]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=10_000))]
    samples: Option<u64>,
    /// Runs in each sample
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    batch: Option<u64>,
}

pub struct Session<'a> {
    /// The first is the subject, which is a module.
    pub contenders: Vec<Contender>,
    pub conditions: Conditions<'a>,
    pub effort: &'a Effort,
    pub baseline_plan: Option<Plan>,
}

impl Session<'_> {
    /// Measures everything. If anything fails, the record holds that and no figures.
    pub fn run(mut self, workload: Workload) -> Result<Record, Stop> {
        let mut record = Record::new(workload);
        match self.run_stages() {
            Ok(plan) => {
                record.plan = Some(plan);
                record.variants = self.contenders.into_iter().map(|one| one.variant).collect();
            }
            Err(Stop::Failed(failure)) => record.failure = Some(failure),
            Err(error) => return Err(error),
        }
        Ok(record)
    }

    fn run_stages(&mut self) -> Result<Plan, Stop> {
        let effort = self.effort;
        let modules = self.compared_by(Metric::Run);
        let everyone = (0..self.contenders.len()).collect();

        // A guest that fails does so before any time is spent on further compilations.
        let mut compiling = Stage::new("Compiling", Step::Compile, modules.clone());
        compiling.run(self, Rounds::ONE)?;
        Stage::new("Warming up", Step::Pilot, everyone).run(self, Rounds::ONE)?;
        compiling.run(self, Rounds::COMPILING.overridden(effort.compiles))?;

        let slowest = self.contenders.iter().map(|contender| contender.pace).fold(0.0, f64::max);
        let plan = Plan::for_runs_of(slowest);
        let plan = self.baseline_plan.map_or(plan, |earlier| plan.as_warm_as(earlier));
        let plan = Plan {
            warmup: effort.warmup.unwrap_or(plan.warmup),
            samples: effort.samples.unwrap_or(plan.samples),
            batch: effort.batch.unwrap_or(plan.batch),
        };
        Stage::new("Running", Step::Sample(plan), modules).compare(
            self,
            Metric::Run,
            Rounds::RUNNING.overridden(effort.processes),
        )?;

        for metric in [Metric::Process, Metric::CompilingProcess] {
            let commands = self.compared_by(metric);
            if !commands.is_empty() {
                Stage::new("Timing processes", Step::Whole(metric), [vec![0], commands].concat())
                    .compare(self, metric, Rounds::WHOLE_PROCESSES.overridden(effort.processes))?;
            }
        }
        Ok(plan)
    }

    fn compared_by(&self, metric: Metric) -> Vec<usize> {
        (0..self.contenders.len()).filter(|&at| self.contenders[at].metric() == metric).collect()
    }
}

struct Stage {
    title: &'static str,
    step: Step,
    /// Indices of contenders.
    members: Vec<usize>,
    rounds_done: u32,
    elapsed: Duration,
}

impl Stage {
    fn new(title: &'static str, step: Step, members: Vec<usize>) -> Self {
        Self { title, step, members, rounds_done: 0, elapsed: Duration::ZERO }
    }

    /// Runs the rounds, and more while the subject's ratio to another member is imprecise.
    fn compare(
        &mut self,
        session: &mut Session,
        metric: Metric,
        rounds: Rounds,
    ) -> Result<(), Stop> {
        let mut next = Some(rounds);
        while let Some(rounds) = next {
            self.run(session, rounds)?;
            let values = |member: usize| session.contenders[member].variant.values(metric);
            let ratios = self
                .members
                .iter()
                .map(|&other| Estimate::paired_ratio(&values(0), &values(other)));
            next =
                rounds.extended(self.rounds_done, self.elapsed / self.members.len() as u32, ratios);
        }
        Ok(())
    }

    /// Goes on until it has done so many rounds in all.
    fn run(&mut self, session: &mut Session, rounds: Rounds) -> Result<(), Stop> {
        let width = self.members.len() as u32;
        // The bar moves only between processes, so that drawing it disturbs none.
        let bar = progress_bar(self.title);
        loop {
            let pace = self.elapsed.checked_div(self.rounds_done * width);
            let count = rounds.count(pace.unwrap_or(Duration::MAX));
            if self.rounds_done >= count {
                return Ok(());
            }
            if let Some(pace) = pace {
                let left = HumanDuration(pace * (count - self.rounds_done) * width);
                bar.set_message(format!("about {left} left"));
            }
            bar.update(|state| {
                state.set_len((count * width).into());
                state.set_pos((self.rounds_done * width).into());
            });
            fastrand::shuffle(&mut self.members);
            let start = Instant::now();
            for &member in &self.members {
                let contender = &mut session.contenders[member];
                let diagnostics = contender.perform(self.step, session.conditions)?;
                if let Some(diagnostics) = diagnostics.filter(|_| self.rounds_done == 0) {
                    bar.suspend(|| io::copy(&mut diagnostics.reader(0)?, &mut io::stderr()))?;
                }
                bar.inc(1);
            }
            self.elapsed += start.elapsed();
            self.rounds_done += 1;
        }
    }
}

fn progress_bar(title: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix:16} {bar:30} {pos}/{len} {msg}");
    ProgressBar::no_length()
        .with_style(style.expect("the template is valid"))
        .with_prefix(title)
        .with_finish(ProgressFinish::AndClear)
}
