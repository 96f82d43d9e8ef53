//! What fixed nodes carry beside their operations: hints, marks and positions.

use cranelift_entity::PrimaryMap;

use super::{Graph, NodeId, Op, Position, PositionId};
use crate::hints::Frequency;

impl Graph {
    /// The frequency hint on a block, loop, branch or call.
    #[inline]
    pub fn hint(&self, node: NodeId) -> Option<Frequency> {
        self.nodes[node].hint
    }

    /// Sets or clears the node's frequency hint.
    pub fn set_hint(&mut self, node: NodeId, hint: Option<Frequency>) {
        self.nodes[node].hint = hint;
    }

    /// Whether the block that `first` begins is laid out of line.
    pub fn is_deferred(&self, first: NodeId) -> bool {
        self.nodes[first].is_deferred
    }

    /// Lays the block that `first` begins out of line.
    pub fn defer(&mut self, first: NodeId) {
        self.nodes[first].is_deferred = true;
    }

    /// Whether the node is a call that takes over its function's frame. Until it is lowered, it
    /// looks like any call, and all that follows it returns its results.
    pub fn is_tail_call(&self, node: NodeId) -> bool {
        self.nodes[node].is_tail_call
    }

    /// Whether the node is a call whose last value is a `Thrown`.
    pub fn catches(&self, node: NodeId) -> bool {
        self.pinned(node).last().is_some_and(|&value| self.op(value) == Op::Thrown)
    }

    /// Says whether a call is a [tail call](Self::is_tail_call).
    pub fn set_tail_call(&mut self, call: NodeId, is_tail_call: bool) {
        self.nodes[call].is_tail_call = is_tail_call;
    }

    /// Where in the Wasm code the node came from.
    #[inline]
    pub fn position(&self, node: NodeId) -> Option<PositionId> {
        self.nodes[node].position.expand()
    }

    /// Records where in the Wasm code the node came from.
    pub fn set_position(&mut self, node: NodeId, position: Option<PositionId>) {
        self.nodes[node].position = position.into();
    }

    /// The positions that nodes refer to. Callers come before their callees.
    pub fn positions(&self) -> &PrimaryMap<PositionId, Position> {
        &self.positions
    }

    /// Adds a position for nodes to refer to.
    pub fn add_position(&mut self, position: Position) -> PositionId {
        self.positions.push(position)
    }
}
