//! Orders the blocks: likely successors fall through, loops stay together, and cold code goes last.
//!
//! The register allocator sees the same order, so the calls in cold code come after all the hot
//! uses of a value, where one split of its live range is enough to get past them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use sealift_ir::{BlockId, BlockMap, Cfg, Frequencies, Graph, Op};

/// A merge may follow the edge that brings this share of its flow, ahead of its other predecessors.
/// Those then take two jumps instead of none, and the main edge none instead of one.
const MAIN_EDGE_SHARE: f64 = 2.0 / 3.0;

/// Every block, each after its dominators.
pub(crate) fn order(graph: &Graph, cfg: &Cfg, frequencies: &Frequencies) -> Vec<BlockId> {
    let mut tracer = Tracer {
        cfg,
        frequencies,
        is_cold: cold_blocks(graph, cfg),
        is_placed: BlockMap::new(),
        waiting_for: BlockMap::new(),
        ready: BinaryHeap::new(),
    };
    for &block in cfg.order() {
        let counted =
            cfg.predecessors(block).iter().filter(|&&from| tracer.holds_back(from, block));
        tracer.waiting_for[block] = counted.count() as u32;
    }
    let next = |&block: &BlockId| {
        tracer.place(block);
        tracer.fall_through(block).or_else(|| tracer.best_ready())
    };
    std::iter::successors(Some(BlockId::ENTRY), next).collect()
}

/// The deferred blocks, those that leave abnormally, and all that only they lead to.
fn cold_blocks(graph: &Graph, cfg: &Cfg) -> BlockMap<bool> {
    let mut is_cold = BlockMap::new();
    for &block in &cfg.order()[1..] {
        let is_cold_edge = |&from: &BlockId| is_cold[from] || cfg.is_retreating(from, block);
        is_cold[block] = graph.is_deferred(cfg.first(block))
            || matches!(graph.op(cfg.last(block)), Op::Trap(_))
            || cfg.predecessors(block).iter().all(is_cold_edge);
    }
    is_cold
}

/// Grows a trace from block to likeliest successor, and starts a new one where it cannot go on.
struct Tracer<'a> {
    cfg: &'a Cfg,
    frequencies: &'a Frequencies,
    is_cold: BlockMap<bool>,
    is_placed: BlockMap<bool>,
    /// The number of forward edges to each block from blocks as warm that are not yet placed.
    waiting_for: BlockMap<u32>,
    /// Blocks that may start a trace: the warm ones in the latest loop first, then by rank.
    ready: BinaryHeap<(bool, u32, Reverse<u32>, BlockId)>,
}

impl Tracer<'_> {
    fn holds_back(&self, from: BlockId, to: BlockId) -> bool {
        !self.cfg.is_retreating(from, to) && (self.is_cold[to] || !self.is_cold[from])
    }

    fn key(&self, block: BlockId) -> (bool, u32, Reverse<u32>, BlockId) {
        let (cfg, is_warm) = (self.cfg, !self.is_cold[block]);
        let header = cfg.loops().innermost(block).map(|id| cfg.loops()[id].header);
        // A loop that has not begun waits its turn in the loop around it.
        let header = match cfg.loops().headed_by(block) {
            Some(id) => cfg.loops()[id].parent.map(|parent| cfg.loops()[parent].header),
            None => header,
        };
        let nesting = header.filter(|_| is_warm).map_or(0, |header| cfg.rank(header));
        (is_warm, nesting, Reverse(cfg.rank(block)), block)
    }

    fn place(&mut self, block: BlockId) {
        self.is_placed[block] = true;
        for &next in self.cfg.successors(block) {
            if self.holds_back(block, next) {
                self.waiting_for[next] -= 1;
                if self.waiting_for[next] == 0 {
                    self.ready.push(self.key(next));
                }
            }
        }
    }

    fn fall_through(&mut self, block: BlockId) -> Option<BlockId> {
        let best_other = self.best_ready().map(|other| self.key(other));
        let frequency = |block| self.frequencies[block];
        let suits = |&&next: &&BlockId| {
            let (is_warm, nesting, ..) = self.key(next);
            let entries = frequency(next) / self.frequencies.iterations(next);
            let is_main_edge = frequency(block) > MAIN_EDGE_SHARE * entries
                && !self.cfg.is_retreating(block, next);
            !self.is_placed[next]
                && (self.waiting_for[next] == 0 || is_main_edge && is_warm)
                && best_other
                    .is_none_or(|(warm, deepest, ..)| (is_warm, nesting) >= (warm, deepest))
        };
        let candidates = self.cfg.successors(block).iter().filter(suits);
        candidates.copied().max_by(|&a, &b| frequency(a).total_cmp(&frequency(b)))
    }

    fn best_ready(&mut self) -> Option<BlockId> {
        while let Some(&(.., block)) = self.ready.peek() {
            if !self.is_placed[block] {
                return Some(block);
            }
            self.ready.pop();
        }
        None
    }
}
