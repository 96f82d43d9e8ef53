//! A function body as basic blocks of instructions on variables.
//!
//! The variables are the function's locals, followed by one for each slot of the operand stack.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;

use crate::hints::Frequency;
use crate::ssa::{Arm, Variable, Variables};
use crate::{BlockId, BlockMap, Flow, Loops, Op, ResumePoint, Type};

pub(super) struct Code {
    pub locals: Vec<Type>,
    pub variable_count: u32,
    pub instructions: Vec<Instruction>,
    pub blocks: PrimaryMap<BlockId, Block>,
    /// Where the function's tail calls to itself go, if it has any.
    pub restart: Option<BlockId>,
}

#[derive(Clone, Default)]
pub(super) struct Block {
    pub instructions: Range<usize>,
    pub exit: Exit,
    /// The offset in the body of the first instruction that can carry the block's hint.
    pub start: Option<u32>,
    /// The frequency hint on the block's first instruction.
    pub hint: Option<Frequency>,
    /// The types on the operand stack at the start, if the code is to have frame states.
    pub stack: SmallVec<[Type; 8]>,
    /// The offset of the instruction after which the block starts.
    pub preceding_offset: u32,
    /// Whether the block ends by testing if a call threw.
    pub tests_call: bool,
    /// Whether the block is part of the search for an exception's handler.
    pub dispatches: bool,
    /// For a handler, the offset of the instruction that declares it, and its index there.
    pub handler: Option<(u32, usize)>,
}

#[derive(Clone, Copy)]
pub(super) enum Instruction {
    Move { to: Variable, from: Variable },
    Node(Operation),
}

/// A node whose inputs are consecutive variables, and whose results replace them.
#[derive(Clone, Copy)]
pub(super) struct Operation {
    pub op: Op,
    pub ty: Type,
    pub first: Variable,
    pub inputs: u32,
    pub results: u16,
    pub offset: u32,
    pub hint: Option<Frequency>,
    pub is_tail_call: bool,
}

impl Instruction {
    pub fn inputs(&self) -> Range<Variable> {
        match *self {
            Self::Move { from, .. } => from..from + 1,
            Self::Node(operation) => operation.inputs(),
        }
    }

    pub fn results(&self) -> Range<Variable> {
        match *self {
            Self::Move { to, .. } => to..to + 1,
            Self::Node(operation) => operation.results(),
        }
    }
}

impl Operation {
    /// An operation that stands for no instruction of the module.
    pub fn new(op: Op, ty: Type, first: Variable, inputs: u32, results: u16) -> Self {
        Self { op, ty, first, inputs, results, offset: 0, hint: None, is_tail_call: false }
    }

    pub fn inputs(&self) -> Range<Variable> {
        self.first..self.first + self.inputs
    }

    pub fn results(&self) -> Range<Variable> {
        self.first..self.first + u32::from(self.results)
    }
}

#[derive(Clone, Default)]
pub(super) enum Exit {
    /// The block is never started, since nothing leads to it.
    #[default]
    Unused,
    Jump(BlockId),
    Split(Split),
    /// A `Return` or a `Trap`.
    Leave(Operation),
}

impl Exit {
    pub fn inputs(&self) -> Range<Variable> {
        match self {
            Self::Split(split) => split.input..split.input + 1,
            Self::Leave(operation) => operation.inputs(),
            Self::Jump(_) | Self::Unused => 0..0,
        }
    }
}

#[derive(Clone)]
pub(super) struct Split {
    /// The branch's offset in the body.
    pub offset: u32,
    pub input: Variable,
    /// The cases of a switch; an `If` has none.
    pub cases: Option<Arc<[u32]>>,
    pub arms: SmallVec<[Arm; 2]>,
    pub hint: Option<Frequency>,
}

impl Code {
    /// The block of the function's first instruction. The entry block has no Wasm code, and leads
    /// to it.
    pub const FIRST_BLOCK: u32 = 1;

    /// The headers of the innermost loops around the switches that have this many cases or more.
    pub fn loops_around_switches(flow: &Flow, cases: usize) -> BlockMap<bool> {
        let is_wide = |&&block: &&BlockId| flow.successors(block).len() >= cases;
        let (mut headers, mut loops) = (BlockMap::new(), None);
        for &block in flow.order().iter().filter(is_wide) {
            let loops = loops.get_or_insert_with(|| Loops::new(flow));
            if let Some(id) = loops.innermost(block) {
                headers[loops[id].header] = true;
            }
        }
        headers
    }

    pub fn block_at(point: ResumePoint) -> BlockId {
        BlockId::from_u32(point.block.max(Self::FIRST_BLOCK))
    }

    /// The offset in the module at which a block starts. One without Wasm code starts with the body.
    pub fn start_of(&self, block: BlockId) -> u32 {
        let (body, block) = (self.blocks[BlockId::ENTRY].preceding_offset, &self.blocks[block]);
        block.start.map_or(block.preceding_offset.max(body), |start| body + start)
    }

    /// The type of a variable that is live at the start of a block.
    pub fn type_at(&self, block: BlockId, variable: Variable) -> Type {
        let slot = || self.blocks[block].stack[variable as usize - self.locals.len()];
        self.locals.get(variable as usize).copied().unwrap_or_else(slot)
    }

    pub fn flow(&self) -> Flow {
        let mut edges = Vec::with_capacity(2 * self.blocks.len());
        for (id, block) in &self.blocks {
            match &block.exit {
                Exit::Jump(target) => edges.push((id.as_u32(), *target)),
                Exit::Split(split) => {
                    edges.extend(split.arms.iter().map(|arm| (id.as_u32(), arm.target)));
                }
                Exit::Leave(_) | Exit::Unused => {}
            }
        }
        Flow::new(self.blocks.len(), &edges)
    }

    pub fn variables(&self, flow: &Flow) -> Variables {
        let mut variables = Variables::new(self.variable_count as usize);
        for &id in flow.order() {
            let block = &self.blocks[id];
            // A frame state holds the whole operand stack.
            for slot in 0..block.stack.len() {
                variables.read(id, (self.locals.len() + slot) as Variable);
            }
            for instruction in &self.instructions[block.instructions.clone()] {
                instruction.inputs().for_each(|input| variables.read(id, input));
                instruction.results().for_each(|result| variables.write(id, result));
            }
            block.exit.inputs().for_each(|input| variables.read(id, input));
        }
        variables
    }
}
