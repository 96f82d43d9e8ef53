//! Runs most iterations of counted loops on 128-bit vectors.
//!
//! ```text
//!                                       if n is large, in bounds, and a and b are apart {
//!                                           while n - i > 16 { four times a[i..i+4] += b[i..i+4] }
//!                                           while n - i > 4 { a[i..i+4] += b[i..i+4] }
//!                                       }
//! do { a[i] += b[i] } while i != n  =>  do { a[i] += b[i] } while i != n
//! ```
//!
//! The scalar loop stays as it is and runs at least the last iteration, so every exit and every
//! trap is still its own. A loop goes through these steps, and only the last two change the graph:
//!
//! 1. [`trace`] follows the one path through the body and sorts its accesses into [`streams`].
//! 2. [`kernel`] finds what is done to one element, as [`terms`], undoing the producer's unrolling.
//! 3. [`hazards`] lists the overlaps that would make the order of accesses matter.
//! 4. [`lanes`] turns the terms into a [`recipe`] of vector operations, which has a cost.
//! 5. [`entry`] counts the iterations and checks bounds and hazards before the loop.
//! 6. [`emit`] adds the vector loops.

mod emit;
mod entry;
mod hazards;
mod idioms;
mod kernel;
mod lanes;
mod recipe;
mod reductions;
mod streams;
mod terms;
mod trace;

use sealift_ir::hints::Frequency;
use sealift_ir::{Budget, Cfg, Frequencies, Graph, Kind};

use self::hazards::Hazards;
use self::kernel::Kernel;
use self::recipe::Recipe;
use self::trace::Trace;
use super::evolution::Evolution;
use super::simple::SimpleLoop;
use crate::pipeline::Subject;
use crate::{Reason, Verdict};

/// Limits on the scalar loop, which also bound the depth of every recursion in this pass.
const MAX_FIXED: usize = 100;
const MAX_VALUES: usize = 300;
/// Iterations per call of the function below which a loop is cold.
const MIN_FREQUENCY: f64 = 1e-3;
/// Programs leave long copies to `memory.copy`. A loop that copies whole words, or is a side job
/// of its function, is most likely there for short or overlapping ranges.
const MIN_COPY_FREQUENCY: f64 = 2.0;
/// Processors run about three scalar instructions in the time of two vector ones.
const VECTOR_WEIGHT: f64 = 1.5;
/// The most instructions in a round of a vector loop, unless it is hinted to be always optimized.
const MAX_ROUND_SIZE: u32 = 200;
/// Once a round is this large, the loop's own instructions no longer show in its time.
const UNROLLED_SIZE: u32 = 40;
const MAX_UNROLLING: u32 = 4;
/// The instructions that it takes to enter and leave the vector loops, and those for each check.
const ENTRY_SIZE: u32 = 24;
const CHECK_SIZE: u32 = 6;
const MAX_CHECKS: usize = 24;

/// All that is needed to vectorize a loop.
struct Vectorization<'a> {
    body: &'a SimpleLoop,
    trace: Trace,
    kernel: Kernel,
    hazards: Hazards,
    recipe: Recipe,
    /// The scalar iterations in a round of the short vector loop: a power of two.
    round: u32,
    /// How many such rounds make one of the long vector loop: a power of two.
    unrolling: u32,
    /// The fewest iterations that repay the checks.
    min_iterations: u32,
    expected_iterations: f64,
}

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    // A loop with several entries has no `LoopBegin`, and needs only a remark.
    if !graph.has(Kind::LoopBegin) && !subject.is_explained() {
        return;
    }
    let cfg = graph.cfg();
    let loops = SimpleLoop::all(graph, &cfg, MAX_FIXED, budget);
    let mut plans = Vec::new();
    for (header, body) in &loops {
        let body = body.as_ref().map_err(|&reason| reason);
        plans.push((
            *header,
            body.and_then(|body| Vectorization::new(graph, subject, &cfg, body, budget)),
        ));
    }
    if !subject.is_explained() && plans.iter().all(|(_, plan)| plan.is_err()) {
        return;
    }
    let frequencies = Frequencies::new(graph, &cfg);
    let mut paid_size = graph.size();
    for (header, plan) in plans {
        let verdict = match plan.and_then(|plan| plan.if_hot(graph, subject, &frequencies)) {
            // What a loop adds is known only afterwards, so the next one pays for it.
            Ok(_) if !budget.pay_for_growth(graph.size() - paid_size) => {
                Verdict::NotVectorized(Reason::OutOfBudget)
            }
            Ok(plan) => {
                paid_size = graph.size();
                emit::vector_loops(graph, &plan);
                Verdict::Vectorized { elements: plan.recipe.elements }
            }
            Err(reason) => Verdict::NotVectorized(reason),
        };
        subject.remark_hot(graph, cfg.first(header), frequencies[header], verdict);
        graph.credit_like(cfg.first(header));
    }
}

