//! The one path through a loop's body.

use rustc_hash::FxHashMap;
use sealift_ir::{BlockId, Cfg, Graph, NodeId, Op, Role, Type};

use super::streams::Streams;
use crate::Reason;
use crate::loops::counted::CountedExit;
use crate::loops::evolution::Evolution;

/// A body in which each branch is a counted exit, or only chooses between values.
#[derive(Default)]
pub(super) struct Trace {
    pub exits: Vec<CountedExit>,
    pub streams: Streams,
    /// The distinct reads of globals and steady addresses. Checks keep stores away from the latter.
    pub steady_reads: Vec<NodeId>,
    /// For each read that repeats one of those, the first.
    pub repeats: FxHashMap<NodeId, NodeId>,
    /// For each phi after a branch, the inputs of the `Select` that it amounts to.
    pub choices: FxHashMap<NodeId, [NodeId; 3]>,
    /// The profile counters that each iteration adds to, and by how much.
    pub counts: Vec<(u32, i64)>,
    /// The only memory that is accessed, since two might be one and the same import.
    pub memory: Option<u32>,
}

impl Trace {
    pub fn new(
        graph: &mut Graph,
        cfg: &Cfg,
        evolution: &mut Evolution<'_>,
    ) -> Result<Self, Reason> {
        let (mut this, header) = (Self::default(), evolution.body.header);
        let mut block = header;
        loop {
            this.add_block(graph, evolution, cfg.first(block), true)?;
            block = match *cfg.successors(block) {
                [next] if next == header => return Ok(this),
                [a, b] if cfg.loops().is_exit(block, a) || cfg.loops().is_exit(block, b) => {
                    let exit = CountedExit::at(graph, cfg, evolution, block)
                        .ok_or(Reason::UncountedExit)?;
                    let next = cfg.block_of(exit.stay);
                    this.exits.push(exit);
                    next
                }
                [_, _] => this.add_diamond(graph, cfg, evolution, block)?,
                _ => return Err(Reason::Branches),
            };
        }
    }

    /// Takes both sides of the branch that ends `block`, and gives the block where they meet.
    fn add_diamond(
        &mut self,
        graph: &Graph,
        cfg: &Cfg,
        evolution: &mut Evolution<'_>,
        block: BlockId,
    ) -> Result<BlockId, Reason> {
        let (split, sides) = (cfg.last(block), cfg.successors(block));
        let &[merge] = cfg.successors(sides[0]) else { return Err(Reason::Branches) };
        if graph.op(split) != Op::If
            || cfg.successors(sides[1]) != [merge]
            || merge == evolution.body.header
        {
            return Err(Reason::Branches);
        }
        for &side in sides {
            self.add_block(graph, evolution, cfg.first(side), false)?;
        }
        let moves = cfg.phi_moves(graph, sides[0]).zip(cfg.phi_moves(graph, sides[1]));
        for ((phi, if_true), (_, if_false)) in moves {
            self.choices.insert(phi, [if_true, if_false, graph.inputs(split)[0]]);
        }
        Ok(merge)
    }

    /// Loads may run when the program would not have, since they are checked to be in bounds.
    fn add_block(
        &mut self,
        graph: &Graph,
        evolution: &mut Evolution<'_>,
        first: NodeId,
        always_runs: bool,
    ) -> Result<(), Reason> {
        for node in graph.chain(first).filter(|&node| graph.role(node) == Role::Fixed) {
            let (access, is_store) = match graph.op(node) {
                Op::Checkpoint => continue,
                Op::Count(counter) if always_runs => {
                    let step = graph.as_const(graph.inputs(node)[0]);
                    self.counts
                        .push((counter, step.ok_or(Reason::Scalar(graph.class(node).name))?));
                    continue;
                }
                Op::GlobalGet(_) if self.add_steady_read(graph, evolution, node) => continue,
                Op::Load(access) => (access, false),
                Op::Store(access) if always_runs => (access, true),
                Op::Store(_) => return Err(Reason::ConditionalStore),
                _ => return Err(Reason::Scalar(graph.class(node).name)),
            };
            let address = graph.inputs(node)[0];
            if *self.memory.get_or_insert(access.memory) != access.memory {
                return Err(Reason::SeveralMemories);
            } else if graph.ty(address) != Type::I32 {
                return Err(Reason::UnusualMemory);
            }
            if is_store || !self.add_steady_read(graph, evolution, node) {
                let motion = evolution.affine(graph, address).ok_or(Reason::IrregularAddress)?;
                self.streams.add(node, access, is_store, address, motion).ok_or(Reason::Strided)?;
            }
        }
        Ok(())
    }

    /// Records a read if it is steady, and says whether it is.
    fn add_steady_read(
        &mut self,
        graph: &Graph,
        evolution: &mut Evolution<'_>,
        read: NodeId,
    ) -> bool {
        match evolution.assume_steady(graph, read) {
            Some(first) if first == read => self.steady_reads.push(read),
            Some(first) => _ = self.repeats.insert(read, first),
            None => return false,
        }
        true
    }
}
