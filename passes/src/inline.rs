//! Replaces calls by the bodies of their callees, those that save most for their size first.
//!
//! ```text
//! v2 = Call(square) v1          =>     v2 = Mul v1, v1
//! ```
//!
//! A call is worth the cycles that it costs, times how often it runs. Calls inside an inlined body
//! join the queue, so one limit on growth covers the whole tree.

use std::collections::BinaryHeap;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use sealift_ir::hints::Frequency;
use sealift_ir::{Budget, FixedCopy, Frequencies, Graph, Kind, NodeId, Nodes, Op, Template, When};

use crate::catching::return_exceptions;
use crate::pipeline::{Mode, Subject};
use crate::{Reason, Remark, Verdict};

/// How much code one cycle saved per call of the function is worth.
const SIZE_PER_CYCLE: f64 = 2.0;
/// The cycles that a constant argument usually saves once it folds.
const CONSTANT_ARGUMENT_CYCLES: f64 = 3.0;
/// Beyond this size the call is a small part of the callee's time, however often it runs.
const MAX_SIZE: f64 = 120.0;
/// With counts, how much code it is worth to save one cycle for each branch of the whole program.
const PROFILED_SIZE: f64 = 30_000.0;
const MAX_PROFILED_SIZE: f64 = 400.0;
/// A call that saves less than a cycle in this many instructions of its callee earns nothing.
const MAX_WORK_PER_CYCLE: f64 = 12.0;
/// The limit for calls that are hinted to be always optimized.
const MAX_FORCED_SIZE: f64 = 4000.0;
/// A function may grow by this much, and by its own size as well.
const GROWTH: f64 = 300.0;
/// The growth that even forced, free and profiled inlining stays within.
const MAX_GROWTH: f64 = 5000.0;
/// Bounds the inlining of recursion, and the length of backtraces and frame states.
pub(crate) const MAX_DEPTH: u32 = 8;
/// Bodies with more bytes than this for each unit of size allowed are not even lifted.
const BYTES_PER_SIZE: f64 = 10.0;

/// What a function amounts to, in machine instructions.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub size: f64,
    /// Those that one call runs, apart from those of its own callees.
    work: f64,
}

/// A function that is ready to be inlined.
pub(crate) struct Callee {
    template: Template,
    pub cost: Cost,
    /// Executions of each of its own calls, per call of it.
    calls: FxHashMap<NodeId, f64>,
    /// What the early passes decided in it.
    remarks: Vec<Remark>,
    /// The form for calls that catch.
    catching: OnceLock<Box<Callee>>,
}

impl Callee {
    pub fn new(graph: Graph, remarks: Vec<Remark>) -> Self {
        let template = Template::new(graph);
        let Template { graph, schedule } = &template;
        let frequencies = Frequencies::new(graph, &schedule.cfg);
        let mut cost = Cost { size: 0.0, work: 0.0 };
        for &block in schedule.cfg.order() {
            let size = f64::from(schedule.size(graph, block));
            cost.size += size;
            cost.work += size * frequencies[block];
        }
        // A copy would share its slots with the caller's.
        if graph.has(Kind::SlotSet) {
            cost.size = f64::INFINITY;
        }
        Self {
            cost,
            calls: call_frequencies(graph, &frequencies).into_iter().collect(),
            template,
            remarks,
            catching: OnceLock::new(),
        }
    }

    pub fn graph(&self) -> &Graph {
        &self.template.graph
    }
}

fn call_frequencies(graph: &Graph, frequencies: &Frequencies) -> Vec<(NodeId, f64)> {
    let cfg = graph.cfg();
    let mut calls = Vec::new();
    for &block in cfg.order() {
        for call in
            graph.chain(cfg.first(block)).filter(|&node| graph.op(node).kind() == Kind::Call)
        {
            let hinted = graph.hint(call).and_then(Frequency::per_call);
            // A hint is rounded down to a power of two; within that, the probabilities know better.
            let derived = frequencies[block];
            calls.push((call, hinted.map_or(derived, |least| derived.clamp(least, 2.0 * least))));
        }
    }
    calls
}

/// A call that is worth inlining. Candidates are ordered by their first field.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// The bits of a positive float, which are ordered as it is.
    saving_per_size: u64,
    call: NodeId,
    callee: u32,
    depth: u32,
    frequency: u64,
    /// Whether it may use the extra room of [`MAX_GROWTH`].
    is_favoured: bool,
}

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    if !graph.has(Kind::Call) {
        return;
    }
    let mut queue: BinaryHeap<_> = call_frequencies(graph, &Frequencies::new(graph, &graph.cfg()))
        .into_iter()
        .filter_map(|(call, frequency)| consider(graph, subject, call, frequency, 0))
        .collect();
    let room = GROWTH + graph.node_count() as f64 / 2.0;
    let mut growth = 0.0;
    while let Some(candidate) = queue.pop() {
        let Candidate { call, callee: index, is_favoured, .. } = candidate;
        let callee = callee_for(graph, subject, call, index);
        let (size, frequency) = (callee.cost.size, f64::from_bits(candidate.frequency));
        let fits = growth + size <= room + if is_favoured { MAX_GROWTH } else { 0.0 };
        // A callee of few instructions may still have any number of phis, states and cases.
        if !fits || !budget.pay_for_growth(callee.graph().size()) {
            let reason = if fits { Reason::OutOfBudget } else { Reason::NoRoom };
            let verdict = Verdict::NotInlined { callee: index, reason };
            subject.remark_hot(graph, call, frequency, verdict);
            continue;
        }
        let verdict = Verdict::Inlined { callee: index, size: size as u32 };
        subject.remark_hot(graph, call, frequency, verdict);
        subject.adopt(graph, call, frequency, &callee.remarks);
        growth += size;
        let inputs = Nodes::from_slice(graph.inputs(call));
        let arguments: Nodes = inputs.into_iter().map(|input| graph.current(input)).collect();
        for FixedCopy { original, copy, .. } in graph.splice(call, &callee.template, &arguments) {
            if let Some(per_call) = callee.calls.get(&original) {
                let frequency = frequency * per_call;
                queue.extend(consider(graph, subject, copy, frequency, candidate.depth + 1));
            }
        }
    }
    if growth > 0.0 {
        graph.remove_unreachable();
    }
}

