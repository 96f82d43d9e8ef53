//! Moves rarely run blocks out of line, so that the usual path falls through and stays dense.
//!
//! ```text
//!   If v0 -> b1 (1%), b2 (99%)           If v0 -> b1 (1%), b2 (99%)
//! b1: Begin                       =>   b2: Begin
//! b2: Begin                            b1: Begin deferred
//! ```
//!
//! Only the first block of a rare region is marked; whatever it alone leads to goes with it.

use sealift_ir::hints::Frequency;
use sealift_ir::{BlockId, Budget, Cfg, Frequencies, Graph, NodeId, Probability};

use crate::pipeline::Subject;
use crate::{Reason, Verdict};

/// A deferred block costs two far jumps, and saves the other path one near jump and some cache.
/// It pays once the block runs less than this part of an even share.
const RARE: f64 = 1.0 / 8.0;

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    let cfg = graph.cfg();
    let frequencies = Frequencies::new(graph, &cfg);
    for &split in cfg.order().iter().filter(|&&block| cfg.successors(block).len() > 1) {
        for &block in cfg.successors(split) {
            let begin = cfg.first(block);
            let share = chances(&cfg, &frequencies, split, block, budget)
                / cfg.successors(split).len() as f64;
            let verdict = match graph.hint(begin) {
                Some(Frequency::NeverOptimize) => Verdict::BlockNotDeferred(Reason::NeverOptimize),
                Some(Frequency::AlwaysOptimize) => {
                    Verdict::BlockNotDeferred(Reason::AlwaysOptimize)
                }
                _ if frequencies[block] < RARE * share => {
                    graph.defer(begin);
                    Verdict::BlockDeferred
                }
                _ => Verdict::BlockNotDeferred(Reason::NotRare),
            };
            subject.remark(graph, begin, verdict);
        }
        if subject.is_explained() {
            subject.remark(graph, cfg.last(split), summary(graph, cfg.last(split)));
        }
    }
}

/// What became of the sides of a split.
fn summary(graph: &Graph, split: NodeId) -> Verdict {
    let sides = graph.successors(split).iter();
    let even = Probability::ratio(1, sides.len() as u64);
    let share = |&begin: &NodeId| graph.probability(begin).or(even).to_f64();
    let deferred = sides.clone().filter(|&&begin| graph.is_deferred(begin));
    match deferred.clone().count() {
        0 => Verdict::NotDeferred { rarest_share: sides.map(share).fold(1.0, f64::min) },
        sides => Verdict::Deferred { sides, share: deferred.map(share).sum() },
    }
}

/// How often `block` could run. Each entry to a loop gives its exits only one chance; without
/// the budget to look for those loops, they count as any other branch does.
fn chances(
    cfg: &Cfg,
    frequencies: &Frequencies,
    split: BlockId,
    block: BlockId,
    budget: &Budget,
) -> f64 {
    let loops = cfg.loops();
    let around = std::iter::successors(loops.innermost(split), |&id| loops[id].parent);
    let left = budget.ration(around).take_while(|&id| !loops.contains(id, block)).last();
    let entries =
        left.map(|id| frequencies[loops[id].header] / frequencies.iterations(loops[id].header));
    entries.map_or(frequencies[split], |entries| entries.min(frequencies[split]))
}
