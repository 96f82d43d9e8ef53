//! What a scheduling policy knows about one value.

use crate::{BlockId, Cfg, Graph, NodeId};

/// The blocks chosen for a value.
pub type Blocks = smallvec::SmallVec<[BlockId; 4]>;

/// A floating value and where it is needed. A policy answers with blocks that `earliest`
/// dominates, and of which at least one dominates each user.
pub struct Demand<'a> {
    /// The graph being scheduled.
    pub graph: &'a Graph,
    /// Its blocks.
    pub cfg: &'a Cfg,
    /// The value.
    pub node: NodeId,
    /// The first block in which all its inputs can be had.
    pub earliest: BlockId,
    /// The blocks in which the producer computed it and it still can be, in dominator order.
    pub origins: &'a [BlockId],
    /// The blocks that use it, in dominator order.
    pub users: &'a [BlockId],
}

impl Demand<'_> {
    /// The deepest block that dominates all users.
    pub fn latest(&self) -> BlockId {
        // In dominator order, what dominates the first and the last dominates those between.
        self.cfg.common_dominator(self.users[0], self.users[self.users.len() - 1])
    }

    /// Those of `blocks`, which are in dominator order, that no other one dominates.
    pub fn outermost(&self, blocks: &[BlockId]) -> Blocks {
        let mut outermost = Blocks::new();
        for &block in blocks {
            if outermost.last().is_none_or(|&last| !self.cfg.dominates(last, block)) {
                outermost.push(block);
            }
        }
        outermost
    }

    /// For each user the nearest origin above it, or else the user itself; in dominator order.
    pub fn nearest_origins(&self) -> Blocks {
        let cfg = self.cfg;
        let (mut chosen, mut open) = (Blocks::new(), Blocks::new());
        let mut origins = self.origins.iter().copied().peekable();
        for &user in self.users {
            while let Some(origin) = origins.next_if(|&it| cfg.preorder(it) <= cfg.preorder(user)) {
                open.push(origin);
            }
            while open.last().is_some_and(|&origin| !cfg.dominates(origin, user)) {
                open.pop();
            }
            if open.is_empty() {
                open.push(user);
            }
            chosen.extend(open.last().copied());
        }
        chosen.sort_unstable_by_key(|&block| cfg.preorder(block));
        chosen.dedup();
        chosen
    }
}
