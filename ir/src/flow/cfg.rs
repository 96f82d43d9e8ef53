//! The basic blocks of a graph.

use std::sync::OnceLock;

use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::{BlockId, Flow, Loops};
use crate::{Graph, NodeId, NodeMap, Role};

struct Bounds {
    first: NodeId,
    last: NodeId,
    end_index: u32,
}

/// A graph's [`Flow`], and the nodes that begin and end each block. It stays valid while nodes
/// are added to blocks or removed from them.
pub struct Cfg {
    flow: Flow,
    bounds: PrimaryMap<BlockId, Bounds>,
    bounded_block: NodeMap<PackedOption<BlockId>>,
    loops: OnceLock<Loops>,
}

impl Cfg {
    pub(crate) fn new(graph: &Graph) -> Self {
        let mut bounded_block = NodeMap::<PackedOption<BlockId>>::new();
        bounded_block.resize(graph.node_count());
        let mut bounds = PrimaryMap::<BlockId, Bounds>::new();
        let mut block_at = |first: NodeId, bounds: &mut PrimaryMap<BlockId, Bounds>| {
            bounded_block[first].expand().unwrap_or_else(|| {
                let last = graph.chain(first).last().expect("a chain holds its first node");
                let block = bounds.push(Bounds { first, last, end_index: 0 });
                (bounded_block[first], bounded_block[last]) = (block.into(), block.into());
                block
            })
        };
        block_at(Graph::START, &mut bounds);
        let mut edges = Vec::new();
        let mut from = 0;
        while let Some(&Bounds { last, .. }) = bounds.get(BlockId(from)) {
            for &first in graph.successors(last).iter().chain(&graph.next(last)) {
                edges.push((from, block_at(first, &mut bounds)));
            }
            from += 1;
        }
        for block in bounds.keys() {
            for (index, &end) in (0..).zip(graph.inputs(bounds[block].first)) {
                if let Some(from) = bounded_block[end].expand() {
                    bounds[from].end_index = index;
                }
            }
        }
        let flow = Flow::new(bounds.len(), &edges);
        Self { flow, bounds, bounded_block, loops: OnceLock::new() }
    }

    /// The node that begins the block.
    #[inline]
    pub fn first(&self, block: BlockId) -> NodeId {
        self.bounds[block].first
    }

    /// The node that ends the block.
    #[inline]
    pub fn last(&self, block: BlockId) -> NodeId {
        self.bounds[block].last
    }

    /// The block that `node` begins or ends.
    #[inline]
    pub fn block_of(&self, node: NodeId) -> BlockId {
        self.bounded_block[node].unwrap()
    }

    /// For a block that jumps to a merge, the index of its end among the merge's.
    #[inline]
    pub fn end_index(&self, block: BlockId) -> usize {
        self.bounds[block].end_index as usize
    }

    /// The phis that the block's jump sets, each with the value that it gives it.
    pub fn phi_moves<'g>(
        &self,
        graph: &'g Graph,
        block: BlockId,
    ) -> impl Iterator<Item = (NodeId, NodeId)> + use<'g> {
        let (last, index) = (self.last(block), self.end_index(block));
        let merge = graph.next(last).filter(|_| graph.role(last) == Role::Jumps);
        let phis = merge.map_or(&[][..], |merge| graph.pinned(merge));
        phis.iter().map(move |&phi| (phi, graph.phi_values(phi)[index]))
    }

    /// The graph's loops.
    pub fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::new(&self.flow))
    }
}

impl std::ops::Deref for Cfg {
    type Target = Flow;

    fn deref(&self) -> &Flow {
        &self.flow
    }
}
