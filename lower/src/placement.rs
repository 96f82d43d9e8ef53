//! Chooses the blocks of floating values, by frequency and with an eye on register pressure.
//!
//! The producer has already weighed recomputing against keeping a value, so each value starts out
//! where the producer had it. It then sinks to its users if they run much less often, and leaves
//! the loops in which it is invariant if a register is likely to be free there.

use cranelift_entity::SecondaryMap;
use sealift_ir::{BlockId, Blocks, Cfg, Demand, Frequencies, Graph, LoopId, NodeId, Op, Schedule};

use crate::Machine;

/// Moving a value may lengthen its inputs' lives, so it must save at least this much of its work.
const MIN_SAVING: f64 = 0.4;
/// A loop is assumed to need a register for so many of its fixed nodes, as measured on x86-64.
const NODES_PER_REGISTER: f64 = 4.3;
/// A value that takes this long is worth keeping even in a stack slot.
const EXPENSIVE_CYCLES: u8 = 5;

pub(crate) fn schedule(graph: &Graph, frequencies: &Frequencies, machine: Machine) -> Schedule {
    let cfg = graph.cfg();
    let placer = Placer { frequencies, machine, has_room: loops_with_room(graph, &cfg, machine) };
    Schedule::new(graph, |demand| placer.place(demand))
}

/// Whether the value costs at most one cheap instruction without inputs, so each user makes it.
fn is_immediate(graph: &Graph, node: NodeId, machine: Machine) -> bool {
    match graph.op(node) {
        Op::Const(value) => graph.ty(node).is_integer() && machine.is_immediate(value),
        Op::Context | Op::FunctionRef(_) | Op::Virtual(_) => true,
        _ => false,
    }
}

/// The loops that are small, innermost and free of calls.
fn loops_with_room(graph: &Graph, cfg: &Cfg, machine: Machine) -> SecondaryMap<LoopId, bool> {
    let most_nodes = (NODES_PER_REGISTER * f64::from(machine.registers)) as usize;
    let mut has_room = SecondaryMap::new();
    for id in cfg.loops().ids().filter(|&id| cfg.loops()[id].height == 0) {
        let nodes =
            || cfg.loops().blocks(id).iter().flat_map(|&block| graph.chain(cfg.first(block)));
        has_room[id] =
            nodes().nth(most_nodes).is_none() && !nodes().any(|node| graph.class(node).is_call());
    }
    has_room
}

struct Placer<'a> {
    frequencies: &'a Frequencies,
    machine: Machine,
    has_room: SecondaryMap<LoopId, bool>,
}

impl Placer<'_> {
    fn place(&self, demand: &Demand<'_>) -> Blocks {
        let (graph, node) = (demand.graph, demand.node);
        if is_immediate(graph, node, self.machine) {
            return Blocks::new();
        }
        let mut blocks = demand.nearest_origins();
        if !self.is_cheap(demand) {
            blocks = demand.outermost(&blocks);
        }
        let users = demand.outermost(demand.users);
        if self.cost(&users) < (1.0 - MIN_SAVING) * self.cost(&blocks) {
            blocks = users;
        }
        for block in &mut blocks {
            *block = self.hoist(demand, *block);
        }
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    /// Whether computing the value again holds no more registers than keeping it, and little time.
    fn is_cheap(&self, demand: &Demand<'_>) -> bool {
        let graph = demand.graph;
        let variables = graph
            .inputs(demand.node)
            .iter()
            .filter(|&&input| !is_immediate(graph, input, self.machine));
        graph.class(demand.node).cycles <= 1 && variables.count() <= 1
    }

    fn cost(&self, blocks: &[BlockId]) -> f64 {
        blocks.iter().map(|&block| self.frequencies[block]).sum()
    }

    fn hoist(&self, demand: &Demand<'_>, block: BlockId) -> BlockId {
        let (cfg, class) = (demand.cfg, demand.graph.class(demand.node));
        let Some(id) = cfg.loops().innermost(block) else { return block };
        // Cranelift compares again at each branch, so a hoisted comparison would save nothing.
        let is_worth_keeping = !matches!(demand.graph.op(demand.node), Op::Compare(_))
            && (self.has_room[id] || class.cycles >= EXPENSIVE_CYCLES);
        let saves = |&before: &BlockId| {
            cfg.dominates(demand.earliest, before)
                && cfg.dominates(before, block)
                && self.frequencies[before] < (1.0 - MIN_SAVING) * self.frequencies[block]
        };
        let before = cfg.dominator(cfg.loops()[id].header);
        before.filter(|_| is_worth_keeping).filter(saves).unwrap_or(block)
    }
}
