//! The one subgraph copier, behind inlining, snippets, threading and unrolling.
//!
//! It replays a scheduled graph along a [`Plan`]. Phis, and values whose blocks have several
//! instances, become variables, so the copy gets whatever phis its new shape needs. Values are
//! folded as they are made.

mod copier;
mod plan;
mod source;

pub use plan::Plan;
use source::Source;

use crate::{BlockId, Budget, Graph, NodeId, Nodes, Op, Schedule};

/// A graph that is ready to be copied.
pub struct Template {
    /// The graph.
    pub graph: Graph,
    /// Its schedule.
    pub schedule: Schedule,
}

impl Template {
    /// Prepares a graph for copying.
    pub fn new(mut graph: Graph) -> Self {
        graph.settle();
        graph.shrink_to_fit();
        Self { schedule: Schedule::as_written(&graph), graph }
    }
}

/// A copy of a node from inside a block.
#[derive(Clone, Copy)]
pub struct FixedCopy {
    /// The node in the graph that was copied.
    pub original: NodeId,
    /// The plan's instance of the node's block.
    pub instance: BlockId,
    /// The new node, which is deleted if it turned out to be unreachable.
    pub copy: NodeId,
}

impl Graph {
    /// Gives the graph the control flow of `plan`, or leaves it as it is if `budget` cannot pay for
    /// that. The schedule must be the graph's own.
    pub fn reshape(
        &mut self,
        schedule: &Schedule,
        plan: &Plan,
        budget: &Budget,
    ) -> Option<Vec<FixedCopy>> {
        let mut copy = self.blank_copy();
        let arguments = Nodes::from_slice(copy.parameters());
        let source = Source { graph: self, schedule, plan };
        source.pay_for_duplicates(budget).then_some(())?;
        let copied = source.copy_into(&mut copy, &arguments, None, budget)?;
        if copied.skipped_edges {
            copy.remove_unreachable();
            copy.settle();
        }
        *self = copy;
        Some(copied.fixed)
    }

    /// Replaces the fixed node `site` by a copy of `template`, whose parameters become `arguments`
    /// and whose results become the site's. Gives the fixed nodes of the copy.
    /// Call [`Self::remove_unreachable`] once all splicing is done.
    pub fn splice(
        &mut self,
        site: NodeId,
        template: &Template,
        arguments: &[NodeId],
    ) -> Vec<FixedCopy> {
        let plan = Plan::new(&template.schedule.cfg);
        let source = Source { graph: &template.graph, schedule: &template.schedule, plan: &plan };
        self.cut_before(site);
        let copied = source.copy_into(self, arguments, Some(site), &Budget::unlimited());
        let copied = copied.expect("there is no limit");
        if copied.results.is_none() {
            let unreachable = self.add_merge(Op::Merge);
            self.move_after(unreachable);
        }
        // The site is put back for a moment, so that its tombstone points behind the copy.
        self.continue_at(site);
        let pinned = Nodes::from_slice(self.pinned(site));
        match copied.results.as_deref() {
            Some(&[result]) if pinned.is_empty() => self.replace(site, result),
            Some(results) => {
                pinned.iter().zip(results).for_each(|(&old, &new)| self.replace(old, new));
                self.remove(site);
            }
            None => {}
        }
        copied.fixed
    }
}
