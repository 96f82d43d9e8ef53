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
use sealift_ir::{Cfg, Frequencies, Graph, Kind};

use self::hazards::Hazards;
use self::kernel::Kernel;
use self::recipe::Recipe;
use self::trace::Trace;
use super::evolution::Evolution;
use super::simple::SimpleLoop;
use crate::pipeline::Subject;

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

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>) {
    // The checks before a vector loop count on 32-bit addresses and on pages of 64 KiB.
    let memories = &subject.optimizer.module.memories;
    if !graph.has(Kind::LoopBegin) || !memories.iter().all(|memory| memory.is_plain()) {
        return;
    }
    let cfg = graph.cfg();
    let loops = SimpleLoop::all(graph, &cfg, MAX_FIXED);
    let mut chosen: Vec<_> =
        loops.iter().filter_map(|body| Vectorization::new(graph, &cfg, body)).collect();
    if chosen.is_empty() {
        return;
    }
    let frequencies = Frequencies::new(graph, &cfg);
    // A training run's loops may have been shorter than the real ones. Guessing wrong that way loses
    // a multiple of the speed, and the other way only a check.
    chosen.retain_mut(|it| {
        it.fits_frequencies(graph, &frequencies)
            || subject.is_profiled() && !it.kernel.only_copies()
    });
    for vectorization in &chosen {
        emit::vector_loops(graph, vectorization);
    }
}

impl<'a> Vectorization<'a> {
    fn new(graph: &mut Graph, cfg: &Cfg, body: &'a SimpleLoop) -> Option<Self> {
        let hint = graph.hint(body.begin);
        if hint == Some(Frequency::NeverOptimize) || body.varying.len() > MAX_VALUES {
            return None;
        }
        let mut evolution = Evolution::new(body);
        let mut trace = Trace::new(graph, cfg, &mut evolution)?;
        let kernel = Kernel::new(graph, &mut evolution, &mut trace)?;
        let recipe = lanes::recipe(&kernel, &trace.streams)?;
        let hazards = Hazards::new(&trace.streams, &kernel, recipe.elements)?;

        let copies = trace.streams.copies;
        let round = (recipe.elements >> copies.trailing_zeros()).max(1);
        let round_size = recipe.size() * round * copies / recipe.elements;
        let saving = f64::from(body.size(graph) * round) - VECTOR_WEIGHT * f64::from(round_size);
        let checks = trace.streams.all.len() + trace.steady_reads.len() + hazards.count();
        let is_small = round_size <= MAX_ROUND_SIZE && checks <= MAX_CHECKS;
        if saving < 1.0 || !is_small && hint != Some(Frequency::AlwaysOptimize) {
            return None;
        }
        let entry_size = ENTRY_SIZE + CHECK_SIZE * checks as u32;
        let min_iterations = round * (f64::from(entry_size) / saving).ceil() as u32;
        let most_iterations = trace.exits.iter().map(|exit| exit.most_passes).min()?;
        let unrolling = i64::from(UNROLLED_SIZE / round_size.max(1));
        let unrolling = unrolling.min(most_iterations / i64::from(2 * round));
        (most_iterations >= min_iterations.into()).then(|| Self {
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

    /// Whether the loop runs enough. Without a hint its iterations are only a guess.
    fn fits_frequencies(&mut self, graph: &Graph, frequencies: &Frequencies) -> bool {
        self.expected_iterations = frequencies.iterations(self.body.header);
        let is_warm = frequencies[self.body.header] >= MIN_FREQUENCY;
        match graph.hint(self.body.begin) {
            Some(Frequency::AlwaysOptimize) => true,
            // Hints are rounded down to powers of two.
            Some(_) => is_warm && 2.0 * self.expected_iterations > self.min_iterations.into(),
            None if self.kernel.only_copies() => {
                frequencies[self.body.header] >= MIN_COPY_FREQUENCY
                    && self.trace.streams.all.iter().all(|stream| stream.bytes < 8)
            }
            None => is_warm,
        }
    }
}
