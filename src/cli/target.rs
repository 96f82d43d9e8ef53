//! `sealift target`

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use sealift::{Cpu, Printable, runtimes};

use super::output::{Output, write_together};
use super::streams::print_lines;
use super::{Result, examples};

/// List the systems to compile for, or build the runtime for one
#[derive(clap::Subcommand)]
pub enum Target {
    /// Show each target, whether its runtime is there, and the names that --cpu takes for it
    #[command(after_help = examples::TARGET_LIST)]
    List,
    /// Build a target's runtime, which its executables contain
    ///
    /// This runs Cargo on sources that are part of Sealift, and keeps the result in
    /// ~/.cache/sealift. It takes `rustup target add TRIPLE` and a linker for the target, such as
    /// aarch64-linux-gnu-gcc.
    #[command(after_help = examples::TARGET_ADD)]
    Add {
        /// x86_64-unknown-linux-gnu or aarch64-unknown-linux-gnu
        #[arg(value_name = "TRIPLE")]
        target: sealift::Target,
    },
    /// Build libsealift_rt.a and write sealift.h, to link objects into a C program
    ///
    /// This runs Cargo on sources that are part of Sealift, so the library fits the objects that
    /// this version makes.
    #[command(after_help = examples::TARGET_LIBRARY)]
    Library {
        /// x86_64-unknown-linux-gnu or aarch64-unknown-linux-gnu
        #[arg(value_name = "TRIPLE", default_value_t)]
        target: sealift::Target,
        /// The folder for both files, which is made if need be
        #[arg(short, long, value_name = "FOLDER")]
        output: PathBuf,
    },
}

impl Target {
    pub fn execute(self) -> Result<ExitCode> {
        match self {
            Self::List => print_lines(sealift::Target::ALL.map(describe))?,
            Self::Add { target } => {
                runtimes::add(target)?;
                print_lines([format!("the runtime for {target} is ready")])?;
            }
            Self::Library { target, output } => write_library(target, &output)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn describe(target: sealift::Target) -> String {
    let runtime = match runtimes::check(target) {
        Ok(()) if target == sealift::Target::HOST => "built in".into(),
        Ok(()) => "added".into(),
        Err(error) => error.to_string(),
    };
    let cpus = Cpu::names_for(target).join(", ");
    format!("{target}\n  runtime: {runtime}\n  CPUs: {cpus}")
}

fn write_library(target: sealift::Target, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|error| {
        format!("cannot make {}: {error}", Printable(&folder.to_string_lossy()))
    })?;
    let (library, header) = (folder.join("libsealift_rt.a"), folder.join("sealift.h"));
    let (library, header) = (Output::writable(&library)?, Output::writable(&header)?);
    let archive = runtimes::library(target)?;
    write_together(&[(&library, &archive), (&header, runtimes::HEADER.as_bytes())])
}
