//! Builds and edits the fixed skeleton.
//!
//! New fixed nodes go after the *cursor*, which then moves on to them.

use cranelift_entity::{EntityList, EntitySet};

use super::{Graph, Kind, NodeId, Nodes, Op, Role, Type};
use crate::Probability;

impl Graph {
    /// The fixed node after which new nodes go.
    pub fn cursor(&self) -> NodeId {
        self.cursor
    }

    /// Makes new nodes go after `node`.
    pub fn move_after(&mut self, node: NodeId) {
        self.cursor = node;
    }

    /// Makes new nodes go before `node`, which must not begin a block.
    pub fn move_before(&mut self, node: NodeId) {
        self.cursor = self.nodes[node].previous.unwrap();
    }

    /// The successor of a fixed node that has exactly one.
    #[inline]
    pub fn next(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node].next.expand()
    }

    /// The predecessor of a fixed node other than a merge, or the last one of a deleted node.
    #[inline]
    pub fn previous(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node].previous.expand()
    }

    /// The `Begin` nodes that follow a split.
    #[inline]
    pub fn successors(&self, split: NodeId) -> &[NodeId] {
        if self.role(split) != Role::Splits {
            return &[];
        }
        self.nodes[split].attached.as_slice(&self.lists)
    }

    /// The fixed nodes from `first` to the end of its block.
    pub fn chain(&self, first: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(first), |&node| {
            self.next(node).filter(|_| !self.role(node).ends_block())
        })
    }

    fn link(&mut self, from: NodeId, to: NodeId) {
        self.nodes[from].next = to.into();
        self.nodes[to].previous = from.into();
    }

    /// Adds a fixed node at the cursor. If it ends its block, what followed becomes unreachable.
    pub fn append(&mut self, op: Op, ty: Type, inputs: &[NodeId]) -> NodeId {
        let node = self.allocate(op, ty, inputs);
        if self.role(node).ends_block() {
            self.cfg.take();
        } else if let Some(next) = self.next(self.cursor) {
            self.link(node, next);
        }
        self.link(self.cursor, node);
        self.cursor = node;
        node
    }

    /// Ends the cursor's block with a split, and gives its successors.
    pub fn split(
        &mut self,
        op: Op,
        input: NodeId,
        probabilities: impl IntoIterator<Item = Probability>,
    ) -> Nodes {
        let split = self.append(op, Type::Void, &[input]);
        for probability in probabilities {
            let begin = self.allocate(Op::Begin(probability), Type::Void, &[]);
            self.nodes[begin].previous = split.into();
            self.nodes[split].attached.push(begin, &mut self.lists);
        }
        self.successors(split).into()
    }

    /// Ends the cursor's block with an `If`, and gives its true and false successors.
    pub fn branch(&mut self, condition: NodeId, if_true: Probability) -> [NodeId; 2] {
        let begins = self.split(Op::If, condition, [if_true, if_true.complement()]);
        [begins[0], begins[1]]
    }

    /// Adds a `Merge` or `LoopBegin` that nothing leads to yet.
    pub fn add_merge(&mut self, op: Op) -> NodeId {
        self.allocate(op, Type::Void, &[])
    }

    /// Ends the cursor's block with a jump to `merge`, whose phis take `values`.
    pub fn jump(&mut self, merge: NodeId, values: &[NodeId]) {
        let is_back_edge = self.op(merge) == Op::LoopBegin && !self.inputs(merge).is_empty();
        let end = self.append(if is_back_edge { Op::LoopEnd } else { Op::End }, Type::Void, &[]);
        self.nodes[end].next = merge.into();
        self.push_input(merge, end);
        for (index, &value) in values.iter().enumerate() {
            self.push_input(self.pinned(merge)[index], value);
        }
    }

    /// Cuts the skeleton before `node`, leaving the cursor at the open end.
    pub fn cut_before(&mut self, node: NodeId) {
        self.move_before(node);
        self.nodes[self.cursor].next = None.into();
    }

    /// Joins the open end at the cursor to `node`, before which the skeleton was cut.
    pub fn continue_at(&mut self, node: NodeId) {
        self.link(self.cursor, node);
    }

    /// Makes the open `Begin` `new` lead where `old` does, and deletes `old`.
    pub fn hand_over(&mut self, old: NodeId, new: NodeId) {
        self.link(new, self.nodes[old].next.unwrap());
        self.set_hint(new, self.hint(old));
        self.recredit(new, |graph| graph.source(old));
        self.nodes[old].previous = new.into();
        self.delete(old);
    }

    /// Moves a node from inside a block to the cursor.
    pub fn move_to_cursor(&mut self, node: NodeId) {
        self.unlink(node);
        self.link(node, self.nodes[self.cursor].next.unwrap());
        self.link(self.cursor, node);
        self.cursor = node;
    }

    fn unlink(&mut self, node: NodeId) {
        self.link(self.nodes[node].previous.unwrap(), self.nodes[node].next.unwrap());
    }

    /// Deletes a value, or a node from inside a block, that is no longer needed.
    pub fn remove(&mut self, node: NodeId) {
        if self.role(node) == Role::Fixed {
            self.unlink(node);
        } else if self.op(node) == Op::Phi {
            let merge = self.inputs(node)[0];
            let phis = &mut self.nodes[merge].attached;
            if let Some(index) = phis.as_slice(&self.lists).iter().rposition(|&phi| phi == node) {
                phis.remove(index, &mut self.lists);
            }
        }
        self.delete(node);
    }

    /// Lets `edit` remove or replace each phi of `merge`, the last first. The merge lists none
    /// meanwhile, so that no removal has to search among the others.
    pub fn edit_phis(&mut self, merge: NodeId, mut edit: impl FnMut(&mut Self, NodeId)) {
        let mut phis = self.nodes[merge].attached.take();
        for index in (0..phis.len(&self.lists)).rev() {
            edit(self, phis.as_slice(&self.lists)[index]);
        }
        let (list, mut kept) = (phis.as_mut_slice(&mut self.lists), 0);
        for index in 0..list.len() {
            list[kept] = list[index];
            kept += usize::from(self.nodes[list[index]].op != Op::Deleted);
        }
        phis.truncate(kept, &mut self.lists);
        self.nodes[merge].attached = phis;
    }

    /// Replaces `split` by its successor `taken`. Call [`Self::remove_unreachable`] afterwards.
    pub fn decide(&mut self, split: NodeId, taken: NodeId) {
        let previous = self.nodes[split].previous.unwrap();
        self.link(previous, self.nodes[taken].next.unwrap());
        self.nodes[taken].previous = previous.into();
        self.delete(split);
        self.delete(taken);
        self.cfg.take();
    }

    /// Deletes the fixed nodes that the start no longer leads to, and the merges that are left
    /// with one end.
    pub fn remove_unreachable(&mut self) {
        self.cfg.take();
        let reached = self.reachable();
        let merges: Vec<_> =
            self.nodes_of(Kind::Merge).chain(self.nodes_of(Kind::LoopBegin)).collect();
        for node in self.nodes.keys() {
            if self.role(node).is_fixed() && !reached.contains(node) {
                for value in Nodes::from_slice(self.pinned(node)) {
                    self.delete(value);
                }
                self.delete(node);
                self.nodes[node].previous = None.into();
            }
        }
        for merge in merges.into_iter().filter(|&merge| reached.contains(merge)) {
            self.drop_deleted_ends(merge);
            if let &[end] = self.inputs(merge) {
                self.dissolve(merge, end);
            }
        }
    }

    /// Whether a fixed node was deleted because nothing led to it any more.
    pub fn was_unreachable(&self, node: NodeId) -> bool {
        self.is_deleted(node) && self.previous(node).is_none()
    }

    fn reachable(&self) -> EntitySet<NodeId> {
        let mut reached = EntitySet::with_capacity(self.node_count());
        let mut pending = vec![Self::START];
        while let Some(node) = pending.pop() {
            if reached.insert(node) {
                pending.extend(self.next(node));
                pending.extend(self.successors(node));
            }
        }
        reached
    }

    fn drop_deleted_ends(&mut self, merge: NodeId) {
        if !self.inputs(merge).iter().any(|&end| self.is_deleted(end)) {
            return;
        }
        let ends = self.inputs(merge).to_vec();
        for node in self.pinned(merge).iter().copied().chain([merge]).collect::<Nodes>() {
            let inputs = self.inputs(node);
            let (fixed, per_end) = inputs.split_at(inputs.len() - ends.len());
            let live = per_end.iter().zip(&ends).filter(|&(_, &end)| !self.is_deleted(end));
            let kept: Nodes = fixed.iter().chain(live.map(|(input, _)| input)).copied().collect();
            self.nodes[node].inputs = EntityList::from_slice(&kept, &mut self.lists);
        }
    }

    fn dissolve(&mut self, merge: NodeId, end: NodeId) {
        while let Some(&phi) = self.pinned(merge).last() {
            self.replace(phi, self.phi_values(phi)[0]);
        }
        let previous = self.nodes[end].previous.unwrap();
        self.link(previous, self.nodes[merge].next.unwrap());
        self.nodes[merge].previous = previous.into();
        self.delete(end);
        self.delete(merge);
    }
}
