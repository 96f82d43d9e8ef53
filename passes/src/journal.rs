//! The record of one body's way through the compiler, from which dumps and explanations are made.

use std::ops::Range;
use std::time::{Duration, Instant};

use cranelift_entity::PrimaryMap;
use sealift_ir::{Body, Graph, Module, NodeId, Place, Position, PositionId, Schedule};

use crate::{Options, Reason, Remark};

/// What happened to one body. It stays empty unless the [`Options`] ask for something.
#[derive(Clone, Debug)]
pub struct Journal {
    /// The function's index.
    pub function: u32,
    /// Which of its bodies was compiled.
    pub body: Body,
    /// Every step if the module is explained, and otherwise those that are dumped.
    pub steps: Vec<Step>,
    /// The passes' decisions, in the order in which they were made.
    pub remarks: Vec<Remark>,
    /// The passes that left work undone because their budgets ran out.
    pub out_of_budget: Vec<&'static str>,
    /// Why the function's main body may have no guards, if so.
    pub unspeculative: Option<Reason>,
    /// The guards that are left in the end, if the module is explained.
    pub guards: Vec<Guard>,
    /// The machine instructions that one call is expected to run, if the module is explained.
    pub work: f64,
    /// Where the machine code came from, if the module is explained.
    pub code: CodeMap,
    dumped: Vec<&'static str>,
    is_detailed: bool,
    /// When the current step began, if the module is explained.
    clock: Option<Instant>,
}

/// A way out of speculative code.
#[derive(Clone, Debug)]
pub struct Guard {
    /// The branch or call that it stands for.
    pub place: Place,
    /// The function and the block at which its innermost frame resumes.
    pub resumes_at: (u32, u32),
}

/// One run of a pass or stage.
#[derive(Clone, Debug)]
pub struct Step {
    /// The pass or stage.
    pub name: &'static str,
    /// How long it took.
    pub time: Duration,
    /// What came out of it, if that was asked for.
    pub snapshot: Option<Snapshot>,
}

/// A body after a step.
#[derive(Clone)]
pub enum Snapshot {
    /// A graph, with a schedule by which to list it.
    Graph(Box<Graph>, Schedule),
    /// The text of Cranelift IR.
    Clif(String),
}

/// Leads from machine code back to Wasm through *locations*, one for each Cranelift instruction.
#[derive(Clone, Debug, Default)]
pub struct CodeMap {
    /// Where the body lies in the module's code.
    pub extent: Range<u32>,
    /// Pieces of the code, in order and counted from its start, each with its location.
    pub pieces: Vec<(Range<u32>, u32)>,
    /// For each location the node of the last graph that it was emitted for, and its source.
    pub nodes: Vec<Option<(NodeId, Option<PositionId>)>>,
    /// What the sources refer to.
    pub positions: PrimaryMap<PositionId, Position>,
}

impl Journal {
    /// A journal that keeps what `options` ask for.
    pub(crate) fn new(module: &Module, options: &Options, function: u32, body: Body) -> Self {
        Self {
            dumped: options.dumped_steps(module, function).to_vec(),
            is_detailed: options.detailed_functions.contains(&function),
            clock: options.explains.then(Instant::now),
            ..Self::of_remarks(function, body)
        }
    }

    /// A journal that keeps no steps.
    pub(crate) fn of_remarks(function: u32, body: Body) -> Self {
        Self {
            function,
            body,
            steps: Vec::new(),
            remarks: Vec::new(),
            out_of_budget: Vec::new(),
            unspeculative: None,
            guards: Vec::new(),
            work: 0.0,
            code: CodeMap::default(),
            dumped: Vec::new(),
            is_detailed: false,
            clock: None,
        }
    }

    /// Whether the journal is for an explanation.
    pub fn explains(&self) -> bool {
        self.clock.is_some()
    }

    /// Ends the step called `name`. Taking its snapshot counts toward no step's time.
    pub fn record(&mut self, name: &'static str, snapshot: impl FnOnce() -> Option<Snapshot>) {
        let is_kept = self.is_detailed || self.dumped.contains(&name);
        if is_kept || self.explains() {
            let time = self.clock.map_or(Duration::ZERO, |start| start.elapsed());
            self.steps.push(Step { name, time, snapshot: is_kept.then(snapshot).flatten() });
            self.clock = self.clock.map(|_| Instant::now());
        }
    }

    /// The text of the steps that were to be dumped.
    pub fn dump(&self, module: &Module) -> String {
        let dump = |Step { name, snapshot, .. }: &Step| {
            let text = snapshot.as_ref().filter(|_| self.dumped.contains(name))?.text();
            let Self { function, body, .. } = *self;
            let title = module.function_name(function).unwrap_or_default();
            let body = if body == Body::Main { String::new() } else { format!(" ({body:?})") };
            Some(format!("function {function} {title:?}{body} after {name}\n{text}\n"))
        };
        self.steps.iter().filter_map(dump).collect()
    }
}

impl Snapshot {
    /// A copy of `graph`, to be listed by `schedule`.
    pub fn of(graph: &Graph, schedule: Schedule) -> Self {
        Self::Graph(Box::new(graph.clone()), schedule)
    }

    /// The graph and its schedule, if it is one.
    pub fn graph(&self) -> Option<(&Graph, &Schedule)> {
        match self {
            Self::Graph(graph, schedule) => Some((graph, schedule)),
            Self::Clif(_) => None,
        }
    }

    /// The text form.
    pub fn text(&self) -> String {
        match self {
            Self::Graph(graph, schedule) => schedule.to_text(graph),
            Self::Clif(text) => text.clone(),
        }
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text())
    }
}

impl CodeMap {
    /// The instruction that a location came from.
    pub fn place(&self, location: u32) -> Option<Place> {
        let (_, source) = (*self.nodes.get(location as usize)?)?;
        Some(Place::new(&self.positions, source?))
    }

    /// The location of the byte at `offset` from the body's start.
    pub fn location_at(&self, offset: u32) -> Option<u32> {
        let index = self.pieces.partition_point(|(range, _)| range.end <= offset);
        self.pieces.get(index).filter(|(range, _)| range.contains(&offset)).map(|piece| piece.1)
    }
}
