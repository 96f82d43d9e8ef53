//! Innermost loops with one entry, and what is invariant in them.

use rustc_hash::{FxHashMap, FxHashSet};
use sealift_ir::{BlockId, Budget, Cfg, Graph, LoopId, NodeId, Op, Role, values_needed};

use crate::Reason;

/// An innermost loop with one entry.
pub(super) struct SimpleLoop {
    pub id: LoopId,
    pub header: BlockId,
    /// The `LoopBegin`.
    pub begin: NodeId,
    /// The fixed nodes, by the rank of their blocks.
    pub fixed: Vec<NodeId>,
    /// The floating values that the loop needs and that change in it, each after its inputs.
    pub varying: Vec<NodeId>,
    defined: FxHashSet<NodeId>,
}

/// How much of the code before a loop is searched for values that change in it.
const MAX_VALUES: usize = 2000;
/// What the search pays for a node, which it looks up in hash tables.
const LOOKUP_STEPS: usize = 2;

impl SimpleLoop {
    /// Each loop's header, and the loop if it is simple, has at most `max_fixed` fixed nodes and
    /// calls nothing.
    pub fn all(
        graph: &Graph,
        cfg: &Cfg,
        max_fixed: usize,
        budget: &Budget,
    ) -> Vec<(BlockId, Result<Self, Reason>)> {
        let loops = cfg.loops();
        loops
            .ids()
            .map(|id| (loops[id].header, Self::new(graph, cfg, id, max_fixed, budget)))
            .collect()
    }

    fn new(
        graph: &Graph,
        cfg: &Cfg,
        id: LoopId,
        max_fixed: usize,
        budget: &Budget,
    ) -> Result<Self, Reason> {
        let (header, blocks) = (cfg.loops()[id].header, cfg.loops().blocks(id));
        let begin = cfg.first(header);
        if cfg.loops()[id].height > 0 {
            return Err(Reason::OuterLoop);
        } else if graph.op(begin) != Op::LoopBegin {
            return Err(Reason::SeveralEntries);
        }
        let nodes = blocks.iter().flat_map(|&block| graph.chain(cfg.first(block)));
        let fixed: Vec<_> = nodes.take(max_fixed + 1).collect();
        if fixed.len() > max_fixed {
            return Err(Reason::LargeBody);
        } else if fixed.iter().any(|&node| graph.class(node).is_call()) {
            return Err(Reason::Calls);
        }
        let pinned = fixed.iter().flat_map(|&node| graph.pinned(node));
        let defined = fixed.iter().chain(pinned).copied().collect();
        let mut this = Self { id, header, begin, fixed, varying: Vec::new(), defined };
        let mut pending = Vec::new();
        for &block in blocks {
            for node in graph.chain(cfg.first(block)) {
                values_needed(graph, cfg, block, node, |value| pending.push(value));
            }
        }
        this.find_varying(graph, pending, budget)?;
        Ok(this)
    }

    fn find_varying(
        &mut self,
        graph: &Graph,
        mut pending: Vec<NodeId>,
        budget: &Budget,
    ) -> Result<(), Reason> {
        let mut is_expanded = FxHashMap::default();
        while let Some(node) = pending.pop() {
            if !budget.pay(LOOKUP_STEPS) {
                return Err(Reason::OutOfBudget);
            } else if graph.role(node) != Role::Floating {
                continue;
            }
            match is_expanded.get(&node) {
                None => {
                    is_expanded.insert(node, false);
                    pending.push(node);
                    let unseen = |input: &&NodeId| !is_expanded.contains_key(*input);
                    pending.extend(graph.inputs(node).iter().filter(unseen));
                }
                Some(false) => {
                    is_expanded.insert(node, true);
                    if graph.inputs(node).iter().any(|input| self.defined.contains(input)) {
                        self.defined.insert(node);
                        self.varying.push(node);
                    }
                }
                Some(true) => {}
            }
            if is_expanded.len() > MAX_VALUES {
                return Err(Reason::LargeBody);
            }
        }
        Ok(())
    }

    /// Whether a value that the loop uses is the same in all iterations.
    pub fn is_invariant(&self, value: NodeId) -> bool {
        !self.defined.contains(&value)
    }

    /// The estimated number of machine instructions in the loop.
    pub fn size(&self, graph: &Graph) -> u32 {
        self.fixed.iter().chain(&self.varying).map(|&node| u32::from(graph.class(node).size)).sum()
    }

    /// The value that a phi of the header has in the next iteration, if all back edges agree.
    pub fn next_value(&self, graph: &Graph, phi: NodeId) -> Option<NodeId> {
        let (&next, others) =
            graph.is_phi_of(phi, self.begin).then(|| graph.phi_values(phi))?[1..].split_first()?;
        others.iter().all(|&other| other == next).then_some(next)
    }
}
