//! `sealift compile`

use std::path::PathBuf;
use std::process::ExitCode;

use sealift::{Options, Target};

use super::Result;
use super::compiler_options::CompilerOptions;
use super::grants::Grants;
use super::output::Output;

const EXECUTABLE_MODE: u32 = 0o777;

/// Compile a WASI command to a standalone executable
///
/// The executable passes all its arguments to the guest. The guest sees only the folders and
/// variables that are granted here; a relative folder is looked up when the executable starts.
#[derive(clap::Args)]
pub struct Compile {
    /// A .wasm or .wat file
    module: PathBuf,
    /// Where to write the executable
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The system to compile for: x86_64-unknown-linux-gnu or aarch64-unknown-linux-gnu
    #[arg(long, value_name = "TRIPLE", default_value_t)]
    target: Target,
    #[command(flatten)]
    grants: Grants,
    #[command(flatten)]
    compiler: CompilerOptions,
}

impl Compile {
    pub fn execute(self) -> Result<ExitCode> {
        let output = Output::new(&self.output, &self.module)?;
        let compilation = self.compiler.compile_with(|options| {
            sealift::compile_file(&self.module, &Options { target: self.target, ..options.clone() })
        })?;
        let executable = compilation.executable(&self.grants.config())?;
        output.write(&executable, EXECUTABLE_MODE)?;
        Ok(ExitCode::SUCCESS)
    }
}
