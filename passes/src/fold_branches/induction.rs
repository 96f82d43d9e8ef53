//! Proves bounds of loop counters by induction, so that checks of array indices can go.
//!
//! A counter that goes up by one cannot wrap while it is below something, so it stays at or above
//! its first value. If a loop tests only the next value, the counter is below the limit as well,
//! provided that its first value is.

use sealift_ir::{BlockId, Cfg, NodeId, Op, Relation, Stamp, Type};

use super::{Fact, Facts};

/// How many of the branches that lead to the back edge are looked at.
const MAX_BRANCHES: usize = 32;

impl Facts<'_> {
    /// Learns about the counters of the loop that `header` may begin.
    pub(super) fn enter_loop(&mut self, cfg: &Cfg, header: BlockId) {
        let (graph, begin) = (self.graph, cfg.first(header));
        let (Op::LoopBegin, &[latch]) = (graph.op(begin), cfg.latches(header)) else { return };
        let comparisons = self.comparisons_before(cfg, header, latch);
        // What is learnt here is about values that change, so it must not serve as a premise.
        let (mut relations, mut stamps) = (Vec::new(), Vec::new());
        for &counter in graph.pinned(begin).iter().filter(|&&phi| graph.ty(phi) == Type::I32) {
            let &[first, next] = graph.phi_values(counter) else { continue };
            if graph.split_constant(next) != (Some(counter), 1) {
                continue;
            }
            let mut cannot_wrap = false;
            for &(relation, value, limit) in &comparisons {
                let always = value == next && self.holds_before_loop(relation, first, limit);
                relations.extend(always.then_some((relation, counter, limit)));
                cannot_wrap |= relation == Relation::Lt && (always || value == counter);
            }
            let rising = Stamp::range(self.stamp(first).min(), i32::MAX.into());
            stamps.extend(cannot_wrap.then_some((counter, rising)));
        }
        for (counter, stamp) in stamps {
            self.set((counter, counter), Fact::Stamp(stamp));
        }
        for (relation, counter, limit) in relations {
            self.learn_comparison(relation, counter, limit);
        }
    }

    /// Relations of the form "less than" that hold whenever the loop goes round.
    fn comparisons_before(
        &self,
        cfg: &Cfg,
        header: BlockId,
        latch: BlockId,
    ) -> Vec<(Relation, NodeId, NodeId)> {
        let path = std::iter::successors(Some(latch), |&block| cfg.dominator(block));
        let branches = path.take_while(|&block| block != header).take(MAX_BRANCHES);
        let as_less = |(condition, holds): (NodeId, bool)| {
            let (relation, left, right) = self.as_comparison(condition);
            match if holds { relation } else { relation.negated() } {
                less @ (Relation::Lt | Relation::LtU) => Some((less, left, right)),
                more @ (Relation::Gt | Relation::GtU) => Some((more.mirrored(), right, left)),
                _ => None,
            }
        };
        branches.filter_map(|block| self.entry_condition(cfg, block)).filter_map(as_less).collect()
    }

    /// The limit must have one value throughout, as anything has that a fact here is about.
    fn holds_before_loop(&self, relation: Relation, first: NodeId, limit: NodeId) -> bool {
        let is_invariant = self.graph.as_const(limit).is_some()
            || self.known.contains_key(&(first.min(limit), first.max(limit)));
        is_invariant && self.decide(relation, first, limit) == Some(true)
    }
}
