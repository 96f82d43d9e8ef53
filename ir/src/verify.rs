//! Checks a graph's invariants:
//!
//! - Every fixed node that is not deleted is reachable, and its links agree with its neighbours'.
//! - A node has the inputs and frame states that its class declares, and each is a live node of a
//!   class that allows that use.
//! - A merge lists exactly the jumps that lead to it, and each of its phis has a value for each.
//! - A `LoopBegin` has one `End`, and then only `LoopEnd`s that it dominates.
//! - Every value is defined on all paths to each of its uses.
//! - Conditions are `i32`s, and phis, selects and lanewise operations agree with their inputs' types.
//! - No two floating nodes that are used have the same content.
//! - The probabilities of a split's successors are all unknown, or add up to one.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use crate::schedule::values_needed;
use crate::{BlockId, Cfg, Edge, Graph, Kind, NodeId, NodeMap, Op, Role, Traits, Type, When};

/// A broken invariant, which is a fault in the compiler.
#[derive(Debug, thiserror::Error)]
#[error("{node} ({op:?}) {problem}")]
pub struct Violation {
    node: NodeId,
    op: Op,
    problem: String,
}

type Checked = Result<(), Violation>;

impl Graph {
    /// Checks the invariants of a [settled](Self::settle) graph.
    pub fn verify(&self) -> Checked {
        let cfg = self.cfg();
        let mut verifier = Verifier {
            graph: self,
            cfg: &cfg,
            available_in: NodeMap::new(),
            contents: FxHashMap::default(),
        };
        let mut reached = EntitySet::new();
        for &block in cfg.dominator_order() {
            for node in self.chain(cfg.first(block)) {
                reached.insert(node);
                verifier.fixed_node(node, block)?;
            }
        }
        let fixed_kinds = Kind::ALL.iter().filter(|kind| kind.class().role.is_fixed());
        fixed_kinds
            .flat_map(|&kind| self.nodes_of(kind))
            .try_for_each(|node| verifier.require(reached.contains(node), node, "is unreachable"))
    }
}

struct Verifier<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    /// For each value met so far, the first block in which it can be had.
    available_in: NodeMap<Option<BlockId>>,
    contents: FxHashMap<(Op, Type, &'a [NodeId]), NodeId>,
}

