//! The options of every subcommand that compiles.

use std::io::{self, Write};
use std::num::NonZeroU32;

use sealift::{Compilation, Cpu, HeapOptions, Options, PassOptions, Placement, Warning};

use super::Result;
use super::streams::warn;

#[derive(clap::Args)]
#[command(next_help_heading = "Compiler options")]
pub struct CompilerOptions {
    /// Which instructions the code may use: host, baseline, or a level such as x86-64-v3 or
    /// armv8.4-a; auto is host, or baseline for another target
    #[arg(long, value_name = "NAME", default_value_t)]
    pub cpu: Cpu,
    /// Skip an optimization pass (repeatable)
    #[arg(long, value_name = "NAME")]
    disable_pass: Vec<String>,
    /// Print each function's graph to standard error after a pass (repeatable)
    #[arg(long, value_name = "NAME")]
    dump_after: Vec<String>,
    /// Print the graph of only the function with this name or index
    #[arg(long, value_name = "NAME", requires = "dump_after")]
    dump_function: Option<String>,
    /// Test deoptimization: put guards everywhere and make every Nth one fail
    #[arg(long, value_name = "N")]
    pub fail_guards: Option<NonZeroU32>,
    /// Trap if live GC objects would take more than this, such as 512M or 4G
    #[arg(long, value_name = "SIZE", value_parser = parse_heap_limit, default_value = "2G")]
    max_gc_heap: u64,
    /// Test the collector: collect at every allocation
    #[arg(long)]
    gc_stress: bool,
}

fn parse_heap_limit(text: &str) -> std::result::Result<u64, String> {
    super::limits::parse_size(text, HeapOptions::MAX_LIMIT)
}

impl CompilerOptions {
    /// How the heap of GC objects behaves.
    pub fn heap(&self) -> HeapOptions {
        HeapOptions { limit: self.max_gc_heap, collects_always: self.gc_stress }
    }

    /// Which passes run, and which are dumped.
    pub fn passes(&self) -> Result<PassOptions> {
        let mut passes = PassOptions::default();
        self.disable_pass.iter().try_for_each(|name| passes.disable(name))?;
        self.dump_after.iter().try_for_each(|name| passes.dump_after(name))?;
        passes.dump_function.clone_from(&self.dump_function);
        passes.failing_guards = self.fail_guards;
        Ok(passes)
    }

    /// The options for a module that will have a process to itself.
    pub fn options(&self) -> Result<Options> {
        Ok(Options {
            placement: Placement::Fixed,
            ends_at_first_trap: true,
            cpu: self.cpu,
            passes: self.passes()?,
            heap: self.heap(),
            ..Options::default()
        })
    }

    /// Has `compile` make such a module, and prints warnings and dumps.
    pub fn compile_with(
        &self,
        compile: impl FnOnce(&Options) -> std::result::Result<Compilation, sealift::Error>,
    ) -> Result<Compilation> {
        let compilation = compile(&self.options()?)?;
        self.report(&compilation.warnings, &compilation.dumps)?;
        Ok(compilation)
    }

    /// Prints what the compiler had to say.
    pub fn report(&self, warnings: &[Warning], dumps: &str) -> Result<()> {
        warn(warnings);
        if let Some(name) = self.dump_function.as_ref().filter(|_| dumps.is_empty()) {
            warn([format!("nothing was dumped for a function called {name:?}")]);
        }
        Ok(io::stderr().write_all(dumps.as_bytes())?)
    }
}
