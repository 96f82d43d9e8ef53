//! Runs the pipeline on the functions of one module.

use std::sync::OnceLock;

use sealift_ir::{Graph, LiftOptions, Module, lift};

use crate::Options;
use crate::inline::Callee;
use crate::pipeline::{CANONICALIZE, EARLY, LATE, Pass, Subject};

/// Optimizes a module's functions, in any order and on any threads, always with the same result.
pub struct Optimizer<'a> {
    /// The module.
    pub module: &'a Module,
    /// What users asked for.
    pub options: &'a Options,
    callees: Vec<OnceLock<Box<Callee>>>,
}

/// A function on its way through the compiler.
pub struct Compilation<'a> {
    /// The function's graph.
    pub graph: Graph,
    /// The dumps that were asked for so far.
    pub dump: String,
    subject: Subject<'a>,
    may_dump: bool,
}

impl<'a> Optimizer<'a> {
    /// Prepares to optimize `module`.
    pub fn new(module: &'a Module, options: &'a Options) -> Self {
        let callees = module.functions.iter().map(|_| OnceLock::new()).collect();
        Self { module, options, callees }
    }

    /// Lifts a function and runs every pass on it.
    pub fn optimize(&self, function: u32) -> Compilation<'_> {
        let may_dump = self.options.dump_function.as_deref().is_none_or(|wanted| {
            self.module.function_name(function) == Some(wanted) || wanted.parse() == Ok(function)
        });
        let mut compilation = self.start(function, may_dump);
        compilation.run(LATE);
        compilation
    }

    /// A function as it is inlined.
    pub(crate) fn callee(&self, function: u32) -> &Callee {
        let prepare = || Box::new(Callee::new(self.start(function, false).graph));
        self.callees[function as usize].get_or_init(prepare)
    }

    fn start(&self, function: u32, may_dump: bool) -> Compilation<'_> {
        let options = LiftOptions {
            folds: self.options.is_enabled(CANONICALIZE),
            frame_states: !self.module.hints.function(function).is_empty(),
        };
        let graph = lift(self.module, function, options);
        let subject = Subject { optimizer: self, function };
        let mut compilation = Compilation { graph, dump: String::new(), subject, may_dump };
        compilation.finish_step("lift");
        compilation.run(EARLY);
        compilation
    }
}

impl Compilation<'_> {
    fn run(&mut self, passes: &[Pass]) {
        let options = self.subject.optimizer.options;
        for pass in passes.iter().filter(|pass| options.is_enabled(pass.name)) {
            (pass.run)(&mut self.graph, self.subject);
            self.finish_step(pass.name);
        }
    }

    /// Settles the graph after a step, dumps it if asked, and in debug builds verifies it.
    pub fn finish_step(&mut self, name: &str) {
        self.graph.settle();
        if cfg!(debug_assertions)
            && let Err(violation) = self.graph.verify()
        {
            panic!("after {name}: {violation}");
        }
        self.record(name, Graph::to_string);
    }

    /// Adds `text` to the dump, if the step called `name` is to be dumped.
    pub fn record(&mut self, name: &str, text: impl FnOnce(&Graph) -> String) {
        let Subject { optimizer, function } = self.subject;
        if self.may_dump && optimizer.options.is_dumped(name) {
            let title = optimizer.module.function_name(function).unwrap_or_default();
            let text = text(&self.graph);
            self.dump += &format!("function {function} {title:?} after {name}\n{text}\n");
        }
    }
}
