//! How often each block runs, derived from the probabilities of the splits.
//!
//! As in Wu and Larus's method, each loop is first solved on its own for the number of times that
//! its header runs per entry, inner loops first.

use super::{BlockId, BlockMap, Cfg, LoopId};
use crate::Graph;

/// The most iterations per entry that a loop is credited with; an endless one gets this many.
const MAX_ITERATIONS: f64 = 1e9;

/// Solving a loop visits all that it holds, so those around nests this tall just get a guess.
const MAX_SOLVED_HEIGHT: u32 = 12;
const GUESSED_ITERATIONS: f64 = 2.0;

/// Keeps sums and products of frequencies finite, however deeply loops nest.
const MAX_FREQUENCY: f64 = 1e60;

/// Executions of each block per call of the function.
pub struct Frequencies {
    per_call: BlockMap<f64>,
    iterations: BlockMap<f64>,
}

impl Frequencies {
    /// Derives the frequencies. Successors of unknown probability are taken to be equally likely.
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut taken = BlockMap::with_default(1.0);
        for &block in cfg.order() {
            let begins = graph.successors(cfg.last(block));
            for (&begin, &next) in begins.iter().zip(cfg.successors(block)) {
                let probability = graph.probability(begin);
                let share = 1.0 / begins.len() as f64;
                taken[next] = if probability.is_unknown() { share } else { probability.to_f64() };
            }
        }
        let mut this = Self { per_call: BlockMap::new(), iterations: BlockMap::with_default(1.0) };
        this.per_call.resize(cfg.block_count());
        let mut body = Vec::new();
        for id in cfg.loops().ids().rev() {
            let header = cfg.loops()[id].header;
            this.iterations[header] = if cfg.loops()[id].height > MAX_SOLVED_HEIGHT {
                GUESSED_ITERATIONS
            } else {
                body.clear();
                body.extend(cfg.loops().blocks(id));
                body.sort_unstable_by_key(|&block| cfg.rank(block));
                this.propagate(cfg, &taken, &body, Some(id));
                let repeats: f64 = cfg.latches(header).iter().map(|&latch| this[latch]).sum();
                1.0 / (1.0 - repeats).max(1.0 / MAX_ITERATIONS)
            };
        }
        this.propagate(cfg, &taken, cfg.order(), None);
        this
    }

    /// Follows one unit of flow from the first of `blocks` along the forward edges among them.
    fn propagate(
        &mut self,
        cfg: &Cfg,
        taken: &BlockMap<f64>,
        blocks: &[BlockId],
        within: Option<LoopId>,
    ) {
        self.per_call[blocks[0]] = 1.0;
        for &block in &blocks[1..] {
            let counts = |&&from: &&BlockId| {
                !cfg.is_retreating(from, block)
                    && within.is_none_or(|id| cfg.loops().contains(id, from))
            };
            let inflow: f64 =
                cfg.predecessors(block).iter().filter(counts).map(|&from| self[from]).sum();
            let frequency = inflow * taken[block] * self.iterations[block];
            self.per_call[block] = frequency.min(MAX_FREQUENCY);
        }
    }

    /// How often a loop's header runs each time the loop is entered.
    pub fn iterations(&self, header: BlockId) -> f64 {
        self.iterations[header]
    }
}

impl std::ops::Index<BlockId> for Frequencies {
    type Output = f64;

    fn index(&self, block: BlockId) -> &f64 {
        &self.per_call[block]
    }
}
