//! Replays the nodes of a source in the target graph.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::FixedCopy;
use super::source::Source;
use crate::ssa::{Arm, Assembler};
use crate::{BlockId, Budget, Graph, NodeId, Nodes, Op, Position, PositionId, Role, Type, When};

pub(super) struct Copied {
    /// What a spliced copy returns, unless it never does.
    pub results: Option<Nodes>,
    pub fixed: Vec<FixedCopy>,
    pub skipped_edges: bool,
}

impl Source<'_> {
    pub fn copy_into(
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
