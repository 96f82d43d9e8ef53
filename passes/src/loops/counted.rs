//! Exit tests that compare a counter with a limit.

use sealift_ir::{BlockId, Cfg, Graph, NodeId, Op, Relation};

use super::simple::SimpleLoop;

/// Keeps the distance that many iterations cover far from overflowing.
const MAX_STEP: i64 = 1 << 16;

/// A test, run in every iteration, that stays in the loop while `counter relation limit`.
pub(super) struct CountedExit {
    /// The `If`, and its successor inside the loop.
    pub test: NodeId,
    pub stay: NodeId,
    /// A phi of the header plus a constant.
    counter: NodeId,
    step: i64,
    relation: Relation,
    limit: NodeId,
}

impl CountedExit {
    /// The loop's last such test.
    pub fn find(graph: &mut Graph, cfg: &Cfg, body: &SimpleLoop) -> Option<Self> {
        let always_runs = |&&block: &&BlockId| {
            cfg.latches(body.header).iter().all(|&to| cfg.dominates(block, to))
        };
        let mut blocks = cfg.loops().blocks(body.id).iter().rev().filter(always_runs);
        blocks.find_map(|&block| Self::at(graph, cfg, body, block))
    }

    fn at(graph: &mut Graph, cfg: &Cfg, body: &SimpleLoop, block: BlockId) -> Option<Self> {
        let test = cfg.last(block);
        let (Op::If, &[if_true, if_false]) = (graph.op(test), cfg.successors(block)) else {
            return None;
        };
        let stays_if_true = cfg.loops().contains(body.id, if_true);
        if stays_if_true == cfg.loops().contains(body.id, if_false) {
            return None;
        }
        let [condition] = graph.operands(test);
        let (relation, counter, limit) = match (graph.op(condition), graph.inputs(condition)) {
            (Op::Compare(relation), &[limit, counter]) if body.is_invariant(limit) => {
                (relation.mirrored(), counter, limit)
            }
            (Op::Compare(relation), &[counter, limit]) => (relation, counter, limit),
            _ => (Relation::Ne, condition, graph.constant(graph.ty(condition), 0)),
        };
        let relation = if stays_if_true { relation } else { relation.negated() };
        let step = body.step(graph, graph.split_constant(counter).0?)?;
        let approaches = match relation {
            Relation::Ne => step != 0,
            Relation::Lt | Relation::Le | Relation::LtU | Relation::LeU => step > 0,
            Relation::Gt | Relation::Ge | Relation::GtU | Relation::GeU => step < 0,
            Relation::Eq => false,
        };
        let stay = cfg.first(if stays_if_true { if_true } else { if_false });
        (approaches && (-MAX_STEP..=MAX_STEP).contains(&step) && body.is_invariant(limit))
            .then_some(Self { test, stay, counter, step, relation, limit })
    }

    /// A condition under which the test stays in the loop now and in the next `count - 1`
    /// iterations.
    pub fn stays_for(&self, graph: &mut Graph, count: u32) -> NodeId {
        let (low, high) =
            if self.step > 0 { (self.counter, self.limit) } else { (self.limit, self.counter) };
        let distance = graph.binary(Op::Sub, high, low);
        let covered = self.step.abs() * i64::from(count - 1);
        let is_far = graph.compare_const(Relation::GtU, distance, covered);
        if self.relation == Relation::Ne {
            return is_far;
        }
        // The distance means nothing once the counter is past the limit.
        let stays_now = graph.compare(self.relation, self.counter, self.limit);
        graph.binary(Op::And, stays_now, is_far)
    }
}
