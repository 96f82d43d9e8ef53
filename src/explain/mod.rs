//! Explanations: what the compiler did with a module, why, and where a run's time went.
//!
//! ```
//! use sealift::explain::Explanation;
//!
//! let module = sealift::parse_module(
//!     r#"(func $one (result i32) (i32.const 1))
//!        (func (export "main") (result i32) (call $one))"#,
//! )?;
//! let (explanation, _code) = Explanation::new("example", module, &[], &Default::default())?;
//! assert!(explanation.summary().contains("inlined one"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Everything comes from the [`Journal`]s that the compiler keeps on request.

mod dot;
mod heat;
mod machine;
mod names;
mod overview;
mod page;
mod places;
mod run;
mod selection;
mod sites;
mod table;
mod terminal;
mod wasm;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use sealift_ir::{Module, Place};
use sealift_passes::Journal;

pub use self::dot::step_with_graph;
use self::names::Names;
pub use self::run::Run;
use self::wasm::Wasm;
use crate::compile::with_checked_profile;
use crate::hints::UnknownFunction;
use crate::{Compilation, Options, Printable};

/// Unless functions are asked for by name, a page has panes for this many of the hottest bodies.
const DEFAULT_BODIES: usize = 12;

/// Why something could not be explained.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The module could not be compiled.
    #[error(transparent)]
    Compile(#[from] crate::Error),
    /// A function that was asked for does not exist.
    #[error(transparent)]
    UnknownFunction(#[from] UnknownFunction),
    /// A function that was asked for is never compiled.
    #[error("{0} has no code to explain: nothing that can run refers to it")]
    NoCode(String),
    /// A graph was asked for after a step that leaves none.
    #[error("there is no graph after {name:?}; choose from {}", known.join(", "))]
    NoGraph {
        /// The name that was given.
        name: String,
        /// The steps that leave a graph.
        known: Vec<&'static str>,
    },
}

/// A place in the body that a journal, given by its index, is about.
type Link = (usize, Place);

/// The record of one compilation, and perhaps of a run of its code.
pub struct Explanation {
    title: String,
    module: Module,
    options: Options,
    names: Names,
    wasm: Wasm,
    /// One for each body that has code, by function.
    journals: Vec<Journal>,
    /// Their indices, in the order of their code.
    by_address: Vec<usize>,
    code: Vec<u8>,
    compile_time: Duration,
    /// The functions that were asked for. One without code is stood in for by a caller.
    requested: BTreeSet<u32>,
    /// Those without code, each with a place where it is inlined.
    inlined_requests: Vec<(u32, Link)>,
    run: Option<Run>,
}

impl Explanation {
    /// Compiles `module`, to the same code as without an explanation. `functions` are the names or
    /// indices of those to go into; without any, the hottest are chosen.
    pub fn new(
        title: &str,
        module: Module,
        functions: &[String],
        options: &Options,
    ) -> Result<(Self, Compilation), Error> {
        let names = Names::new(&module);
        let mut wanted = BTreeSet::new();
        for name in functions {
            wanted.extend(names.find(&module, name)?);
        }
        let mut options = options.clone();
        options.passes.explains = true;
        options.passes.detailed_functions = wanted.iter().copied().collect();
        let start = Instant::now();
        let mut compilation = Compilation::new(&module, &options)?;
        let compile_time = start.elapsed();
        let journals = std::mem::take(&mut compilation.journals);
        let mut by_address: Vec<_> = (0..journals.len()).collect();
        by_address.sort_by_key(|&index| journals[index].code.extent.start);
        let mut this = Self {
            compile_time,
            by_address,
            title: Printable(title).to_string(),
            wasm: Wasm::new(&module),
            module: with_checked_profile(Cow::Owned(module), &options).into_owned(),
            options,
            names,
            journals,
            code: compilation.artifact().code.clone(),
            requested: BTreeSet::new(),
            inlined_requests: Vec::new(),
            run: None,
        };
        wanted.into_iter().try_for_each(|function| this.request(function))?;
        Ok((this, compilation))
    }

    /// Adds what was seen in a run of the compiled code.
    pub fn add_run(&mut self, run: Run) {
        self.run = Some(run);
    }

    /// A summary for a terminal.
    pub fn summary(&self) -> String {
        terminal::summary(self)
    }

    /// A page in one file. This may compile the module again, to keep the hottest functions' graphs.
    pub fn page(&mut self) -> Result<String, Error> {
        let shown = self.detail(DEFAULT_BODIES)?;
        Ok(page::render(self, &shown))
    }

    /// The graphs of the requested functions, or of the hottest, in Graphviz's Dot language. They
    /// are those after the last run of the pass or stage called `step`.
    pub fn dot(&mut self, step: &str) -> Result<String, Error> {
        let step = step_with_graph(step, &self.options)?;
        let shown = self.detail(1)?;
        Ok(shown.into_iter().map(|index| dot::graph(self, &self.journals[index], step)).collect())
    }

    /// Sentences about what is shown, and about the bodies in which a pass's budget ran out.
    fn notes(&self) -> impl Iterator<Item = String> {
        let cut_short = self.journals.iter().filter(|journal| !journal.out_of_budget.is_empty());
        self.stand_in_notes().chain(cut_short.map(|journal| {
            let (name, passes) = (self.body_name(journal), journal.out_of_budget.join(", "));
            format!("{name} is optimized only in part. These passes ran out of budget: {passes}.")
        }))
    }
}
