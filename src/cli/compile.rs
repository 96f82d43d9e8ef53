//! `sealift compile`

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use sealift::{Compilation, HeapOptions, LinkableObject, Options, Placement, Target};

use super::compiler_options::CompilerOptions;
use super::grants::Grants;
use super::limits::Limits;
use super::output::{Output, write_together};
use super::{Result, progress};

/// Compile a module to an executable, an object file or a precompiled module
///
/// An executable passes all its arguments to the guest. The guest sees only the folders and
/// variables that are granted here; a relative folder is looked up when the executable starts. The
/// limits hold for each run.
#[derive(clap::Args)]
pub struct Compile {
    /// A .wasm or .wat file
    module: PathBuf,
    /// Where to write the result
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// What to make
    #[arg(long, value_name = "KIND", default_value = "exe", ignore_case = true)]
    emit: Emit,
    /// The system to compile for: x86_64-unknown-linux-gnu or aarch64-unknown-linux-gnu
    #[arg(long, value_name = "TRIPLE", default_value_t)]
    target: Target,
    #[command(flatten)]
    grants: Grants,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    compiler: CompilerOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Emit {
    /// A standalone executable of a WASI command
    Exe,
    /// An object file to link into a program, and beside it a C header
    Obj,
    /// A precompiled module, for `run --allow-precompiled` and the libraries
    Module,
}

impl Compile {
    pub fn execute(self) -> Result<ExitCode> {
        let output = Output::new(&self.output, &self.module)?;
        let (config, bounds) = (self.grants.clone().config(), self.limits.bounds());
        if self.emit != Emit::Exe && (config != Default::default() || bounds != Default::default())
        {
            return Err(
                "only an executable keeps folders, variables and limits; give them when the \
                        module is run"
                    .into(),
            );
        }
        match self.emit {
            Emit::Exe => {
                // Compiling may take long, so find out first.
                sealift::runtimes::check(self.target)?;
                output.write_executable(&self.compile()?.bounded_executable(&config, bounds)?)?;
            }
            Emit::Obj => self.write_object(&output)?,
            Emit::Module => output.write(&self.compile()?.precompiled())?,
        }
        Ok(ExitCode::SUCCESS)
    }

    /// `x.o` gets `x.h` beside it, and their identifiers start with `x`.
    fn write_object(&self, output: &Output) -> Result<()> {
        let header_path = self.output.with_extension("h");
        let header = Output::new(&header_path, &self.module)?;
        if header_path == self.output {
            return Err("the object's name must not end in .h, which its header's does".into());
        }
        if header_path.ends_with("sealift.h") {
            return Err(header.error("it would hide the runtime's header, which it includes"));
        }
        let mark = LinkableObject::HEADER_MARK.as_bytes();
        if fs::read(&header_path).is_ok_and(|old| !old.is_empty() && !old.starts_with(mark)) {
            return Err(header.error("it is a header that Sealift did not make"));
        }
        if self.compiler.heap() != HeapOptions::default() {
            return Err("an object's GC heap belongs to its store; set the limit there".into());
        }
        let name = self.output.file_stem().unwrap_or_default().to_string_lossy();
        let object = self.compile()?.object(&name);
        write_together(&[(&header, object.header.as_bytes()), (output, &object.elf)])
    }

    fn compile(&self) -> Result<Compilation> {
        self.compiler.compile_with(|options| {
            // Only an executable is sure to have a process to itself.
            let placement = match self.emit {
                Emit::Exe => options.placement,
                Emit::Obj | Emit::Module => Placement::Relative,
            };
            progress::with_bar(|progress| {
                let options =
                    Options { placement, target: self.target, progress, ..options.clone() };
                sealift::compile_file(&self.module, &options)
            })
        })
    }
}
