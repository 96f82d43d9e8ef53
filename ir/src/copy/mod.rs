//! The one subgraph copier, behind inlining, snippets, threading and unrolling.
//!
//! It replays a scheduled graph along a [`Plan`]. Phis, and values whose blocks have several
//! instances, become variables, so the copy gets whatever phis its new shape needs. Values are
//! folded as they are made.

mod plan;

use cranelift_entity::{EntityRef, EntitySet};
use smallvec::SmallVec;

pub use plan::Plan;

use crate::schedule::values_needed;
use crate::ssa::{Arm, Assembler, Variable, Variables};
use crate::{
    BlockId, BlockMap, Budget, Flow, Graph, NodeId, Nodes, Op, Position, PositionId, Role,
    Schedule, Type, When,
};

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

#[derive(Clone, Copy)]
struct Source<'a> {
    graph: &'a Graph,
    schedule: &'a Schedule,
    plan: &'a Plan,
}

struct Copied {
    /// What a spliced copy returns, unless it never does.
    results: Option<Nodes>,
    fixed: Vec<FixedCopy>,
    skipped_edges: bool,
}

impl Source<'_> {
    /// The block to which a spliced copy's returns jump.
    fn exit(self) -> BlockId {
        BlockId::new(self.plan.instance_count())
    }

    /// The variables that carry the returned values. All others are numbered as their nodes.
    fn results(self) -> std::ops::Range<Variable> {
        let first = self.graph.node_count() as Variable;
        let one_return = self.graph.nodes_of(crate::Kind::Return).next();
        first..first + one_return.map_or(0, |node| self.graph.inputs(node).len() as Variable)
    }

    fn returns(self, instance: BlockId) -> bool {
        self.graph.op(self.schedule.cfg.last(self.plan.original(instance))) == Op::Return
    }

    /// Pays for the instances that the plan adds to one for each block.
    fn pay_for_duplicates(self, budget: &Budget) -> bool {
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

    fn flow(self, is_spliced: bool) -> Flow {
        let mut edges = Vec::new();
        for instance in (0..self.plan.instance_count()).map(BlockId::new) {
            let exit = (is_spliced && self.returns(instance)).then(|| self.exit());
            let successors = self.plan.successors(instance).iter().copied().chain(exit);
            edges.extend(successors.map(|successor| (instance.as_u32(), successor)));
        }
        Flow::new(self.plan.instance_count() + 1, &edges)
    }

    fn variables(self, flow: &Flow) -> Variables {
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

    fn copy_into(
        self,
        target: &mut Graph,
        arguments: &[NodeId],
        site: Option<NodeId>,
        budget: &Budget,
    ) -> Option<Copied> {
        let flow = self.flow(site.is_some());
        let phis = self.variables(&flow).phis_within(&flow, budget)?;
        let site_position = site.and_then(|site| target.position(site));
        let first_position = target.positions().len();
        for position in self.graph.positions().values() {
            let caller = position.caller.map(|id| PositionId::new(first_position + id.index()));
            target.add_position(Position { caller: caller.or(site_position), ..*position });
        }
        let mut copier = Copier {
            source: self,
            site,
            first_position,
            fixed: Vec::new(),
            assembler: Assembler::new(target, &flow, self.results().end as usize, phis),
        };
        for (parameter, &argument) in self.graph.parameters().iter().zip(arguments) {
            copier.assembler.set(parameter.as_u32(), argument);
        }
        let cfg = &self.schedule.cfg;
        let header_hint = |header| self.graph.hint(cfg.first(self.plan.original(header)));
        let mut results = None;
        let mut open_end = copier.assembler.graph.cursor();
        while let Some(instance) = copier.assembler.next_block(header_hint) {
            if instance == self.exit() {
                results = Some(self.results().map(|result| copier.assembler.get(result)).collect());
                open_end = copier.assembler.graph.cursor();
            } else {
                copier.block(instance);
            }
        }
        copier.assembler.graph.move_after(open_end);
        Some(Copied { results, fixed: copier.fixed, skipped_edges: copier.assembler.skipped_edges })
    }
}

struct Copier<'a> {
    source: Source<'a>,
    site: Option<NodeId>,
    first_position: usize,
    fixed: Vec<FixedCopy>,
    assembler: Assembler<'a>,
}

