//! From a module to an artifact that the runtime can load.

use cranelift_codegen::isa::TargetIsa;
use sealift_ir::Module;
use sealift_lower::{Environment, Machine};
use sealift_passes::{Journal, Optimizer};
use sealift_runtime::HeapOptions;
use sealift_runtime::abi::{Placement, Target};
use sealift_runtime::artifact::Artifact;

use crate::codegen::Generator;
use crate::cpu::Allocator;
use crate::unit::Unit;
use crate::{CodeLayout, CompileError, Cpu, Progress, describe, link, worklist};

/// Of a smaller module, the part that runs at its start is optimized within about half a second.
const MIN_DRAFTED_BYTES: usize = 4 << 20;

/// How to compile a module.
#[derive(Clone, Debug)]
pub struct Options {
    /// How the code finds its context.
    pub placement: Placement,
    /// Promises that the instance of [`Placement::Fixed`] is never used after a trap. On aarch64
    /// that spares the load which keeps a store from writing a part of its bytes before it traps.
    pub ends_at_first_trap: bool,
    /// The system that it runs on.
    pub target: Target,
    /// Which instructions it may use.
    pub cpu: Cpu,
    /// Whether a module that is loaded at once gets each function compiled on its first call, or
    /// ahead of that on spare cores. Code that is written out is always complete.
    pub lazy: bool,
    /// From this many bytes of code on, a lazy module's functions first get drafts, which are
    /// quicker to compile, and are optimized on a spare core once they have been called.
    pub min_drafted_bytes: usize,
    /// Whether the code of a module that is loaded at once is listed in `/tmp/perf-PID.map`, from which perf names it.
    pub perf_map: bool,
    /// Which passes run, and which are dumped.
    pub passes: sealift_passes::Options,
    /// The heap that the module gets when it runs as a command or in a script.
    pub heap: HeapOptions,
    /// Who is told how far the compilation has come.
    pub progress: Progress,
}

impl Default for Options {
    /// Fully optimized code for this machine, of which a process may have many instances.
    fn default() -> Self {
        Self {
            placement: Placement::Relative,
            ends_at_first_trap: false,
            target: Target::HOST,
            cpu: Cpu::Auto,
            lazy: false,
            min_drafted_bytes: MIN_DRAFTED_BYTES,
            perf_map: false,
            passes: Default::default(),
            heap: HeapOptions::default(),
            progress: Progress::default(),
        }
    }
}

impl Options {
    pub(crate) fn environment<'a>(
        &self,
        module: &'a Module,
        isa: &dyn TargetIsa,
    ) -> Environment<'a> {
        let mut machine = Machine::of(self.target);
        machine.tears_stores &= !(self.placement == Placement::Fixed && self.ends_at_first_trap);
        let scratch_bytes = module.counters().map_or(0, |counters| counters.bytes());
        Environment::new(module, machine, self.placement, isa.default_call_conv(), scratch_bytes)
    }
}

/// The result of [`compile`].
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The code and its description.
    pub artifact: Artifact,
    /// Where the code's pieces lie.
    pub layout: CodeLayout,
    /// What the options asked to have recorded, in function order.
    pub journals: Vec<Journal>,
}

/// Compiles a module on rayon's current thread pool. The result is the same on every run and for
/// any number of threads.
pub fn compile(module: &Module, options: &Options) -> Result<Compiled, CompileError> {
    let isa = &*options.cpu.isa(options.target, Allocator::Backtracking)?;
    let environment = &options.environment(module, isa);

    // The optimizer's cache of graphs is freed before the image is built.
    let mut units = {
        let optimizer = &Optimizer::new(module, &options.passes);
        worklist::compile_needed(
            &Generator { isa, environment, optimizer },
            &options.progress.meter(module),
        )?
    };
    let journals = units.iter_mut().filter_map(|(_, code)| code.journal.take());
    let mut journals: Vec<_> = journals.filter(|journal| !journal.steps.is_empty()).collect();

    let stored_bytes = units.iter().map(|(_, code)| code.exits.stored_bytes).max().unwrap_or(0);

    let image = link::link(isa, module, units)?;
    for journal in &mut journals {
        journal.code.extent =
            image.extents[&Unit::Function(journal.function, journal.body)].clone();
    }
    let start = |unit| image.start(unit);
    let info = describe::module_info(environment, isa, options, start, &image.map, stored_bytes);
    let data = describe::data(module);
    let layout =
        CodeLayout { extents: image.extents, imported_functions: module.imported_functions };
    let artifact = Artifact { info, code: image.code, data, source_map: image.map.source_map };
    Ok(Compiled { artifact, layout, journals })
}
