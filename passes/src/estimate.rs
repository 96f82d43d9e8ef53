//! Gives probabilities to the splits that have no branch hint: from frequency hints where there
//! are any, and otherwise from how programs usually behave.
//!
//! ```text
//! If v0 -> b1 (unknown), b2 (unknown)      =>      If v0 -> b1 (0%), b2 (100%)
//! b1: Trap(Unreachable)
//! ```

use sealift_ir::hints::Frequency;
use sealift_ir::{BlockId, BlockMap, Budget, Cfg, Graph, NodeId, Op, Relation};

use crate::pipeline::Subject;

// Each weight is relative to a successor about which nothing is known.

/// Programs that trap do so once.
const DOOMED: f64 = 1e-6;
/// Giving up because a call did.
const BAILS_OUT: f64 = 0.01;
/// Leaving a loop, which is thus credited with a dozen iterations.
const LOOP_EXIT: f64 = 1.0 / 11.0;
/// Two values being equal, or one being negative: these mark special cases and errors.
const SPECIAL_VALUE: f64 = 0.6;
/// Paths without calls are the fast paths of their functions.
const CALLS: f64 = 0.6;

pub(crate) fn run(graph: &mut Graph, _: Subject<'_>, budget: &Budget) {
    let cfg = graph.cfg();
    let fates = fates(graph, &cfg);
    let hinted = hinted_frequencies(graph, &cfg, budget);
    let mut weights = Vec::new();
    for &block in cfg.order() {
        let split = cfg.last(block);
        if !graph.successors(split).iter().any(|&begin| graph.probability(begin).is_unknown()) {
            continue;
        }
        let estimator = Estimator { graph, cfg: &cfg, fates: &fates, hinted: &hinted, block };
        weights.clear();
        weights.extend((0..cfg.successors(block).len()).map(|index| estimator.weight(index)));
        estimator.apply_hints(&mut weights);
        graph.set_weights(split, &weights);
    }
}

/// How a block ends, where that tells how likely it is.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    /// It traps, unless it bails out first.
    Doomed,
    /// It does nothing but return a constant other than zero, as a function does that gives up.
    BailsOut,
    #[default]
    Unknown,
}

fn fates(graph: &Graph, cfg: &Cfg) -> BlockMap<Fate> {
    let mut fates = BlockMap::new();
    for &block in cfg.order().iter().rev() {
        let last = cfg.last(block);
        let is_empty = graph.previous(last) == Some(cfg.first(block));
        let ahead = cfg.successors(block).iter().map(|&next| fates[next]);
        fates[block] = match (graph.op(last), graph.inputs(last)) {
            (Op::Trap(_), _) => Fate::Doomed,
            (Op::Return, &[status])
                if is_empty && graph.as_const(status).is_some_and(|it| it != 0) =>
            {
                Fate::BailsOut
            }
            _ if ahead.clone().any(|fate| fate == Fate::Unknown) => Fate::Unknown,
            _ => match ahead.clone().min() {
                Some(Fate::Doomed)
                    if ahead.max() == Some(Fate::Doomed) || tests_result(graph, last) =>
                {
                    Fate::Doomed
                }
                Some(Fate::BailsOut) if is_empty && cfg.successors(block).len() == 1 => {
                    Fate::BailsOut
                }
                _ => Fate::Unknown,
            },
        };
    }
    fates
}

/// Whether a split passes on the status of a call.
fn tests_result(graph: &Graph, split: NodeId) -> bool {
    matches!(graph.inputs(split), &[input] if matches!(graph.op(input), Op::Result(_)))
}

fn hint(graph: &Graph, node: NodeId) -> Option<f64> {
    graph.hint(node).and_then(Frequency::per_call)
}

/// Each block's executions per call according to the nearest hint above it.
fn hinted_frequencies(graph: &Graph, cfg: &Cfg, budget: &Budget) -> BlockMap<f64> {
    let mut hinted = BlockMap::with_default(1.0);
    for &block in cfg.order() {
        let own = hint(graph, cfg.last(block)).or(hint(graph, cfg.first(block)));
        hinted[block] =
            own.or_else(|| Some(hinted[block_above(cfg, block, budget)?])).unwrap_or(1.0);
    }
    hinted
}

