//! What is to be copied, seen as blocks that assign variables.

use cranelift_entity::{EntityRef, EntitySet};

use super::Plan;
use crate::schedule::values_needed;
use crate::ssa::{Variable, Variables};
use crate::{BlockId, BlockMap, Budget, Flow, Graph, NodeId, Op, Role, Schedule};

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub graph: &'a Graph,
    pub schedule: &'a Schedule,
    pub plan: &'a Plan,
}

impl Source<'_> {
    /// The block to which a spliced copy's returns jump.
    pub fn exit(self) -> BlockId {
        BlockId::new(self.plan.instance_count())
    }

    /// The variables that carry the returned values. All others are numbered as their nodes.
    pub fn results(self) -> std::ops::Range<Variable> {
        let first = self.graph.node_count() as Variable;
        let one_return = self.graph.nodes_of(crate::Kind::Return).next();
        first..first + one_return.map_or(0, |node| self.graph.inputs(node).len() as Variable)
    }

    fn returns(self, instance: BlockId) -> bool {
        self.graph.op(self.schedule.cfg.last(self.plan.original(instance))) == Op::Return
    }

    /// Pays for the instances that the plan adds to one for each block.
    pub fn pay_for_duplicates(self, budget: &Budget) -> bool {
        let cfg = &*self.schedule.cfg;
        (cfg.block_count()..self.plan.instance_count()).map(BlockId::new).all(|instance| {
            let (block, mut size) = (self.plan.original(instance), 0);
            for &node in self.schedule.nodes(block) {
                size += 1 + self.graph.pinned(node).len();
                values_needed(self.graph, cfg, block, node, |_| size += 1);
            }
            budget.pay_for_growth(size)
        })
    }

    pub fn flow(self, is_spliced: bool) -> Flow {
        let mut edges = Vec::new();
        for instance in (0..self.plan.instance_count()).map(BlockId::new) {
            let exit = (is_spliced && self.returns(instance)).then(|| self.exit());
            let successors = self.plan.successors(instance).iter().copied().chain(exit);
            edges.extend(successors.map(|successor| (instance.as_u32(), successor)));
        }
        Flow::new(self.plan.instance_count() + 1, &edges)
    }

    pub fn variables(self, flow: &Flow) -> Variables {
        let (graph, cfg) = (self.graph, &*self.schedule.cfg);
        let instances = || flow.order().iter().copied().filter(|&block| block != self.exit());
        let mut instance_counts = BlockMap::<u32>::new();
        let mut varies = EntitySet::<NodeId>::with_capacity(graph.node_count());
        for original in instances().map(|instance| self.plan.original(instance)) {
            instance_counts[original] += 1;
            if instance_counts[original] == 2 {
                for &node in self.schedule.nodes(original) {
                    varies.extend(graph.pinned(node).iter().copied().chain([node]));
                }
            } else if original != BlockId::ENTRY {
                varies.extend(graph.pinned(cfg.first(original)).iter().copied());
            }
        }
        let mut variables = Variables::new(self.results().end as usize);
        for instance in instances() {
            let block = self.plan.original(instance);
            for &node in self.schedule.nodes(block) {
                values_needed(graph, cfg, block, node, |value| {
                    if varies.contains(value) {
                        variables.read(instance, value.as_u32());
                    }
                });
                if varies.contains(node) && graph.role(node) != Role::Begins {
                    let defined = graph.pinned(node).iter().chain([&node]);
                    defined.for_each(|value| variables.write(instance, value.as_u32()));
                }
            }
            for (phi, _) in cfg.phi_moves(graph, block) {
                variables.write(instance, phi.as_u32());
            }
            if self.returns(instance) {
                self.results().for_each(|result| variables.write(instance, result));
            }
        }
        self.results().for_each(|result| variables.read(self.exit(), result));
        variables
    }
}
