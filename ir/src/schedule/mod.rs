//! Gives every floating value that is used a place in the skeleton.
//!
//! Values are placed after their users, so each one sees the blocks that need it, and a policy
//! picks one or several blocks that cover those. Within a block, values keep the producer's order.

mod demand;
mod sequence;

use std::sync::Arc;

pub use demand::{Blocks, Demand};

use crate::{BlockId, Cfg, Graph, Groups, NodeId, NodeMap, Role};

/// The nodes of each block, in the order in which they run. Pinned values and frame states are
/// left out: they belong to their fixed nodes.
///
/// A value may be in several blocks; a user takes it from the nearest that dominates it. A leaf may
/// be in none, and then its users make it for themselves.
#[derive(Clone)]
pub struct Schedule {
    /// The blocks.
    pub cfg: Arc<Cfg>,
    nodes: Groups<NodeId>,
}

impl Schedule {
    /// The schedule that is closest to the program as it was written.
    pub fn as_written(graph: &Graph) -> Self {
        Self::new(graph, |demand| match graph.class(demand.node).is_leaf() {
            true => Blocks::new(),
            false => demand.nearest_origins(),
        })
    }

    /// The schedule in which `policy` chooses the blocks for each value.
    pub fn new(graph: &Graph, mut policy: impl FnMut(&Demand<'_>) -> Blocks) -> Self {
        debug_assert!(graph.is_settled(), "replaced nodes have no place");
        let cfg = graph.cfg();
        let mut survey = Survey::new(graph, &cfg);
        let mut placements = Vec::with_capacity(survey.values.len());
        let (mut users, mut origins, mut points) = (Vec::new(), Vec::new(), Vec::new());
        // Copies of values could multiply along chains; this keeps the code linear in size.
        let mut spare_copies = graph.node_count();
        while let Some(node) = survey.values.pop() {
            users.clear();
            users.extend(survey.users(node));
            users.sort_unstable_by_key(|&block| cfg.preorder(block));
            users.dedup();
            let ready = survey.points[node];
            let earliest = survey.block_at[ready as usize];
            points.clear();
            points.extend(graph.origins(node).iter().filter_map(|&origin| survey.point(origin)));
            points.retain(|&point| cfg.dominates(earliest, survey.block_at[point as usize]));
            points.sort_unstable();
            points.dedup_by_key(|point| survey.block_at[*point as usize]);
            origins.clear();
            origins.extend(points.iter().map(|&point| survey.block_at[point as usize]));
            let demand =
                Demand { graph, cfg: &cfg, node, earliest, origins: &origins, users: &users };
            let mut blocks = policy(&demand);
            match spare_copies.checked_sub(blocks.len().saturating_sub(1)) {
                Some(spare) => spare_copies = spare,
                None => blocks = Blocks::from_elem(demand.latest(), 1),
            }
            for block in blocks {
                let origin =
                    origins.binary_search_by_key(&cfg.preorder(block), |&it| cfg.preorder(it));
                let at_end = survey.points[cfg.last(block)] - 1;
                placements.push((
                    origin.map_or(at_end, |index| points[index].max(ready)).min(at_end),
                    node,
                ));
                for &input in graph.inputs(node) {
                    survey.add_user(input, block);
                }
            }
        }
        let nodes = sequence::sequence(graph, &cfg, &survey, placements);
        Self { cfg, nodes }
    }

    /// The block's nodes, from the one that begins it to the one that ends it.
    pub fn nodes(&self, block: BlockId) -> &[NodeId] {
        self.nodes.get(block.as_u32())
    }

    /// All nodes, in the dominator order of their blocks.
    pub fn all(&self) -> impl Iterator<Item = NodeId> {
        self.cfg.dominator_order().iter().flat_map(|&block| self.nodes(block)).copied()
    }

    /// The estimated number of machine instructions in a block.
    pub fn size(&self, graph: &Graph, block: BlockId) -> u32 {
        self.nodes(block).iter().map(|&node| u32::from(graph.class(node).size)).sum()
    }
}

/// Every value that a scheduled node of `block` needs: its inputs, its frame states' values and,
/// for a jump, what it gives to phis.
pub fn values_needed(
    graph: &Graph,
    cfg: &Cfg,
    block: BlockId,
    node: NodeId,
    mut visit: impl FnMut(NodeId),
) {
    match graph.role(node) {
        Role::Begins => {}
        Role::Jumps => cfg.phi_moves(graph, block).for_each(|(_, value)| visit(value)),
        _ => {
            graph.inputs(node).iter().copied().for_each(&mut visit);
            graph.state_values(node).for_each(visit);
        }
    }
}

const UNKNOWN: u32 = u32::MAX;

/// Numbers the fixed nodes as *points*, in dominator order, and finds the values they use.
struct Survey<'a> {
    graph: &'a Graph,
    /// A fixed node's point; for a value, the last point that it depends on; for a deleted node,
    /// once asked, the point that took its place.
    points: NodeMap<u32>,
    block_at: Vec<BlockId>,
    /// The floating values that are used, each after its inputs.
    values: Vec<NodeId>,
    newest_use: NodeMap<u32>,
    /// A using block, and the index of the value's previous use.
    uses: Vec<(BlockId, u32)>,
}