/// The nearest dominator outside the loops that were left on the way to `block`, if the budget
/// reaches that far.
fn block_above(cfg: &Cfg, block: BlockId, budget: &Budget) -> Option<BlockId> {
    let loops = cfg.loops();
    let before_loop = |&above: &BlockId| cfg.dominator(loops[loops.innermost(above)?].header);
    budget
        .ration(std::iter::successors(cfg.dominator(block), before_loop))
        .find(|&above| !loops.is_exit(above, block))
}

struct Estimator<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    fates: &'a BlockMap<Fate>,
    hinted: &'a BlockMap<f64>,
    /// The block that ends in the split.
    block: BlockId,
}

impl Estimator<'_> {
    fn weight(&self, index: usize) -> f64 {
        let (graph, cfg) = (self.graph, self.cfg);
        let next = cfg.successors(self.block)[index];
        match self.fates[next] {
            Fate::Doomed => return DOOMED,
            Fate::BailsOut if tests_result(graph, cfg.last(self.block)) => return BAILS_OUT,
            _ => {}
        }
        if cfg.loops().is_exit(self.block, next) {
            return self.hinted_exit_weight().unwrap_or(LOOP_EXIT);
        }
        if cfg.successors(self.block).iter().take(2).any(|&to| cfg.loops().is_exit(self.block, to))
        {
            return 1.0;
        }
        let is_call = |node| matches!(graph.op(node), Op::Call(_) | Op::CallIndirect(_));
        let calls = if graph.chain(cfg.first(next)).any(is_call) { CALLS } else { 1.0 };
        calls * if self.special_side() == Some(index) { SPECIAL_VALUE } else { 1.0 }
    }

    /// The weight of an exit that makes the loop run as often as its frequency hint says.
    fn hinted_exit_weight(&self) -> Option<f64> {
        let header = self.cfg.loops()[self.cfg.loops().innermost(self.block)?].header;
        let entries = self.hinted[self.cfg.dominator(header)?];
        let iterations = hint(self.graph, self.cfg.first(header))? / entries;
        Some(1.0 / (iterations - 1.0).max(DOOMED))
    }

    /// The successor of an `If` that is taken for a special value.
    fn special_side(&self) -> Option<usize> {
        let (graph, split) = (self.graph, self.cfg.last(self.block));
        let condition = graph.inputs(split)[0];
        let against_zero = || graph.as_const(graph.inputs(condition)[1]) == Some(0);
        match graph.op(condition) {
            _ if graph.op(split) != Op::If => None,
            Op::Compare(Relation::Eq) if !against_zero() => Some(0),
            Op::Compare(Relation::Ne) if !against_zero() => Some(1),
            Op::Compare(Relation::Lt | Relation::Le) if against_zero() => Some(0),
            Op::Compare(Relation::Gt | Relation::Ge) if against_zero() => Some(1),
            _ => None,
        }
    }

    /// Gives hinted successors their share of the split's frequency, and the others the rest.
    fn apply_hints(&self, weights: &mut [f64]) {
        let begins = self.graph.successors(self.cfg.last(self.block));
        let share = |&begin: &NodeId| Some(hint(self.graph, begin)? / self.hinted[self.block]);
        let hinted_share: f64 = begins.iter().filter_map(share).sum();
        if hinted_share == 0.0 {
            return;
        }
        let unhinted = begins.iter().zip(&*weights).filter(|(begin, _)| share(begin).is_none());
        let unhinted_weight: f64 = unhinted.map(|(_, weight)| weight).sum();
        // Hints are rounded to powers of two, so even a share of one may leave much over.
        let rest = (1.0 - hinted_share).max(0.25);
        for (begin, weight) in begins.iter().zip(weights) {
            *weight = share(begin).unwrap_or(rest * *weight / unhinted_weight);
        }
    }
}