impl<'a> Vectorization<'a> {
    fn new(
        graph: &mut Graph,
        subject: Subject<'_>,
        cfg: &Cfg,
        body: &'a SimpleLoop,
        budget: &Budget,
    ) -> Result<Self, Reason> {
        let hint = graph.hint(body.begin);
        if hint == Some(Frequency::NeverOptimize) {
            return Err(Reason::NeverOptimize);
        } else if !subject.optimizer.module.memories.iter().all(|memory| memory.is_plain()) {
            // The checks before a vector loop count on 32-bit addresses and on pages of 64 KiB.
            return Err(Reason::UnusualMemory);
        } else if body.varying.len() > MAX_VALUES {
            return Err(Reason::LargeBody);
        } else if !budget
            .pay(body.fixed.len() * (body.fixed.len() + graph.pinned(body.begin).len()))
        {
            // Each store is compared with each load, and with each phi that carries one.
            return Err(Reason::OutOfBudget);
        }
        let mut evolution = Evolution::new(body);
        let mut trace = Trace::new(graph, cfg, &mut evolution)?;
        let kernel = Kernel::new(graph, &mut evolution, &mut trace)?;
        let recipe = lanes::recipe(&kernel, &trace.streams).ok_or(Reason::NoVectorForm)?;
        let hazards =
            Hazards::new(&trace.streams, &kernel, recipe.elements).ok_or(Reason::Overlap)?;

        let copies = trace.streams.copies;
        let round = (recipe.elements >> copies.trailing_zeros()).max(1);
        let round_size = recipe.size() * round * copies / recipe.elements;
        let saving = f64::from(body.size(graph) * round) - VECTOR_WEIGHT * f64::from(round_size);
        let checks = trace.streams.all.len() + trace.steady_reads.len() + hazards.count();
        let is_small = round_size <= MAX_ROUND_SIZE && checks <= MAX_CHECKS;
        if saving < 1.0 {
            return Err(Reason::NoGain);
        } else if !is_small && hint != Some(Frequency::AlwaysOptimize) {
            return Err(Reason::TooManyChecks);
        }
        let entry_size = ENTRY_SIZE + CHECK_SIZE * checks as u32;
        let min_iterations = round * (f64::from(entry_size) / saving).ceil() as u32;
        let most_iterations = trace.exits.iter().map(|exit| exit.most_passes).min();
        let most_iterations = most_iterations.ok_or(Reason::NotCounted)?;
        if most_iterations < min_iterations.into() {
            return Err(Reason::FewIterations);
        }
        let unrolling = i64::from(UNROLLED_SIZE / round_size.max(1));
        let unrolling = unrolling.min(most_iterations / i64::from(2 * round));
        Ok(Self {
            body,
            trace,
            kernel,
            hazards,
            recipe,
            round,
            unrolling: 1 << unrolling.clamp(1, MAX_UNROLLING.into()).ilog2(),
            min_iterations,
            expected_iterations: 0.0,
        })
    }

    /// Keeps the plan if the loop runs enough. Without a hint its iterations are only a guess.
    fn if_hot(
        mut self,
        graph: &Graph,
        subject: Subject<'_>,
        frequencies: &Frequencies,
    ) -> Result<Self, Reason> {
        self.expected_iterations = frequencies.iterations(self.body.header);
        let frequency = frequencies[self.body.header];
        match graph.hint(self.body.begin) {
            Some(Frequency::AlwaysOptimize) => Ok(self),
            // A training run's loops may have been shorter than the real ones. Guessing wrong that
            // way loses a multiple of the speed, and the other way only a check.
            _ if subject.is_profiled() && !self.kernel.only_copies() => Ok(self),
            _ if frequency < MIN_FREQUENCY => Err(Reason::Cold),
            // Hints are rounded down to powers of two.
            Some(_) if 2.0 * self.expected_iterations <= self.min_iterations.into() => {
                Err(Reason::FewIterations)
            }
            None if self.kernel.only_copies() => {
                let copies_words = self.trace.streams.all.iter().any(|stream| stream.bytes >= 8);
                (frequency >= MIN_COPY_FREQUENCY && !copies_words)
                    .then_some(self)
                    .ok_or(Reason::OnlyCopies)
            }
            _ => Ok(self),
        }
    }
}
