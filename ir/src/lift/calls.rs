//! Decodes calls and tail calls. A function's tail call to itself becomes a loop.

use smallvec::SmallVec;

use super::code::{Code, Exit, Instruction};
use super::decode::Decoder;
use crate::{BlockId, IndirectCall, Op, TrapCause, Type};

impl Decoder<'_> {
    pub(super) fn call(&mut self, op: Op) {
        let (height, catcher) = (self.stack.len() - self.input_count(op), self.catcher(0));
        self.call_node(op, catcher.is_some());
        if catcher.is_some() {
            self.test_call(height, catcher);
        }
    }

    /// The function's own handlers do not apply to a tail call.
    pub(super) fn tail_call(&mut self, op: Op) {
        if op == Op::Call(self.function) {
            return self.start_over();
        }
        let index = self.call_node(op, false);
        if let Instruction::Node(call) = &mut self.code.instructions[index] {
            call.is_tail_call = true;
        }
        self.leave_function();
    }

    /// The operation of an indirect call whose slot is on top of the stack.
    pub(super) fn indirect_call(&mut self, table: Option<u32>, type_index: u32) -> Op {
        if table.is_none() {
            self.check_not_null(self.stack.len() - 1, TrapCause::NullFunction);
        }
        let call = IndirectCall { table, type_index: self.module.canonical_type(type_index) };
        self.count_callee(call);
        Op::CallIndirect(call)
    }

    fn input_count(&self, op: Op) -> usize {
        let ty = super::callee_type(self.module, op).expect("the operation is a call");
        // The class lists the arguments as one input.
        ty.params().len() + op.class().operands().len() - 1
    }

    fn call_node(&mut self, op: Op, catches: bool) -> usize {
        let ty = super::callee_type(self.module, op).expect("the operation is a call");
        let results = ty.results().iter().map(|&ty| ty.into()).chain(catches.then_some(Type::I32));
        let results: SmallVec<[Type; 4]> = results.collect();
        self.operation(op, Type::Void, self.input_count(op), results.into_iter())
    }

    /// Sets the parameters and jumps to the one block that clears the other locals.
    fn start_over(&mut self) {
        let parameters = self.module.function_type(self.function).params().len() as u32;
        let first = self.pop(parameters as usize);
        (0..parameters).for_each(|index| self.assign(index, first + index));
        if let Some(restart) = self.code.restart {
            return self.finish(Exit::Jump(restart));
        }
        let restart = self.new_block();
        self.code.restart = Some(restart);
        self.finish(Exit::Jump(restart));
        let stack = std::mem::take(&mut self.stack);
        self.start(restart);
        for local in parameters..self.code.locals.len() as u32 {
            self.push_zero(self.code.locals[local as usize]);
            let zero = self.pop(1);
            self.assign(local, zero);
        }
        self.finish(Exit::Jump(BlockId::from_u32(Code::FIRST_BLOCK)));
        self.stack = stack;
    }
}
