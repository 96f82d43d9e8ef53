//! A function's blocks, branches and calls, by the offsets at which their hints go.
//!
//! It comes from the decoder, so hints written for an outline land on the blocks they are meant for.

use cranelift_entity::PrimaryMap;

use super::code::{Block, Code, Exit, Instruction, Split};
use super::{LiftOptions, callee_type, decode};
use crate::hints::Frequency;
use crate::{BlockId, Module, Op};

pub(crate) struct Outline {
    pub blocks: PrimaryMap<BlockId, OutlineBlock>,
    /// Whether tail calls to itself make the whole function a loop.
    restarts: bool,
}

pub(crate) struct OutlineBlock {
    /// The instruction whose frequency hint is the block's. A block without code has none.
    pub start: Option<u32>,
    /// Roughly its number of instructions.
    pub size: usize,
    /// Whether the module has a [directive](Frequency::is_directive) for it.
    pub is_directed: bool,
    pub calls: Vec<Call>,
    pub ending: Ending,
    /// For an exception handler, the offset and index of its [count](crate::hints::Hint::Counts).
    pub handler: Option<(u32, usize)>,
}

pub(crate) struct Call {
    pub offset: u32,
    /// The function that a direct call calls.
    pub callee: Option<u32>,
    /// Whether a [directive](Frequency::is_directive) is in force here.
    pub is_directed: bool,
}

pub(crate) enum Ending {
    Jump(BlockId),
    /// A branch, with a target for each of its [counts](crate::hints::Hint::Counts).
    Split {
        offset: u32,
        targets: Vec<BlockId>,
        is_switch: bool,
    },
    Leave,
}

impl Outline {
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        match &self.blocks[block].ending {
            Ending::Jump(target) => std::slice::from_ref(target),
            Ending::Split { targets, .. } => targets,
            Ending::Leave => &[],
        }
    }

    /// Whether the block holds the function's first instruction, and is no loop.
    pub fn opens_function(&self, block: BlockId) -> bool {
        self.jump_target(BlockId::ENTRY) == Some(block) && !self.restarts
    }

    pub fn jump_target(&self, block: BlockId) -> Option<BlockId> {
        match self.blocks[block].ending {
            Ending::Jump(target) => Some(target),
            _ => None,
        }
    }
}

/// The outline of a function that `module` defines.
pub(crate) fn outline(module: &Module, function: u32) -> Outline {
    let code = decode::decode(module, function, LiftOptions::PLAIN);
    let body = module.functions[function as usize].body.as_ref().expect("it was decoded");
    let outline_block = |block: &Block| OutlineBlock {
        start: block.start,
        size: block.instructions.len() + usize::from(!matches!(block.exit, Exit::Jump(_))),
        is_directed: block.hint.is_some_and(Frequency::is_directive),
        calls: calls(module, &code, block, body.start as u32),
        handler: block.handler,
        ending: match &block.exit {
            // Exceptions are counted where they are caught, not on their way.
            _ if block.dispatches => Ending::Leave,
            Exit::Split(split) if block.tests_call => Ending::Jump(split.arms[1].target),
            &Exit::Jump(target) => Ending::Jump(target),
            Exit::Split(split) => ending(split),
            Exit::Leave(_) | Exit::Unused => Ending::Leave,
        },
    };
    Outline {
        blocks: code.blocks.values().map(outline_block).collect(),
        restarts: code.restart.is_some(),
    }
}

fn calls(module: &Module, code: &Code, block: &Block, body_start: u32) -> Vec<Call> {
    let call = |instruction: &Instruction| match instruction {
        Instruction::Node(operation) if callee_type(module, operation.op).is_some() => Some(Call {
            offset: operation.offset - body_start,
            callee: if let Op::Call(callee) = operation.op { Some(callee) } else { None },
            is_directed: operation.hint.is_some_and(Frequency::is_directive),
        }),
        _ => None,
    };
    code.instructions[block.instructions.clone()].iter().filter_map(call).collect()
}

fn ending(split: &Split) -> Ending {
    let arms = split.cases.as_deref().unwrap_or(&[0, 1]);
    let targets = arms.iter().map(|&arm| split.arms[arm as usize].target).collect();
    Ending::Split { offset: split.offset, targets, is_switch: split.cases.is_some() }
}