impl Verifier<'_> {
    fn require(&self, holds: bool, node: NodeId, problem: impl ToString) -> Checked {
        let violation =
            || Violation { node, op: self.graph.op(node), problem: problem.to_string() };
        holds.then_some(()).ok_or_else(violation)
    }

    fn fixed_node(&mut self, node: NodeId, block: BlockId) -> Checked {
        let graph = self.graph;
        self.links(node, block)?;
        self.edges(node)?;
        for &value in graph.pinned(node) {
            self.edges(value)?;
            self.require(graph.inputs(value)[0] == node, value, "is listed by another node")?;
        }
        let mut needed = Vec::new();
        values_needed(graph, self.cfg, block, node, |value| needed.push(value));
        for value in needed {
            let home = self.value(value)?;
            self.require(
                self.cfg.dominates(home, block),
                value,
                format_args!("does not reach {node}"),
            )?;
        }
        for &value in graph.pinned(node).iter().chain([&node]) {
            self.available_in[value] = Some(block);
        }
        Ok(())
    }

    fn links(&self, node: NodeId, block: BlockId) -> Checked {
        let (graph, cfg) = (self.graph, self.cfg);
        let follows = |next: &NodeId| graph.previous(*next) == Some(node);
        match graph.role(node) {
            Role::Begins | Role::Fixed => {
                self.require(graph.next(node).iter().any(follows), node, "has a broken link")?;
            }
            Role::Splits => {
                let begins = graph.successors(node);
                self.require(begins.iter().all(follows), node, "has a broken link")?;
                let probabilities = begins.iter().map(|&begin| graph.probability(begin));
                let is_sound = if probabilities.clone().any(|each| each.is_unknown()) {
                    probabilities.clone().all(|each| each.is_unknown())
                } else {
                    (probabilities.map(|each| each.to_f64()).sum::<f64>() - 1.0).abs() < 1e-3
                };
                self.require(is_sound, node, "has probabilities that do not add up")?;
            }
            Role::Jumps => {
                let merge = graph.next(node);
                for &phi in merge.map_or(&[][..], |merge| graph.pinned(merge)) {
                    let has_value = cfg.end_index(block) < graph.phi_values(phi).len();
                    self.require(has_value, phi, "lacks a value for some end")?;
                }
            }
            _ => {}
        }
        if matches!(graph.op(node), Op::Merge | Op::LoopBegin) {
            let ends = graph.inputs(node);
            let matches = ends.len() == cfg.predecessors(block).len()
                && ends.iter().all(|&end| graph.next(end) == Some(node));
            self.require(matches, node, "does not list the jumps to it")?;
            for (index, &end) in ends.iter().enumerate() {
                let closes_loop = graph.op(node) == Op::LoopBegin && index > 0;
                let fits = closes_loop == (graph.op(end) == Op::LoopEnd)
                    && (!closes_loop || cfg.dominates(block, cfg.block_of(end)));
                self.require(fits, end, "is the wrong kind of jump for its merge")?;
            }
            for &phi in graph.pinned(node) {
                let fits = graph.phi_values(phi).len() <= ends.len();
                self.require(fits, phi, "has more values than its merge has ends")?;
            }
        }
        Ok(())
    }

    fn edges(&self, node: NodeId) -> Checked {
        let (graph, class) = (self.graph, self.graph.class(node));
        let (inputs, declared) = (graph.inputs(node), class.operands());
        let count_fits = match declared.iter().any(|input| input.is_list) {
            true => inputs.len() + 1 >= declared.len(),
            false => inputs.len() == declared.len(),
        };
        self.require(count_fits, node, format_args!("has {} inputs", inputs.len()))?;
        let keeps_type = class.traits.contains(Traits::LANEWISE)
            || matches!(graph.op(node), Op::Phi | Op::Select | Op::SafeSelect);
        for (index, &input) in inputs.iter().enumerate() {
            let (declared, ty) = (class.input(index, inputs.len()), graph.ty(input));
            let type_fits = match declared.edge {
                Edge::Value if keeps_type => ty.storage() == graph.ty(node).storage(),
                Edge::Value => ty != Type::Void,
                Edge::Condition => ty == Type::I32,
                Edge::State | Edge::Association => true,
            };
            let fits = type_fits
                && !graph.is_deleted(input)
                && graph.class(input).is_usable_as(declared.edge);
            let op = graph.op(input);
            self.require(fits, node, format_args!("cannot use {op:?} as `{}`", declared.name))?;
        }
        for when in When::BOTH {
            if let Some(state) = graph.state(node, when) {
                let fits = class.takes_state(when) && graph.class(state).is_usable_as(Edge::State);
                self.require(fits, node, format_args!("cannot have this `{}`", when.name()))?;
                self.edges(state)?;
            }
        }
        Ok(())
    }

    /// Checks a value and what it depends on, and gives the first block in which it can be had.
    fn value(&mut self, root: NodeId) -> Result<BlockId, Violation> {
        let (graph, cfg) = (self.graph, self.cfg);
        let mut pending = vec![root];
        while let Some(&node) = pending.last() {
            if self.available_in[node].is_none() {
                self.require(
                    graph.role(node) == Role::Floating,
                    node,
                    "is used before it is defined",
                )?;
                let inputs = graph.inputs(node);
                if let Some(&input) = inputs.iter().find(|&&it| self.available_in[it].is_none()) {
                    pending.push(input);
                    continue;
                }
                self.edges(node)?;
                let twin = self.contents.insert((graph.op(node), graph.ty(node), inputs), node);
                self.require(twin.is_none(), node, "has a twin")?;
                let homes = inputs.iter().filter_map(|&input| self.available_in[input]);
                let home = homes.clone().max_by_key(|&block| cfg.preorder(block));
                let home = home.unwrap_or(BlockId::ENTRY);
                let meet = homes.clone().all(|other| cfg.dominates(other, home));
                self.require(meet, node, "has inputs that no block can have together")?;
                self.available_in[node] = Some(home);
            }
            pending.pop();
        }
        Ok(self.available_in[root].expect("the value was just checked"))
    }
}
