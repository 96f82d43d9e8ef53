//! Orders the nodes within each block.

use cranelift_entity::packed_option::PackedOption;

use super::{Survey, values_needed};
use crate::{BlockId, Cfg, Graph, Groups, NodeId, NodeMap};

/// Lists each value right after its point in `placements`, or sooner if something needs it.
pub(super) fn sequence(
    graph: &Graph,
    cfg: &Cfg,
    survey: &Survey<'_>,
    mut placements: Vec<(u32, NodeId)>,
) -> Groups<NodeId> {
    placements.sort_unstable_by_key(|&(_, value)| value);
    let after = Groups::new(survey.block_at.len(), &placements);
    let listed = Vec::with_capacity(survey.block_at.len() + placements.len());
    let mut sequencer = Sequencer { graph, due_in: NodeMap::new(), pending: Vec::new(), listed };
    sequencer.due_in.resize(graph.node_count());
    for &block in cfg.dominator_order() {
        let (first, last) = (cfg.first(block), cfg.last(block));
        for &value in after.span(survey.points[first], survey.points[last]) {
            sequencer.due_in[value] = block.into();
        }
        for node in graph.chain(first) {
            values_needed(graph, cfg, block, node, |value| sequencer.list(value, block));
            sequencer.listed.push((block.as_u32(), node));
            for &value in after.get(survey.points[node]) {
                sequencer.list(value, block);
            }
        }
    }
    Groups::new(cfg.block_count(), &sequencer.listed)
}

struct Sequencer<'a> {
    graph: &'a Graph,
    /// The block in which a value is still to be listed.
    due_in: NodeMap<PackedOption<BlockId>>,
    pending: Vec<NodeId>,
    listed: Vec<(u32, NodeId)>,
}

impl Sequencer<'_> {
    fn list(&mut self, value: NodeId, block: BlockId) {
        if self.due_in[value] == block.into() {
            self.pending.push(value);
        }
        while let Some(&node) = self.pending.last() {
            let is_due = |&&input: &&NodeId| self.due_in[input] == block.into();
            if let Some(&input) = self.graph.inputs(node).iter().find(is_due) {
                self.pending.push(input);
            } else {
                self.due_in[node] = None.into();
                self.listed.push((block.as_u32(), node));
                self.pending.pop();
            }
        }
    }
}
