//! Walks the dominator tree, keeping each variable's current value and making merges and phis.

use cranelift_entity::packed_option::{PackedOption, ReservedValue};
use smallvec::{SmallVec, smallvec};

use super::Variable;
use crate::hints::Frequency;
use crate::{BlockId, BlockMap, Flow, Graph, Groups, NodeId, Nodes, Op, Probability};

/// One successor of a split that is being assembled.
#[derive(Clone, Copy)]
pub(crate) struct Arm {
    pub target: BlockId,
    pub probability: Probability,
    pub hint: Option<Frequency>,
}

/// An edge to a block that is not yet built.
#[derive(Clone, Copy)]
struct Arrival {
    /// The open end of the skeleton.
    tail: NodeId,
    /// Where in `carried` the values for the block's phis start.
    values: u32,
}

/// Builds the skeleton for a [`Flow`]. Its user takes each block from [`Self::next_block`],
/// appends the block's nodes at the graph's cursor, and ends it.
pub(crate) struct Assembler<'a> {
    pub graph: &'a mut Graph,
    flow: &'a Flow,
    phis: Groups<Variable>,
    unvisited: std::slice::Iter<'a, BlockId>,
    values: Vec<NodeId>,
    /// The values that were overwritten, and for each open dominator how many it found here.
    shadowed: Vec<(Variable, NodeId)>,
    scopes: Vec<(BlockId, usize)>,
    arrivals: BlockMap<SmallVec<[Arrival; 2]>>,
    carried: Vec<NodeId>,
    /// The merges of blocks that are built but still await retreating edges.
    headers: BlockMap<PackedOption<NodeId>>,
    /// Whether a split with a known input was replaced by a jump.
    pub skipped_edges: bool,
}

impl<'a> Assembler<'a> {
    /// The entry block will continue at the graph's cursor.
    pub fn new(
        graph: &'a mut Graph,
        flow: &'a Flow,
        variables: usize,
        phis: Groups<Variable>,
    ) -> Self {
        let mut arrivals = BlockMap::<SmallVec<_>>::with_capacity(flow.block_count());
        arrivals[BlockId::ENTRY].push(Arrival { tail: graph.cursor(), values: 0 });
        Self {
            graph,
            flow,
            phis,
            unvisited: flow.dominator_order().iter(),
            values: vec![NodeId::reserved_value(); variables],
            shadowed: Vec::new(),
            scopes: Vec::new(),
            arrivals,
            carried: Vec::new(),
            headers: BlockMap::new(),
            skipped_edges: false,
        }
    }

    #[inline]
    pub fn get(&self, variable: Variable) -> NodeId {
        self.values[variable as usize]
    }

    #[inline]
    pub fn set(&mut self, variable: Variable, value: NodeId) {
        let old = std::mem::replace(&mut self.values[variable as usize], value);
        self.shadowed.push((variable, old));
    }

    /// Starts the next block that anything leads to. `hint` gives the hint of a loop's header.
    pub fn next_block(&mut self, hint: impl Fn(BlockId) -> Option<Frequency>) -> Option<BlockId> {
        let block = *self.unvisited.find(|&&block| !self.arrivals[block].is_empty())?;
        while let Some((_, found)) =
            self.scopes.pop_if(|&mut (open, _)| !self.flow.dominates(open, block))
        {
            for (variable, old) in self.shadowed.drain(found..).rev() {
                self.values[variable as usize] = old;
            }
        }
        self.scopes.push((block, self.shadowed.len()));
        self.join_arrivals(block);
        if !self.flow.latches(block).is_empty() {
            let header = self.open_header(block);
            self.graph.set_hint(header, hint(block));
        }
        Some(block)
    }

    fn join_arrivals(&mut self, block: BlockId) {
        let arrivals = std::mem::take(&mut self.arrivals[block]);
        self.graph.move_after(arrivals[0].tail);
        if arrivals.len() > 1 {
            let merge = self.graph.add_merge(Op::Merge);
            for arrival in &arrivals {
                self.graph.move_after(arrival.tail);
                self.graph.jump(merge, &[]);
            }
            self.graph.move_after(merge);
        }
        for index in 0..self.phis.get(block.as_u32()).len() {
            let mut inputs = Nodes::from_elem(self.graph.cursor(), 1);
            inputs.extend(arrivals.iter().map(|edge| self.carried[edge.values as usize + index]));
            let mut value = inputs[1];
            if inputs[2..].iter().any(|&other| other != value) {
                value = self.graph.pin(Op::Phi, self.graph.ty(value).storage(), &inputs);
                self.graph.infer_phi_stamp(value);
            }
            self.set(self.phis.get(block.as_u32())[index], value);
        }
    }

    fn open_header(&mut self, block: BlockId) -> NodeId {
        let has_one_entry =
            self.flow.latches(block).iter().all(|&latch| self.flow.dominates(block, latch));
        let header = self.graph.add_merge(if has_one_entry { Op::LoopBegin } else { Op::Merge });
        self.graph.jump(header, &[]);
        self.graph.move_after(header);
        for index in 0..self.phis.get(block.as_u32()).len() {
            let variable = self.phis.get(block.as_u32())[index];
            let initial = self.get(variable);
            let phi = self.graph.pin(Op::Phi, self.graph.ty(initial).storage(), &[header, initial]);
            self.set(variable, phi);
        }
        self.headers[block] = header.into();
        header
    }

    /// Ends the current block with a jump.
    pub fn jump(&mut self, target: BlockId) {
        let first = self.carried.len();
        let variables = self.phis.get(target.as_u32());
        self.carried.extend(variables.iter().map(|&variable| self.values[variable as usize]));
        match self.headers[target].expand() {
            Some(header) => self.graph.jump(header, &self.carried[first..]),
            None => {
                let arrival = Arrival { tail: self.graph.cursor(), values: first as u32 };
                self.arrivals[target].push(arrival);
            }
        }
    }

    /// Ends the current block with a split. Gives the arms that may be taken, each with the open
    /// end from which the caller is to [jump](Self::jump) to its target.
    pub fn split(
        &mut self,
        op: Op,
        input: NodeId,
        hint: Option<Frequency>,
        arms: &[Arm],
    ) -> SmallVec<[(NodeId, Arm); 2]> {
        // With several entries to a cycle, a block that nothing leads to yet may still be needed.
        if let Some(known) = self.graph.as_const(input)
            && self.graph.folds()
            && self.flow.is_reducible()
        {
            self.skipped_edges = true;
            let arm = arms[self.graph.successor_for(op, known)];
            return smallvec![(self.graph.cursor(), Arm { hint: None, ..arm })];
        }
        let begins = self.graph.split(op, input, arms.iter().map(|arm| arm.probability));
        self.graph.set_hint(self.graph.cursor(), hint);
        for (&begin, arm) in begins.iter().zip(arms) {
            self.graph.set_hint(begin, arm.hint);
        }
        begins.into_iter().zip(arms.iter().copied()).collect()
    }

    /// Tidies the loops whose back edges were all skipped. The graph must be complete.
    pub fn finish(self) {
        if self.skipped_edges {
            self.graph.remove_unreachable();
        }
    }
}
