//! `sealift run`

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use sealift::command::{self, Outcome};

use super::compiler_options::CompilerOptions;
use super::grants::Grants;
use super::{Result, values};

/// Compile a module and run it
///
/// The guest's exit code becomes the process's; a trap gives 134.
#[derive(clap::Args)]
#[command(override_usage = "sealift run [OPTIONS] <MODULE> [ARGS]...")]
pub struct Run {
    /// A .wasm or .wat file; everything after it goes to the guest
    #[arg(value_name = "MODULE", required = true, trailing_var_arg = true)]
    command_line: Vec<OsString>,
    /// Call this export with ARGS instead of `_start`, and print its results
    #[arg(long, value_name = "NAME")]
    invoke: Option<String>,
    #[command(flatten)]
    grants: Grants,
    #[command(flatten)]
    compiler: CompilerOptions,
}

impl Run {
    pub fn execute(self) -> Result<ExitCode> {
        let (path, words) = self.command_line.split_first().expect("clap requires MODULE");
        let path = Path::new(path);
        let module = self.compiler.compile(path)?.load()?;

        let (entry, arguments) = match &self.invoke {
            Some(name) => {
                let ty = command::entry_type(module.info(), name)?;
                (name.as_str(), values::parse_arguments(name, ty, words)?)
            }
            None => (command::START, Vec::new()),
        };
        let mut config = self.grants.config();
        // The guest is not told where on the host its module lies.
        let program = path.file_name().unwrap_or_default().to_owned();
        config.args = [&[program], words].concat();

        let outcome = command::run(&module, &config, entry, &arguments)?;
        if let (Some(_), Outcome::Returned(results)) = (&self.invoke, &outcome) {
            let mut stdout = io::stdout().lock();
            results.iter().try_for_each(|result| writeln!(stdout, "{}", values::show(result)))?;
        }
        Ok(outcome.exit_code())
    }
}