impl<'a> Survey<'a> {
    fn new(graph: &'a Graph, cfg: &Cfg) -> Self {
        let mut table = NodeMap::with_default(UNKNOWN);
        table.resize(graph.node_count());
        let mut this = Self {
            graph,
            points: table.clone(),
            block_at: Vec::new(),
            values: Vec::new(),
            newest_use: table,
            uses: Vec::new(),
        };
        let mut pending = Vec::new();
        for &block in cfg.dominator_order() {
            for node in graph.chain(cfg.first(block)) {
                for &defined in graph.pinned(node).iter().chain([&node]) {
                    this.points[defined] = this.block_at.len() as u32;
                }
                this.block_at.push(block);
                values_needed(graph, cfg, block, node, |value| {
                    this.add_user(value, block);
                    this.discover(value, &mut pending);
                });
            }
        }
        this
    }

    fn discover(&mut self, root: NodeId, pending: &mut Vec<NodeId>) {
        pending.push(root);
        while let Some(&node) = pending.last() {
            if self.points[node] == UNKNOWN {
                assert_eq!(self.graph.role(node), Role::Floating, "{node} must dominate its use");
                let inputs = self.graph.inputs(node).iter();
                if let Some(&input) = inputs.clone().find(|&&input| self.points[input] == UNKNOWN) {
                    pending.push(input);
                    continue;
                }
                self.points[node] = inputs.map(|&input| self.points[input]).max().unwrap_or(0);
                self.values.push(node);
            }
            pending.pop();
        }
    }

    fn add_user(&mut self, value: NodeId, block: BlockId) {
        if self.graph.role(value) == Role::Floating {
            let older = std::mem::replace(&mut self.newest_use[value], self.uses.len() as u32);
            self.uses.push((block, older));
        }
    }

    fn users(&self, value: NodeId) -> impl Iterator<Item = BlockId> {
        let entry = |index: u32| self.uses.get(index as usize);
        std::iter::successors(entry(self.newest_use[value]), move |&&(_, older)| entry(older))
            .map(|&(block, _)| block)
    }

    /// The point of a fixed node or, if it was deleted, of the one that preceded it.
    fn point(&mut self, node: NodeId) -> Option<u32> {
        let graph = self.graph;
        let trail = std::iter::successors(Some(node), |&node| graph.previous(node));
        let found = trail.clone().find(|&node| self.points[node] != UNKNOWN)?;
        for deleted in trail.take_while(|&node| node != found) {
            self.points[deleted] = self.points[found];
        }
        Some(self.points[found])
    }
}
