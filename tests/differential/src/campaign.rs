//! Checks the cases of a range of seeds.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{fmt, panic, process, thread};

use clap::ValueEnum;

use crate::{Case, Generator, Rng, Size, Tally};

/// Far longer than any case takes, even emulated, unless it was compiled into an endless loop.
const MAX_SECONDS: u32 = 120;

/// More failures than this are most likely the same ones again.
const MAX_FAILURES: usize = 5;

/// Progress is printed at each multiple of this seed, which narrows down a crash.
const SEEDS_PER_LINE: u64 = 5000;

/// Runs random modules under Sealift and wasmi, and compares results, traps, globals and memories
#[derive(clap::Parser)]
#[command(name = "campaign")]
pub struct Campaign {
    /// The seed of the first module
    pub first: u64,
    /// The number of modules
    pub count: u64,
    /// Use only this generator
    #[arg(long)]
    pub generator: Option<Generator>,
    /// Make only modules of this size
    #[arg(long)]
    pub size: Option<Size>,
    /// Where the modules that fail are written
    #[arg(long, default_value = "target/differential")]
    pub folder: PathBuf,
    /// Print each seed and write its module as `current` before it runs, to find a crash
    #[arg(long)]
    pub trace: bool,
}

/// What a [`Campaign`] checked and found.
#[derive(Debug, Default)]
pub struct Report {
    /// The counts of the modules that passed.
    pub passed: BTreeMap<Generator, Tally>,
    /// The seeds of the others.
    pub failed: Vec<u64>,
}

impl Campaign {
    /// Checks every case, and prints each failure as it is found.
    pub fn run(&self) -> io::Result<Report> {
        let (current, (running, has_ended)) = (&AtomicU64::new(self.first), mpsc::channel());
        thread::scope(|scope| {
            let _running = running;
            scope.spawn(move || self.watch(current, &has_ended));
            let mut report = Report::default();
            for seed in self.seeds() {
                current.store(seed, Relaxed);
                if self.trace || seed > self.first && seed.is_multiple_of(SEEDS_PER_LINE) {
                    println!("at seed {seed}");
                }
                self.check(seed, &mut report)?;
                if report.failed.len() == MAX_FAILURES {
                    break;
                }
            }
            Ok(report)
        })
    }

    fn seeds(&self) -> Range<u64> {
        self.first..self.first.saturating_add(self.count)
    }

    fn case(&self, seed: u64) -> (Generator, Size, Case) {
        let mut rng = Rng::with_seed(seed);
        // They are drawn in any case, so that naming what a seed would choose changes nothing.
        let generator = self.generator.unwrap_or(Generator::random(&mut rng));
        let size = self.size.unwrap_or(Size::random(&mut rng));
        (generator, size, Case::new(generator, size, rng))
    }

    fn check(&self, seed: u64, report: &mut Report) -> io::Result<()> {
        let (generator, _, case) = self.case(seed);
        if self.trace {
            case.save(&self.folder.join("current"))?;
        }
        match panic::catch_unwind(|| case.check()).unwrap_or_else(|_| Err("it panicked".into())) {
            Ok(tally) => *report.passed.entry(generator).or_default() += tally,
            Err(difference) => {
                report.failed.push(seed);
                println!("{}\n{difference}", self.keep(seed)?);
            }
        }
        Ok(())
    }

    /// Writes the module of a seed that failed, and says how to repeat it.
    fn keep(&self, seed: u64) -> io::Result<String> {
        let (generator, size, case) = self.case(seed);
        let (generator, size) = (name(generator), name(size));
        let stem = self.folder.join(format!("{generator}-{size}-{seed}"));
        case.save(&stem)?;
        let command = format!("campaign {seed} 1 --generator {generator} --size {size}");
        Ok(format!("`{command}` fails; see {}.wasm", stem.display()))
    }

    /// Ends the process if a case hangs. It counts its own wake-ups, so a pause does not count.
    fn watch(&self, current: &AtomicU64, has_ended: &Receiver<()>) -> io::Result<()> {
        let (mut seed, mut seconds) = (self.first, 0);
        while has_ended.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
            let previous = std::mem::replace(&mut seed, current.load(Relaxed));
            seconds = if seed == previous { seconds + 1 } else { 0 };
            if seconds == MAX_SECONDS {
                let failure = self.keep(seed).unwrap_or_else(|error| format!("{seed}: {error}"));
                // The test harness would capture `eprintln!`, and never show it.
                writeln!(io::stderr(), "{failure}\nit did not end in {MAX_SECONDS} s")?;
                process::exit(1);
            }
        }
        Ok(())
    }
}

/// What the command line calls a choice.
fn name(choice: impl ValueEnum) -> String {
    choice.to_possible_value().expect("every choice has a name").get_name().into()
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut total = Tally::default();
        for (&generator, &tally) in &self.passed {
            writeln!(f, "{:>10}: {tally}", name(generator))?;
            total += tally;
        }
        writeln!(f, "{:>10}: {total}", "in all")?;
        write!(f, "{} passed, {} failed", total.modules, self.failed.len())
    }
}