/// A callee may speculate only where its caller could resume, or has nothing left to do.
fn callee_mode(graph: &Graph, subject: Subject<'_>, call: NodeId) -> Mode {
    let can_resume = graph.state(call, When::After).is_some() || graph.is_tail_call(call);
    if subject.mode == Mode::Speculative && !can_resume { Mode::Hinted } else { subject.mode }
}

fn callee_for<'a>(graph: &Graph, subject: Subject<'a>, call: NodeId, callee: u32) -> &'a Callee {
    let plain = subject.optimizer.callee(callee, callee_mode(graph, subject, call));
    if !graph.catches(call) {
        return plain;
    }
    plain.catching.get_or_init(|| {
        let results = subject.optimizer.module.function_type(callee).results();
        let mut graph = plain.graph().clone();
        return_exceptions(&mut graph, &Vec::from_iter(results.iter().map(|&ty| ty.into())));
        Box::new(Callee::new(graph, plain.remarks.clone()))
    })
}

fn consider(
    graph: &Graph,
    subject: Subject<'_>,
    call: NodeId,
    frequency: f64,
    depth: u32,
) -> Option<Candidate> {
    let Op::Call(callee) = graph.op(call) else { return None };
    let refuse = |&reason: &Reason| {
        subject.remark_hot(graph, call, frequency, Verdict::NotInlined { callee, reason });
    };
    weigh(graph, subject, call, callee, frequency, depth).inspect_err(refuse).ok()
}

fn weigh(
    graph: &Graph,
    subject: Subject<'_>,
    call: NodeId,
    callee: u32,
    frequency: f64,
    depth: u32,
) -> Result<Candidate, Reason> {
    let module = subject.optimizer.module;
    let bytes =
        module.functions[callee as usize].body.as_ref().ok_or(Reason::Imported)?.len() as f64;
    let (class, arguments) = (graph.class(call), graph.inputs(call));
    let constants = arguments.iter().filter(|&&argument| graph.as_const(argument).is_some());
    let cycles = f64::from(class.cycles) + constants.count() as f64 * CONSTANT_ARGUMENT_CYCLES;
    let call_size = f64::from(class.size) + arguments.len() as f64;
    if graph.hint(call) == Some(Frequency::NeverOptimize) {
        return Err(Reason::NeverOptimize);
    } else if depth >= MAX_DEPTH {
        return Err(Reason::TooDeep(depth));
    }
    let is_forced = graph.hint(call) == Some(Frequency::AlwaysOptimize);
    // Code without guards cannot recover from a wrong profile, so it takes no call to be cold.
    let least = if subject.is_profiled() && subject.mode == Mode::Hinted { 1.0 } else { 0.0 };
    let share = subject.optimizer.profile.share(subject.function, frequency);
    let share = share.filter(|_| subject.is_profiled()).unwrap_or(0.0);
    let earned = (share * cycles * PROFILED_SIZE).min(MAX_PROFILED_SIZE);
    let limit = |earned: f64| match graph.hint(call) {
        Some(Frequency::AlwaysOptimize) => MAX_FORCED_SIZE,
        _ => call_size + (frequency.max(least) * cycles * SIZE_PER_CYCLE).min(MAX_SIZE).max(earned),
    };
    // Pruning may leave little of a large body.
    let may_shrink = earned > 0.0 && subject.mode == Mode::Speculative;
    if bytes > limit(earned) * BYTES_PER_SIZE * if may_shrink { 4.0 } else { 1.0 } {
        return Err(Reason::FarTooLarge { bytes: bytes as u32, limit: limit(earned) as u32 });
    }
    let mode = callee_mode(graph, subject, call);
    let Cost { size, work } = subject.optimizer.callee_cost(callee, mode, limit(earned));
    let earned = if work <= cycles * MAX_WORK_PER_CYCLE { earned } else { 0.0 };
    if size > limit(earned) {
        return Err(Reason::TooLarge { size: size as u32, limit: limit(earned) as u32 });
    }
    Ok(Candidate {
        saving_per_size: (frequency * cycles / size.max(1.0)).to_bits(),
        call,
        callee,
        depth,
        frequency: frequency.to_bits(),
        is_favoured: is_forced || size <= call_size + earned,
    })
}
