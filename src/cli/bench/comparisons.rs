//! The options that say what a module is compared with.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use sealift::{PassOptions, Printable, hints};

use crate::bench::baseline::Baseline;
use crate::bench::contender::Contender;
use crate::bench::metric::Metric;
use crate::bench::regression::{Threshold, parse_percent};
use crate::cli::Result;

const SHELL_OPERATORS: [&str; 9] = ["|", "<", ">", ">>", "2>", "2>&1", "&&", "||", ";"];

#[derive(clap::Args)]
#[command(next_help_heading = "Comparisons (each ratio is MODULE's figure divided by the other's)")]
pub struct Comparisons {
    /// Compare with another module, given the same ARGS (repeatable)
    #[arg(long, value_name = "MODULE")]
    vs: Vec<PathBuf>,
    /// Compare with MODULE stripped of its hints
    #[arg(long)]
    vs_no_hints: bool,
    /// Compare with MODULE compiled without this pass (repeatable)
    #[arg(long, value_name = "NAME")]
    vs_no_pass: Vec<String>,
    /// Compare a whole process of precompiled code with a command, such as a native build
    /// (repeatable)
    #[arg(long, value_name = "COMMAND")]
    vs_command: Vec<CommandLine>,
    /// Compare a whole process, compiling included, with a command, such as another engine
    /// (repeatable)
    #[arg(long, value_name = "COMMAND")]
    vs_engine: Vec<CommandLine>,
    /// Compare with an earlier run that --save-baseline or --json wrote
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// How much faster or slower the machine may have been for the baseline
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    #[arg(default_value = "5%", requires = "baseline")]
    drift: f64,
    /// Exit with 3 if MODULE is significantly worse, and by more than this: 5% for the run time, or
    /// for example code-size=1% (repeatable)
    #[arg(long, value_name = "[METRIC=]PERCENT")]
    max_regression: Vec<Threshold>,
    /// Exit with 4 if an interval is too wide to tell whether --max-regression holds
    #[arg(long, requires = "max_regression")]
    pub fail_undecided: bool,
}

/// Split as a shell would, but no shell runs it: that would be timed too.
#[derive(Clone)]
struct CommandLine {
    text: String,
    words: Vec<String>,
}

impl FromStr for CommandLine {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match shell_words::split(text).map_err(|error| error.to_string())? {
            words if words.is_empty() => Err("the command is empty".into()),
            words => Ok(Self { text: text.into(), words }),
        }
    }
}

impl Comparisons {
    pub fn modules(&self) -> impl Iterator<Item = &Path> {
        self.vs.iter().map(PathBuf::as_path)
    }

    /// An unquoted word in a command that only a shell would understand.
    pub fn shell_operator(&self) -> Option<&'static str> {
        let has = |command: &CommandLine, operator: &str| {
            command.words.iter().any(|word| word == operator)
                && command.text.split_whitespace().any(|word| word == operator)
        };
        let commands = self.vs_command.iter().chain(&self.vs_engine);
        SHELL_OPERATORS.into_iter().find(|operator| commands.clone().any(|it| has(it, operator)))
    }

    pub fn baseline_path(&self) -> Option<&Path> {
        self.baseline.as_deref()
    }

    pub fn read_baseline(&self) -> Result<Option<Baseline>> {
        Ok(self.baseline_path().map(|path| Baseline::read(path, self.drift)).transpose()?)
    }

    /// The subject, and then all that is measured along with it.
    pub fn contenders(&self, path: &Path, passes: PassOptions) -> Result<Vec<Contender>> {
        let (name, subject) = (path.display(), sealift::read_module(path)?);
        let mut all = vec![Contender::module(name.to_string(), subject.bytes(), None)?];
        for other in &self.vs {
            let suffix = if other == path { " again" } else { "" };
            let name = format!("{}{suffix}", other.display());
            all.push(Contender::module(name, sealift::read_module(other)?.bytes(), None)?);
        }
        if self.vs_no_hints {
            if subject.hints.is_empty() {
                let name = Printable(&name.to_string()).to_string();
                return Err(format!("{name} has no hints; `sealift profile` adds them").into());
            }
            all.push(Contender::module(
                format!("{name} without hints"),
                &hints::strip(&subject),
                None,
            )?);
        }
        for pass in &self.vs_no_pass {
            passes.clone().disable(pass)?;
            let name = format!("{name} without {pass}");
            all.push(Contender::module(name, subject.bytes(), Some(pass.clone()))?);
        }
        for (commands, metric) in
            [(&self.vs_command, Metric::Process), (&self.vs_engine, Metric::CompilingProcess)]
        {
            all.extend(
                commands.iter().map(|one| Contender::command(one.text.clone(), &one.words, metric)),
            );
        }
        Ok(all)
    }

    /// Refuses a threshold that nothing would be held to, since it would always pass.
    pub fn thresholds(
        &self,
        contenders: &[Contender],
        baseline: Option<&Baseline>,
    ) -> Result<&[Threshold]> {
        let is_compared = |metric: Metric| {
            let has = |contender: &Contender| contender.metric() == metric.leader();
            let is_stored = |old: &Baseline| old.subject().samples.contains_key(&metric);
            contenders[1..].iter().any(has)
                || baseline.is_some_and(is_stored) && metric.leader() == Metric::Run
        };
        for threshold in &self.max_regression {
            match threshold.metric {
                None if contenders.len() > 1 || baseline.is_some() => {}
                Some(metric) if is_compared(metric) => {}
                metric => {
                    let what = metric.map_or("run time", Metric::label);
                    return Err(format!("--max-regression needs a comparison of the {what}").into());
                }
            }
        }
        Ok(&self.max_regression)
    }
}
