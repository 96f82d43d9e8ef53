//! The frame states of nodes, and the chains of their callers.

use cranelift_entity::packed_option::PackedOption;

use super::{Graph, NodeId, Op, Type, When};

impl Graph {
    /// Adds a frame state. States are not interned, and never change once made.
    pub fn add_state(&mut self, op: Op, values: &[NodeId], caller: Option<NodeId>) -> NodeId {
        let state = self.allocate(op, Type::Void, values);
        self.set_state(state, When::Before, caller);
        state
    }

    /// One of the node's frame states.
    #[inline]
    pub fn state(&self, node: NodeId, when: When) -> Option<NodeId> {
        self.nodes[node].states[when as usize].expand()
    }

    /// Sets or clears one of the node's frame states.
    pub fn set_state(&mut self, node: NodeId, when: When, state: Option<NodeId>) {
        self.nodes[node].states[when as usize] = state.into();
    }

    /// A frame state and those of its callers, innermost first.
    pub fn frames(&self, state: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(state), |&frame| self.state(frame, When::Before))
    }

    /// Every value that the node's frame states hold.
    pub fn state_values(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let states = self.nodes[node].states.into_iter().filter_map(PackedOption::expand);
        states.flat_map(|state| self.frames(state)).flat_map(|frame| self.inputs(frame)).copied()
    }
}
