//! `sealift run`

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use sealift::command::{self, Outcome};
use sealift::precompiled::is_precompiled_file;
use sealift::{Error, Instance, Loaded, Module, Options, StoreCore};

use super::compiler_options::CompilerOptions;
use super::grants::Grants;
use super::limits::Limits;
use super::streams::print_lines;
use super::{Result, values};

/// Compile a module and run it
///
/// The guest's exit code becomes the process's; a trap gives 134, and a timeout 124.
#[derive(clap::Args)]
#[command(override_usage = "sealift run [OPTIONS] <MODULE> [ARGS]...")]
pub struct Run {
    /// A .wasm or .wat file; everything after it goes to the guest
    #[arg(value_name = "MODULE", required = true, trailing_var_arg = true)]
    command_line: Vec<OsString>,
    /// Call this export with ARGS instead of `_start`, and print its results
    #[arg(long, value_name = "NAME")]
    invoke: Option<String>,
    /// Accept a MODULE from `compile --emit module`: native code, which you must trust
    #[arg(long, conflicts_with = "CompilerOptions")]
    allow_precompiled: bool,
    /// Compile every function before the guest starts, instead of each on its first call
    #[arg(long)]
    eager: bool,
    /// List the compiled functions in /tmp/perf-PID.map, so that `perf report` can name them
    #[arg(long, conflicts_with = "allow_precompiled")]
    perf_map: bool,
    #[command(flatten)]
    grants: Grants,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    pub compiler: CompilerOptions,
}

impl Run {
    pub fn execute(self) -> Result<ExitCode> {
        if self.allow_precompiled && is_precompiled_file(self.module_path()) {
            let module = super::precompiled::load(self.module_path())?;
            return self.run(&module, |_, _| {});
        }
        let module = self.read_module()?;
        let module = self.load(|options| sealift::load(module, options))?;
        let fails_guards = self.compiler.fail_guards.is_some();
        self.run(&module, |store, instance| {
            if fails_guards && let Ok(frames) = store.deoptimizations(instance) {
                let _ = writeln!(io::stderr(), "{frames} frames resumed in generic code");
            }
        })
    }

    fn read_module(&self) -> Result<sealift_ir::Module> {
        let path = self.module_path();
        Ok(sealift::read_module(path).map_err(|error| match error {
            Error::Precompiled { .. } if self.allow_precompiled => {
                let reason = "a precompiled module is mapped, so it must be a regular file";
                Error::reading(path)(io::Error::other(reason))
            }
            other => other,
        })?)
    }

    /// Has `load` compile a module as the options say, and prints warnings and dumps.
    pub fn load(
        &self,
        load: impl FnOnce(&Options) -> std::result::Result<Loaded, Error>,
    ) -> Result<Module> {
        let (lazy, perf_map) = (!self.eager, self.perf_map);
        let loaded = load(&Options { lazy, perf_map, ..self.compiler.options()? })?;
        self.compiler.report(&loaded.warnings, &loaded.dumps)?;
        Ok(loaded.module)
    }

    pub fn module_path(&self) -> &Path {
        Path::new(self.command_line.first().expect("clap requires MODULE"))
    }

    /// Whether anything was given that only a running guest has a use for.
    pub fn mentions_guest(&self) -> bool {
        let has_grants = self.grants.clone().config() != Default::default();
        self.command_line.len() > 1 || self.invoke.is_some() || has_grants
    }

    /// Runs the compiled module, and shows its instance to `inspect` when the guest has ended.
    pub fn run(
        self,
        module: &Module,
        inspect: impl FnOnce(&StoreCore, Instance),
    ) -> Result<ExitCode> {
        let words = &self.command_line[1..];
        let (entry, arguments) = match &self.invoke {
            Some(name) => {
                let ty = command::entry_type(module.info(), name)?;
                (name.as_str(), values::parse_arguments(name, ty, words)?)
            }
            None => (command::START, Vec::new()),
        };
        let config = self.grants.clone().config_for(self.module_path(), words);

        let bounds = self.limits.bounds();
        let outcome =
            command::run_and_inspect(module, &config, bounds, entry, &arguments, inspect)?;
        if let (Some(_), Outcome::Returned(results)) = (&self.invoke, &outcome) {
            print_lines(results.iter().map(values::show))?;
        }
        Ok(outcome.exit_code())
    }
}
