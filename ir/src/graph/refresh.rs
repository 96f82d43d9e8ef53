//! Replaces nodes, and brings their users up to date.

use cranelift_entity::EntityList;

use super::{Graph, NodeId, Nodes, Op, Role, When};

impl Graph {
    /// Deletes `node` and makes its users take `value` instead once they are refreshed.
    pub fn replace(&mut self, node: NodeId, value: NodeId) {
        debug_assert!(self.resolve(value) != node);
        self.credit_like(node);
        self.remove(node);
        self.nodes[node].next = value.into();
        self.has_stale_inputs = true;
    }

    /// Turns `node` into a tombstone, which still remembers its predecessor.
    pub(super) fn delete(&mut self, node: NodeId) {
        let node = &mut self.nodes[node];
        (node.op, node.role) = (Op::Deleted, Role::Pinned);
        (node.inputs, node.attached) = (EntityList::new(), EntityList::new());
        (node.next, node.states) = (None.into(), Default::default());
    }

    /// The node that stands for `node` now.
    #[inline]
    pub fn resolve(&mut self, mut node: NodeId) -> NodeId {
        while let Some(next) = self.replacement(node) {
            // Halving the path keeps long chains of replacements cheap to follow.
            let further = self.replacement(next).unwrap_or(next);
            self.nodes[node].next = further.into();
            node = further;
        }
        node
    }

    #[inline]
    fn replacement(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node].next.expand().filter(|_| self.is_deleted(node))
    }

    /// Updates the inputs of a fixed node or phi, folding again whatever they depend on.
    ///
    /// Each floating node is looked at once between calls of [`Self::settle`], so refreshing sees
    /// all replacements only if nodes are visited after those that dominate them.
    pub fn refresh(&mut self, node: NodeId) {
        if !self.has_stale_inputs {
            return;
        }
        for index in 0..self.inputs(node).len() {
            let input = self.current(self.inputs(node)[index]);
            self.set_input(node, index, input);
        }
        for when in When::BOTH {
            if let Some(state) = self.state(node, when) {
                let state = self.current(state);
                self.set_state(node, when, Some(state));
            }
        }
    }

    /// Refreshes the whole graph, after which no live node refers to a deleted one.
    pub fn settle(&mut self) {
        if !self.has_stale_inputs {
            return;
        }
        self.sweep += 1;
        for node in self.nodes.keys() {
            if self.role(node).is_fixed() || matches!(self.op(node), Op::Phi) {
                self.refresh(node);
            }
        }
        self.sweep += 1;
        self.has_stale_inputs = false;
    }

    pub(crate) fn is_settled(&self) -> bool {
        !self.has_stale_inputs
    }

    /// What `value` is once all replacements among its inputs are taken into account.
    #[inline]
    pub fn current(&mut self, value: NodeId) -> NodeId {
        let value = self.resolve(value);
        if self.may_be_stale(value) { self.rebuild_from_inputs_up(value) } else { value }
    }

    #[inline]
    fn may_be_stale(&self, node: NodeId) -> bool {
        let node = &self.nodes[node];
        matches!(node.role, Role::Floating | Role::State) && node.refreshed_in != self.sweep
    }

    fn rebuild_from_inputs_up(&mut self, root: NodeId) -> NodeId {
        let mut pending = smallvec::SmallVec::<[NodeId; 16]>::from_elem(root, 1);
        while let Some(&node) = pending.last() {
            let waiting = pending.len();
            if self.may_be_stale(node) {
                let mut inputs = Nodes::from_slice(self.inputs(node));
                inputs.extend(self.state(node, When::Before));
                let mut changed = false;
                for input in &mut inputs {
                    let resolved = self.resolve(*input);
                    changed |= resolved != std::mem::replace(input, resolved);
                    if self.may_be_stale(resolved) {
                        pending.push(resolved);
                    }
                }
                if pending.len() > waiting {
                    continue;
                }
                let rebuilt = if changed { self.rebuild(node, inputs) } else { node };
                self.nodes[rebuilt].refreshed_in = self.sweep;
            }
            pending.pop();
        }
        self.resolve(root)
    }

    fn rebuild(&mut self, node: NodeId, mut inputs: Nodes) -> NodeId {
        let rebuilt = if self.role(node) == Role::State {
            let caller = self.state(node, When::Before).and_then(|_| inputs.pop());
            self.add_state(self.op(node), &inputs, caller)
        } else {
            // Making the value again at each origin hands them on to all that it folds into.
            let (cursor, mut value) = (self.cursor, node);
            for origin in Nodes::from_slice(self.origins(node)) {
                self.cursor = origin;
                value = self.value(self.op(node), self.ty(node), &inputs);
            }
            self.cursor = cursor;
            value
        };
        self.replace(node, rebuilt);
        rebuilt
    }
}
