//! Gives decoded code the entries of a body that takes up stored frames.
//!
//! The entry block searches for the frame's id among the resume points. Each point has a block
//! that loads the variables that are live there and jumps into the code, even into a loop.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::code::{Block, Code, Exit, Instruction, Operation, Split};
use super::{Checkpoints, LiftOptions, detours};
use crate::ssa::{Arm, Variable};
use crate::{
    BlockId, Flow, FrameLayout, Groups, Module, Op, Probability, Relation, ResumePoint, Type,
};

/// Comparing an id and adding an offset each take two variables.
const TEMPORARIES: u32 = 2;

/// Makes the code start at the entries of `options` and nowhere else, given the variables that are
/// `live` at each of its blocks. Gives the variable that is to hold the stored frame's address.
pub(super) fn add(
    module: &Module,
    function: u32,
    code: &mut Code,
    flow: &Flow,
    live: &Groups<Variable>,
    options: LiftOptions<'_>,
) -> Variable {
    // One spare slot comes first, since a resumed call's argument may lie above the stack.
    let frame = code.variable_count + 1;
    code.variable_count = frame + 1 + TEMPORARIES;
    let detours = detours::add(code, flow, options.entries, options.reentries);
    let is_generic = options.checkpoints == Checkpoints::Nowhere;
    let mut entries = Entries { module, function, is_generic, code, live, detours, frame };
    let search = entries.search(options.entries);
    code.blocks[BlockId::ENTRY].exit = Exit::Jump(search);
    frame
}

struct Entries<'a> {
    module: &'a Module,
    function: u32,
    /// Whether each resumption is reported as a failed guard of the function.
    is_generic: bool,
    code: &'a mut Code,
    /// The variables that are live at the start of each original block.
    live: &'a Groups<Variable>,
    /// The blocks that a resumed frame runs in place of the originals.
    detours: FxHashMap<BlockId, BlockId>,
    /// The variable that holds the frame's address. The temporaries follow it.
    frame: Variable,
}

impl Entries<'_> {
    fn search(&mut self, points: &[ResumePoint]) -> BlockId {
        // A function that gave up speculating starts here on every call, so the start goes first.
        let (middle, probability) = match points {
            &[point] => return self.entry(point),
            [ResumePoint::START, ..] => (1, Probability::ratio(255, 256)),
            _ => (points.len() / 2, Probability::EVEN),
        };
        let (below, above) = points.split_at(middle);
        let arm = |target, probability| Arm { target, probability, hint: None };
        let arms = smallvec![
            arm(self.search(below), probability),
            arm(self.search(above), probability.complement())
        ];
        let (first, id) = (self.code.instructions.len(), self.frame + 1);
        self.load(id, Type::I64, 0);
        self.node(Op::Const(above[0].id()), Type::I64, id + 1, 0, 1);
        self.node(Op::Compare(Relation::Lt), Type::I32, id, 2, 1);
        self.block(
            first,
            Exit::Split(Split { offset: 0, input: id, cases: None, arms, hint: None }),
        )
    }

    fn entry(&mut self, point: ResumePoint) -> BlockId {
        let (first, target) = (self.code.instructions.len(), Code::block_at(point));
        let mut variables = self.live.get(target.as_u32()).to_vec();
        if point == ResumePoint::START {
            variables =
                (0..self.module.function_type(self.function).params().len() as u32).collect();
        } else if self.is_generic {
            let block = if point.callee.is_none() { point.block } else { 0 };
            self.node(Op::NoteFailure(self.function, block), Type::Void, self.frame, 0, 0);
        }
        // A call that catches has one more value, which the code after it tests first.
        let results = point.callee.map_or(0, |callee| {
            let catches = self.code.blocks[target].tests_call;
            self.module.function_type(callee).results().len() + usize::from(catches)
        });
        let mut layout = FrameLayout::at(0);
        for &variable in &variables[..variables.len() - results] {
            let ty = self.code.type_at(target, variable);
            self.load(variable, ty, layout.push(ty));
        }
        if let Some(callee) = point.callee {
            self.finish_call(target, callee, results, layout.end());
        }
        self.block(first, Exit::Jump(*self.detours.get(&target).unwrap_or(&target)))
    }

    /// Runs the callee's stored frame, and puts its results where the code after the call has them.
    fn finish_call(&mut self, after: BlockId, callee: u32, results: usize, next_frame: i32) {
        let (address, block) = (self.frame + 1, &self.code.blocks[after]);
        let slot = (self.code.locals.len() + block.stack.len() - results) as Variable;
        let offset = block.preceding_offset;
        self.code.instructions.push(Instruction::Move { to: address, from: self.frame });
        self.node(Op::Const(next_frame.into()), Type::I64, address + 1, 0, 1);
        self.node(Op::Add, Type::I64, address, 2, 1);
        self.code.instructions.push(Instruction::Move { to: slot, from: address });
        self.node(Op::CallGeneric(callee), Type::Void, slot, 1, results as u16).offset = offset;
    }

    fn load(&mut self, variable: Variable, ty: Type, offset: i32) {
        self.code.instructions.push(Instruction::Move { to: variable, from: self.frame });
        self.node(Op::ReadField(offset), ty, variable, 1, 1);
    }

    fn node(
        &mut self,
        op: Op,
        ty: Type,
        first: Variable,
        inputs: u32,
        results: u16,
    ) -> &mut Operation {
        let offset = self.code.blocks[BlockId::ENTRY].preceding_offset;
        let operation = Operation { offset, ..Operation::new(op, ty, first, inputs, results) };
        match self.code.instructions.push_mut(Instruction::Node(operation)) {
            Instruction::Node(operation) => operation,
            Instruction::Move { .. } => unreachable!("a node was just added"),
        }
    }

    fn block(&mut self, first: usize, exit: Exit) -> BlockId {
        let instructions = first..self.code.instructions.len();
        self.code.blocks.push(Block { instructions, exit, ..Block::default() })
    }
}
