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
mod run;
mod sites;
mod table;
mod terminal;
mod wasm;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use sealift_ir::{Body, Module, Place};
use sealift_passes::Journal;

use self::heat::Heat;
use self::names::Names;
pub use self::run::Run;
use self::wasm::Wasm;
use crate::compile::with_checked_profile;
use crate::hints::UnknownFunction;
use crate::{Compilation, Options, Printable};

/// Unless functions are asked for by name, a page has panes for this many of the hottest bodies.
const DEFAULT_BODIES: usize = 12;
/// Beyond the first, they may have this much machine code, which keeps the page quick to open.
const DEFAULT_CODE_BYTES: usize = 100_000;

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
        let shown = self.detail(1)?;
        shown.into_iter().map(|index| dot::graph(self, &self.journals[index], step)).collect()
    }

    fn request(&mut self, mut function: u32) -> Result<(), Error> {
        if self.journals.iter().all(|journal| journal.function != function) {
            let copy = Heat::new(self).inlined_copies(self).remove(&function);
            let (_, link) = copy.ok_or_else(|| Error::NoCode(self.names.of(function).into()))?;
            let host = self.journals[link.0].function;
            self.inlined_requests.push((std::mem::replace(&mut function, host), link));
        }
        self.requested.insert(function);
        Ok(())
    }

    /// Sentences that say why other functions are shown than were asked for.
    fn notes(&self) -> impl Iterator<Item = String> {
        self.inlined_requests.iter().map(|(function, (_, call))| {
            let (name, call) = (self.names.of(*function), self.path(call));
            format!("{name} has no code of its own, so it is shown as it is inlined at {call}.")
        })
    }

    /// The indices of the journals of the requested functions.
    fn requested_bodies(&self) -> Vec<usize> {
        let is_requested = |&index: &usize| self.requested.contains(&self.journals[index].function);
        (0..self.journals.len()).filter(is_requested).collect()
    }

    /// Chooses the requested bodies or else up to `count` hot ones, and gets their snapshots.
    fn detail(&mut self, count: usize) -> Result<Vec<usize>, Error> {
        let mut shown = self.requested_bodies();
        if shown.is_empty() {
            let mut hottest = Heat::new(self).hottest_bodies(self).into_iter().take(count);
            shown.extend(hottest.next());
            let mut room = DEFAULT_CODE_BYTES;
            shown.extend(hottest.filter(|&index| {
                let left = room.checked_sub(self.journals[index].code.extent.len());
                left.inspect(|&left| room = left).is_some()
            }));
        }
        let functions: Vec<_> = shown.iter().map(|&index| self.journals[index].function).collect();
        let detailed = &mut self.options.passes.detailed_functions;
        if !functions.iter().all(|function| detailed.contains(function)) {
            *detailed = functions;
            // The compiler is deterministic, so it takes the same steps.
            let again = Compilation::new(&self.module, &self.options)?.journals;
            let steps = self.journals.iter_mut().flat_map(|journal| &mut journal.steps);
            for (step, same) in steps.zip(again.into_iter().flat_map(|journal| journal.steps)) {
                step.snapshot = same.snapshot;
            }
        }
        Ok(shown)
    }

    /// The index of the journal whose code holds this offset in the module's.
    fn body_at(&self, offset: u32) -> Option<usize> {
        let extent = |index: usize| &self.journals[index].code.extent;
        let position = self.by_address.partition_point(|&index| extent(index).end <= offset);
        self.by_address.get(position).copied().filter(|&index| extent(index).contains(&offset))
    }

    fn body_name(&self, journal: &Journal) -> String {
        let kind = match journal.body {
            Body::Main => "",
            Body::Generic => " (generic)",
            Body::Reentry => " (reentry)",
        };
        format!("{}{kind}", self.names.of(journal.function))
    }

    /// The offset in its function's body, as hints count it, of an offset in the module.
    fn body_offset(&self, (function, offset): (u32, u32)) -> u32 {
        offset - self.module.body(function).map_or(0, |body| body.range().start as u32)
    }

    /// An instruction's function and offset, as in `main+17`.
    fn position(&self, frame: (u32, u32)) -> String {
        format!("{}+{}", self.names.of(frame.0), self.body_offset(frame))
    }

    /// The positions of a place and of the calls that lead to it.
    fn path(&self, place: &Place) -> String {
        Vec::from_iter(place.frames.iter().map(|&frame| self.position(frame))).join(" › ")
    }
}
