//! `sealift hints`

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use sealift::hints::{self, Selection, Unmentioned};
use sealift::profile::Merger;
use sealift::{Error, Printable, input};
use sealift_ir::Module;

use super::output::Output;
use super::streams::{print, warn};
use super::{Result, examples};

/// Show, apply, merge or strip a module's optimization hints
#[derive(clap::Subcommand)]
pub enum Hints {
    #[command(after_help = examples::HINTS_SHOW)]
    Show(Show),
    #[command(after_help = examples::HINTS_APPLY)]
    Apply(Apply),
    #[command(after_help = examples::HINTS_MERGE)]
    Merge(Merge),
    #[command(after_help = examples::HINTS_STRIP)]
    Strip(Strip),
}

impl Hints {
    pub fn execute(self) -> Result<ExitCode> {
        match self {
            Self::Show(command) => command.execute(),
            Self::Apply(command) => command.execute(),
            Self::Merge(command) => command.execute(),
            Self::Strip(command) => command.execute(),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Print a module's hints as a hints file
#[derive(clap::Args)]
pub struct Show {
    /// A .wasm or .wat file
    module: PathBuf,
    /// List only this function, by name or index, with every instruction worth a hint (repeatable)
    #[arg(long, value_name = "NAME")]
    function: Vec<String>,
    /// List every function, with every instruction worth a hint
    #[arg(long, conflicts_with = "function")]
    all: bool,
}

impl Show {
    fn execute(self) -> Result<()> {
        let module = sealift::read_module(&self.module)?;
        warn(&module.warnings);
        let selection = match self.function.as_slice() {
            [] if self.all => Selection::All,
            [] => Selection::Hinted,
            functions => Selection::Functions(functions),
        };
        let listing = hints::show(&module, selection)?;
        warn(&listing.omissions);
        if matches!(selection, Selection::Hinted) && module.hints.is_empty() {
            warn(["the module has no hints; --function NAME or --all lists where they can go"]);
        }
        print(io::stdout(), listing.text.as_bytes())
    }
}

/// Write a module with the hints of a hints file in place of its own
#[derive(clap::Args)]
pub struct Apply {
    /// A .wasm or .wat file
    module: PathBuf,
    /// A hints file, as `sealift hints show` prints it
    file: PathBuf,
    /// Where to write the binary module
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Keep the module's hints for the functions that the file does not mention
    #[arg(long)]
    merge: bool,
    /// Leave out the functions that do not match this build of the module, instead of failing
    #[arg(long)]
    skip_stale: bool,
}

impl Apply {
    fn execute(self) -> Result<()> {
        // Neither input may be the output.
        let output =
            Output::new(&self.output, &self.file).and(Output::new(&self.output, &self.module))?;
        let module = sealift::read_module(&self.module)?;
        let unmentioned = if self.merge { Unmentioned::Keep } else { Unmentioned::Remove };
        if self.merge {
            warn(&module.warnings);
        }
        let text = input::read(&self.file).map_err(Error::reading(&self.file))?;
        let applied = hints::apply(&module, Some(&self.file), &text, unmentioned)?;
        warn(&applied.stale);
        if !applied.stale.is_empty() && !self.skip_stale {
            let count = applied.stale.len();
            return Err(format!(
                "{count} of the file's functions did not match the module, so nothing was written; \
                 --skip-stale applies the others"
            )
            .into());
        }
        output.write(&applied.binary)
    }
}

/// Add up the profiles in several copies of one module
#[derive(clap::Args)]
pub struct Merge {
    /// Modules that `sealift profile` wrote
    #[arg(value_name = "MODULE", required = true)]
    modules: Vec<PathBuf>,
    /// Where to write the binary module; it may be one of the inputs
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl Merge {
    fn execute(self) -> Result<()> {
        let read_copy = |path: &Path| -> Result<_> {
            let module = sealift::read_module(path)?;
            let output = Output::for_update(&self.output, path, module.bytes())?;
            warn(&module.warnings);
            warn_unless_profiled(path, &module);
            Ok((module, output))
        };
        let (first, others) = self.modules.split_first().expect("clap requires a MODULE");
        let (module, output) = read_copy(first)?;
        let mut merger = Merger::new(module);
        for other in others {
            merger.add(&read_copy(other)?.0).map_err(|reason| {
                format!("cannot merge {} with {}: {reason}", name(other), name(first))
            })?;
        }
        output.write(&merger.finish())
    }
}

/// Write a module without its hints
#[derive(clap::Args)]
pub struct Strip {
    /// A .wasm or .wat file
    module: PathBuf,
    /// Where to write the binary module
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl Strip {
    fn execute(self) -> Result<()> {
        let output = Output::new(&self.output, &self.module)?;
        output.write(&hints::strip(&sealift::read_module(&self.module)?))
    }
}

fn name(path: &Path) -> String {
    Printable(&path.to_string_lossy()).to_string()
}

pub fn warn_unless_profiled(path: &Path, module: &Module) {
    if !module.hints.functions().any(|(_, hints)| hints.counts(0).is_some()) {
        warn([format!("{} has no profile to merge", name(path))]);
    }
}
