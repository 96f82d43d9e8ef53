//! Remembers, on request, the Wasm instruction for which each node was made.
//!
//! A node's [position](Graph::position) is where it may trap, and the generated code depends on it.
//! Its *source* only explains it: any node may have one, and no pass reads it.

use cranelift_entity::{EntityRef, PrimaryMap};

use super::{Graph, NodeId, Position, PositionId};

/// A Wasm instruction as it occurs in a compiled function, perhaps through inlining.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// A function and an offset in the module for each inlined call, outermost first, and then
    /// for the instruction itself.
    pub frames: Vec<(u32, u32)>,
}

impl Place {
    /// The place that entry `id` of a table of positions stands for.
    pub fn new(positions: &PrimaryMap<PositionId, Position>, id: PositionId) -> Self {
        let chain = std::iter::successors(Some(positions[id]), |it| Some(positions[it.caller?]));
        let mut frames: Vec<_> = chain.map(|it| (it.function, it.offset)).collect();
        frames.reverse();
        Self { frames }
    }
}

impl Graph {
    /// Makes the graph, and its copies, keep their nodes' sources.
    pub fn track_sources(&mut self) {
        self.sources.get_or_insert_default();
    }

    /// Whether the graph keeps its nodes' sources.
    #[inline]
    pub fn tracks_sources(&self) -> bool {
        self.sources.is_some()
    }

    /// The instruction for which the node was made.
    #[inline]
    pub fn source(&self, node: NodeId) -> Option<PositionId> {
        self.sources.as_ref()?.get(node.index()).and_then(|it| it.expand()).or(self.position(node))
    }

    /// The node's source with the calls that lead to it.
    pub fn place(&self, node: NodeId) -> Option<Place> {
        self.source(node).map(|id| Place::new(&self.positions, id))
    }

    /// Gives a source to all nodes that were made since this was last done.
    #[inline]
    pub fn credit(&mut self, source: impl FnOnce(&mut Self) -> Option<PositionId>) {
        if self.sources.as_ref().is_some_and(|sources| sources.len() < self.nodes.len()) {
            let (source, count) = (source(self), self.nodes.len());
            self.sources.get_or_insert_default().resize(count, source.into());
        }
    }

    /// Gives another source to a node that was credited.
    #[inline]
    pub fn recredit(&mut self, node: NodeId, source: impl FnOnce(&mut Self) -> Option<PositionId>) {
        if self.tracks_sources() {
            self.sources.get_or_insert_default()[node.index()] = source(self).into();
        }
    }

    /// [Credits](Self::credit) the new nodes to the source of `node`.
    #[inline]
    pub fn credit_like(&mut self, node: NodeId) {
        self.credit(|graph| graph.source(node));
    }
}
