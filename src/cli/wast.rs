//! `sealift wast`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use sealift::Options;

use super::Result;
use super::compiler_options::CompilerOptions;
use super::streams::print_lines;

/// Run test scripts in the format of the WebAssembly specification's suite
#[derive(clap::Args)]
pub struct Wast {
    /// The .wast files; each runs in a store of its own
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Compile each function on its first call, as `run` does
    #[arg(long)]
    lazy: bool,
    #[command(flatten)]
    compiler: CompilerOptions,
}

impl Wast {
    pub fn execute(self) -> Result<ExitCode> {
        let options = Options {
            cpu: self.compiler.cpu,
            lazy: self.lazy,
            passes: self.compiler.passes()?,
            heap: self.compiler.heap(),
            ..Options::default()
        };
        let (mut passed, mut failed) = (0, 0);
        for file in &self.files {
            let report = sealift::wast::run_file(file, &options);
            io::stderr().write_all(report.dumps.as_bytes())?;
            print_lines(&report.failures)?;
            passed += report.passed;
            failed += report.failures.len();
        }
        print_lines([format!("{passed} passed, {failed} failed")])?;
        Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
