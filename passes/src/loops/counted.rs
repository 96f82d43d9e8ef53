//! Exit tests that compare a counter with a limit.

use sealift_ir::Sign::Unsigned;
use sealift_ir::{BlockId, Cfg, Graph, NodeId, Op, Relation, Type};

use super::evolution::Evolution;
use super::simple::SimpleLoop;

/// Keeps the distance that many iterations cover far from overflowing.
const MAX_STEP: i64 = 1 << 16;

/// A test, run in every iteration, that stays in the loop while `counter relation limit`.
pub(super) struct CountedExit {
    /// The `If`, and its successor inside the loop.
    pub test: NodeId,
    pub stay: NodeId,
    /// Grows by `step` in each iteration.
    pub counter: NodeId,
    pub step: i64,
    pub relation: Relation,
    /// A steady value.
    pub limit: NodeId,
    /// How often the test can be expected to pass at most, going by stamps.
    pub most_passes: i64,
}

impl CountedExit {
    /// The loop's last such test.
    pub fn find(graph: &mut Graph, cfg: &Cfg, body: &SimpleLoop) -> Option<Self> {
        let always_runs = |&&block: &&BlockId| {
            cfg.latches(body.header).iter().all(|&to| cfg.dominates(block, to))
        };
        let mut blocks = cfg.loops().blocks(body.id).iter().rev().filter(always_runs);
        let mut evolution = Evolution::new(body);
        blocks.find_map(|&block| Self::at(graph, cfg, &mut evolution, block))
    }

    /// The test that ends `block`, if it is one.
    pub fn at(
        graph: &mut Graph,
        cfg: &Cfg,
        evolution: &mut Evolution<'_>,
        block: BlockId,
    ) -> Option<Self> {
        let (body, test) = (evolution.body, cfg.last(block));
        let (Op::If, &[if_true, if_false]) = (graph.op(test), cfg.successors(block)) else {
            return None;
        };
        let stays_if_true = cfg.loops().contains(body.id, if_true);
        if stays_if_true == cfg.loops().contains(body.id, if_false) {
            return None;
        }
        let [condition] = graph.operands(test);
        let (relation, counter, limit) = match (graph.op(condition), graph.inputs(condition)) {
            (Op::Compare(relation), &[limit, counter])
                if evolution.steady(graph, limit).is_some() =>
            {
                (relation.mirrored(), counter, limit)
            }
            (Op::Compare(relation), &[counter, limit]) => (relation, counter, limit),
            _ => (Relation::Ne, condition, graph.constant(graph.ty(condition), 0)),
        };
        let relation = if stays_if_true { relation } else { relation.negated() };
        let limit = evolution.steady(graph, limit)?;
        let (first, last) = (evolution.affine(graph, counter)?, evolution.affine(graph, limit)?);
        let step = first.step.as_const().filter(|step| (-MAX_STEP..=MAX_STEP).contains(step))?;
        let approaches = match relation {
            Relation::Ne => step != 0,
            Relation::Lt | Relation::Le | Relation::LtU | Relation::LeU => step > 0,
            Relation::Gt | Relation::Ge | Relation::GtU | Relation::GeU => step < 0,
            Relation::Eq => false,
        };
        let stay = cfg.first(if stays_if_true { if_true } else { if_false });
        let (low, high) = if step > 0 { (first, last) } else { (last, first) };
        let distance = high.start.plus(-1, &low.start, graph.ty(counter));
        let most_passes = approaches.then(|| distance.greatest(graph) / step.abs())?;
        Some(Self { test, stay, counter, step, relation, limit, most_passes })
    }

    /// How far the counter is from the limit, which means nothing once it is past it.
    pub fn distance(&self, graph: &mut Graph, counter: NodeId, limit: NodeId) -> NodeId {
        let (low, high) = if self.step > 0 { (counter, limit) } else { (limit, counter) };
        graph.binary(Op::Sub, high, low)
    }

    /// Sets the test's probabilities so that it passes this often for each time that it fails.
    pub fn expect_passes(&self, graph: &mut Graph, passes: f64) {
        let stays_if_true = graph.successors(self.test)[0] == self.stay;
        graph.set_weights(self.test, &if stays_if_true { [passes, 1.0] } else { [1.0, passes] });
    }

    /// A condition under which the counter takes at least `count` steps to reach the limit.
    pub fn is_far(&self, graph: &mut Graph, count: u32) -> NodeId {
        let distance = self.distance(graph, self.counter, self.limit);
        graph.compare_const(Relation::GeU, distance, self.step.abs() * i64::from(count))
    }

    /// A condition under which the distance means something.
    pub fn is_before_limit(&self, graph: &mut Graph) -> NodeId {
        match self.relation {
            Relation::Ne => graph.constant(Type::I32, 1),
            relation => graph.compare(relation, self.counter, self.limit),
        }
    }

    /// An `i64` that is at least the number of whole steps to the limit, or else 2^32.
    pub fn iterations_bound(&self, graph: &mut Graph) -> NodeId {
        let distance = self.distance(graph, self.counter, self.limit);
        let steps = graph.binary_const(Op::Shr(Unsigned), distance, self.step.abs().ilog2().into());
        match graph.ty(steps) {
            Type::I32 => graph.value(Op::Extend(Unsigned), Type::I64, &[steps]),
            _ => graph.binary_const(Op::Min(Unsigned), steps, 1 << 32),
        }
    }
}