impl Copier<'_> {
    fn value(&mut self, node: NodeId) -> NodeId {
        let source = self.source.graph;
        if source.role(node) == Role::Floating && source.inputs(node).is_empty() {
            return self.assembler.graph.value(source.op(node), source.ty(node), &[]);
        }
        self.assembler.get(node.as_u32())
    }

    fn inputs(&mut self, node: NodeId) -> Nodes {
        let source = self.source.graph;
        source.inputs(node).iter().map(|&input| self.value(input)).collect()
    }

    fn block(&mut self, instance: BlockId) {
        let Source { graph: source, schedule, plan } = self.source;
        let block = plan.original(instance);
        for &node in schedule.nodes(block) {
            match source.role(node) {
                Role::Begins => {}
                Role::Floating => {
                    let inputs = self.inputs(node);
                    let value =
                        self.assembler.graph.value(source.op(node), source.ty(node), &inputs);
                    self.assembler.set(node.as_u32(), value);
                }
                Role::Jumps => {
                    let moves = schedule.cfg.phi_moves(source, block);
                    let moves: SmallVec<[_; 8]> =
                        moves.map(|(phi, value)| (phi, self.value(value))).collect();
                    for (phi, value) in moves {
                        self.assembler.set(phi.as_u32(), value);
                    }
                    self.assembler.jump(plan.successors(instance)[0]);
                }
                Role::Splits => self.split(node, instance),
                Role::Exits if self.site.is_some() && source.op(node) == Op::Return => {
                    for (result, value) in self.source.results().zip(self.inputs(node)) {
                        self.assembler.set(result, value);
                    }
                    self.assembler.jump(self.source.exit());
                }
                _ => self.fixed_node(node, instance),
            }
            self.credit(node);
        }
    }

    /// Gives the newest nodes the source of the original `node`, or else that of the site.
    #[inline]
    fn credit(&mut self, node: NodeId) {
        self.assembler.graph.credit(|target| match self.source.graph.source(node) {
            Some(id) => Some(PositionId::new(self.first_position + id.index())),
            None => target.source(self.site?),
        });
    }

    fn fixed_node(&mut self, node: NodeId, instance: BlockId) {
        let source = self.source.graph;
        let inputs = self.inputs(node);
        let copy = self.assembler.graph.append(source.op(node), source.ty(node), &inputs);
        self.copy_states(node, copy);
        let target = &mut *self.assembler.graph;
        let position = match source.position(node) {
            Some(id) => Some(PositionId::new(self.first_position + id.index())),
            None => self.site.and_then(|site| target.position(site)),
        };
        target.set_position(copy, position);
        target.set_hint(copy, source.hint(node));
        if source.is_tail_call(node) {
            place_tail_call(target, copy, self.site);
        }
        for &result in source.pinned(node) {
            let value = self.assembler.graph.pin(source.op(result), source.ty(result), &[copy]);
            self.assembler.set(result.as_u32(), value);
        }
        if source.ty(node) != Type::Void {
            self.assembler.set(node.as_u32(), copy);
        }
        self.fixed.push(FixedCopy { original: node, instance, copy });
    }

    fn split(&mut self, split: NodeId, instance: BlockId) {
        let source = self.source.graph;
        let targets = self.source.plan.successors(instance);
        if let &[target] = targets {
            return self.assembler.jump(target);
        }
        let op = match source.op(split) {
            Op::Switch(table) => {
                Op::Switch(self.assembler.graph.add_cases(source.cases(table).clone()))
            }
            op => op,
        };
        let arm = |(&begin, &target)| Arm {
            target,
            probability: source.probability(begin),
            hint: source.hint(begin),
        };
        let arms: SmallVec<[_; 2]> =
            source.successors(split).iter().zip(targets).map(arm).collect();
        let input = self.value(source.inputs(split)[0]);
        let sides = self.assembler.split(op, input, source.hint(split), &arms);
        if source.tracks_sources() && sides.len() == arms.len() {
            self.credit(split);
            for (&(copy, _), &begin) in sides.iter().zip(source.successors(split)) {
                let id = source.source(begin).map(|id| self.first_position + id.index());
                self.assembler.graph.recredit(copy, |_| id.map(PositionId::new));
            }
        }
        for (begin, arm) in sides {
            self.assembler.graph.move_after(begin);
            self.assembler.jump(arm.target);
        }
    }

    fn copy_states(&mut self, node: NodeId, copy: NodeId) {
        for when in When::BOTH {
            let state = self.source.graph.state(node, when).map(|state| self.state(state));
            self.assembler.graph.set_state(copy, when, state);
        }
    }

    /// The states of a callee gain that of the call as their caller; a snippet's are its site's.
    fn state(&mut self, state: NodeId) -> NodeId {
        let (source, site) = (self.source.graph, self.site);
        let site_state = |target: &Graph, when| {
            site.map(|site| target.state(site, when).expect("a copy with states needs its site's"))
        };
        if let Op::SiteState(when) = source.op(state) {
            let (results, target) = (self.inputs(state), &mut *self.assembler.graph);
            let own = site_state(target, when).expect("only a snippet refers to its site");
            let values = [target.inputs(own), &results].concat();
            return target.add_state(target.op(own), &values, target.state(own, When::Before));
        }
        let frames: Nodes = source.frames(state).collect();
        let outermost = match site {
            // A function that made a tail call has no frame left to resume.
            Some(site) if self.assembler.graph.is_tail_call(site) => None,
            _ => site_state(self.assembler.graph, When::After),
        };
        let innermost = frames.iter().rev().fold(outermost, |caller, &frame| {
            let values = self.inputs(frame);
            Some(self.assembler.graph.add_state(source.op(frame), &values, caller))
        });
        innermost.expect("a state has a frame")
    }
}

/// The copy of a tail call stays one unless code follows its `site`. Then it is an ordinary call
/// that stands where the site stood, so the stack is no deeper than it would have been.
fn place_tail_call(graph: &mut Graph, call: NodeId, site: Option<NodeId>) {
    match site.filter(|&site| !graph.is_tail_call(site)) {
        None => graph.set_tail_call(call, true),
        Some(site) if graph.class(call).takes_state(When::After) => {
            graph.set_state(call, When::After, graph.state(site, When::After));
        }
        Some(_) => {}
    }
}
