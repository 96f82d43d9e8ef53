//! Moves variables that [sprawl](crate::RangeBudget) into the stack frame.
//!
//! A block's first read of one then follows a `SlotGet`, and each write is followed by a `SlotSet`,
//! so that it is never live from one block to the next.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use super::callee_type;
use super::code::{Code, Instruction, Operation};
use crate::ssa::Variable;
use crate::{BlockId, Flow, Module, Op, Type};

/// Rewrites `code`, given the variables that sprawl in ascending order, and those that have `initial` values.
pub(super) fn keep_in_frame(
    module: &Module,
    code: &mut Code,
    flow: &Flow,
    sprawling: &[Variable],
    initial: &[(Variable, Type)],
) {
    let types = vec![Type::Void; code.variable_count as usize];
    let offset = code.start_of(BlockId::ENTRY);
    let mut rewriter = Rewriter {
        module,
        sprawling,
        offset,
        types,
        retyped: Vec::new(),
        present: FxHashSet::default(),
        out: Vec::new(),
    };
    initial.iter().for_each(|&(variable, ty)| rewriter.store(variable, ty));

    // A place on the operand stack has the type that it had in any one predecessor.
    let (mut pending, mut seen) = (vec![(BlockId::ENTRY, initial.len())], EntitySet::new());
    let mut first = 0;
    while let Some((id, retyped_in_predecessor)) = pending.pop() {
        for (variable, ty) in rewriter.retyped.drain(retyped_in_predecessor..).rev() {
            rewriter.types[variable as usize] = ty;
        }
        let block = &mut code.blocks[id];
        code.instructions[block.instructions.clone()].iter().for_each(|&it| rewriter.rewrite(it));
        block.exit.inputs().for_each(|input| rewriter.load(input));
        block.instructions = first..rewriter.out.len();
        (first, rewriter.present) = (rewriter.out.len(), FxHashSet::default());
        let unseen = flow.successors(id).iter().filter(|&&next| seen.insert(next));
        pending.extend(unseen.map(|&next| (next, rewriter.retyped.len())));
    }
    code.instructions = rewriter.out;
}

struct Rewriter<'a> {
    module: &'a Module,
    sprawling: &'a [Variable],
    /// Where the body starts, which is the position of the accesses.
    offset: u32,
    types: Vec<Type>,
    /// The earlier types of the variables that were written on the way to the current block.
    retyped: Vec<(Variable, Type)>,
    /// The variables that the current block has read or written.
    present: FxHashSet<Variable>,
    out: Vec<Instruction>,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, instruction: Instruction) {
        instruction.inputs().for_each(|input| self.load(input));
        self.out.push(instruction);
        for (index, result) in instruction.results().enumerate() {
            let ty = self.result_type(instruction, index).storage();
            self.store(result, ty);
        }
    }

    fn result_type(&self, instruction: Instruction, index: usize) -> Type {
        match instruction {
            Instruction::Move { from, .. } => self.types[from as usize],
            Instruction::Node(Operation { op, ty, .. }) => match callee_type(self.module, op) {
                // What a call that catches has thrown comes after its results.
                Some(callee) => callee.results().get(index).map_or(Type::I32, |&ty| ty.into()),
                None => ty,
            },
        }
    }

    fn load(&mut self, variable: Variable) {
        let ty = self.types[variable as usize];
        if !self.present.contains(&variable) {
            self.access(Operation::new(Op::SlotGet(variable, ty), ty, variable, 0, 1));
        }
    }

    fn store(&mut self, variable: Variable, ty: Type) {
        self.retyped.push((variable, std::mem::replace(&mut self.types[variable as usize], ty)));
        self.access(Operation::new(Op::SlotSet(variable, ty), Type::Void, variable, 1, 0));
    }

    fn access(&mut self, operation: Operation) {
        if self.sprawling.binary_search(&operation.first).is_ok() {
            self.present.insert(operation.first);
            self.out.push(Instruction::Node(Operation { offset: self.offset, ..operation }));
        }
    }
}
