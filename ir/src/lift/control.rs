//! Decodes structured control flow into blocks.

use wasmparser::{BlockType, Operator, ValType};

use super::code::Exit;
use super::decode::{Decoder, VALIDATED};
use super::exceptions::Try;
use crate::{BlockId, Module, Op, TrapCause, Type};

/// An open `block`, `loop`, `if` or `try`, or the function itself.
pub(super) struct Frame {
    ty: BlockType,
    /// The height of the operand stack below the parameters.
    pub height: usize,
    is_loop: bool,
    /// Where branches to the frame go. A `block` gets one only if there are any.
    pub label: Option<BlockId>,
    /// The false side of an `if` and its counter, until it is started.
    otherwise: Option<(BlockId, Option<u32>)>,
    /// The number of frames open inside this one that are wholly unreachable.
    skipped: u32,
    /// The index of the innermost frame, this one included, whose handlers apply in this one.
    pub catcher: Option<usize>,
    pub handlers: Option<Box<Try>>,
}

impl Frame {
    pub fn function(type_index: u32) -> Self {
        Self::new(BlockType::FuncType(type_index), 0)
    }

    fn new(ty: BlockType, height: usize) -> Self {
        Self {
            ty,
            height,
            is_loop: false,
            label: None,
            otherwise: None,
            skipped: 0,
            catcher: None,
            handlers: None,
        }
    }
}

fn parameters(module: &Module, ty: BlockType) -> &[ValType] {
    match ty {
        BlockType::FuncType(index) => module.signature(index).params(),
        _ => &[],
    }
}

fn results<'a>(module: &'a Module, ty: &'a BlockType) -> &'a [ValType] {
    match ty {
        BlockType::Empty => &[],
        BlockType::Type(result) => std::slice::from_ref(result),
        BlockType::FuncType(index) => module.signature(*index).results(),
    }
}

impl Decoder<'_> {
    /// Decodes `operator` if it is a control instruction.
    pub(super) fn control(&mut self, operator: &Operator<'_>) -> bool {
        match *operator {
            Operator::Nop => {}
            Operator::Block { blockty } => _ = self.open(blockty),
            Operator::Loop { blockty } => self.open_loop(blockty),
            Operator::If { blockty } => self.open_if(blockty),
            Operator::Else => self.start_else(),
            Operator::End => self.close(0),
            Operator::Delegate { relative_depth } => self.close(relative_depth),
            Operator::Br { relative_depth } => self.branch(relative_depth),
            Operator::BrIf { relative_depth } => self.branch_if(relative_depth),
            Operator::BrOnNull { relative_depth } => self.branch_on_null(relative_depth),
            Operator::BrOnNonNull { relative_depth } => self.branch_on_non_null(relative_depth),
            Operator::BrOnCast { relative_depth, to_ref_type, .. }
            | Operator::BrOnCastFail { relative_depth, to_ref_type, .. } => {
                self.push_test(to_ref_type.heap_type(), to_ref_type.is_nullable());
                if matches!(operator, Operator::BrOnCastFail { .. }) {
                    self.negate();
                }
                self.branch_if(relative_depth);
            }
            Operator::BrTable { ref targets } => self.branch_table(targets),
            Operator::Return => self.leave_function(),
            Operator::Unreachable => self.leave(Op::Trap(TrapCause::Unreachable), 0),
            Operator::Call { function_index } => self.call(Op::Call(function_index)),
            Operator::CallIndirect { type_index, table_index } => {
                let call = self.indirect_call(Some(table_index), type_index);
                self.call(call);
            }
            Operator::CallRef { type_index } => {
                let call = self.indirect_call(None, type_index);
                self.call(call);
            }
            Operator::ReturnCallRef { type_index } => {
                let call = self.indirect_call(None, type_index);
                self.tail_call(call);
            }
            Operator::ReturnCall { function_index } => self.tail_call(Op::Call(function_index)),
            Operator::ReturnCallIndirect { type_index, table_index } => {
                let call = self.indirect_call(Some(table_index), type_index);
                self.tail_call(call);
            }
            _ if self.exception_handling(operator) => {}
            _ => return false,
        }
        self.frequency = None;
        true
    }

    /// Follows the nesting of unreachable code until its frame goes on.
    pub(super) fn skip(&mut self, operator: &Operator<'_>) {
        let skipped = &mut self.frame(0).skipped;
        use Operator::{Block, Catch, CatchAll, Delegate, Else, End, If, Loop, Try, TryTable};
        match operator {
            Block { .. } | Loop { .. } | If { .. } | Try { .. } | TryTable { .. } => *skipped += 1,
            End | Delegate { .. } if *skipped > 0 => *skipped -= 1,
            Else | Catch { .. } | CatchAll | End | Delegate { .. } if *skipped == 0 => {
                self.control(operator);
            }
            _ => {}
        }
    }

    pub(super) fn frame(&mut self, depth: u32) -> &mut Frame {
        let index = self.frames.len() - 1 - depth as usize;
        &mut self.frames[index]
    }

    pub(super) fn open(&mut self, ty: BlockType) -> &mut Frame {
        let height = self.stack.len() - parameters(self.module, ty).len();
        let catcher = self.catcher(0);
        self.frames.push(Frame { catcher, ..Frame::new(ty, height) });
        self.frame(0)
    }

    fn open_loop(&mut self, ty: BlockType) {
        let header = self.new_block();
        self.finish(Exit::Jump(header));
        self.start(header);
        self.code.blocks[header].start = Some(self.hint_offset);
        self.code.blocks[header].hint = self.frequency_hint();
        let frame = self.open(ty);
        (frame.is_loop, frame.label) = (true, Some(header));
    }

    fn open_if(&mut self, ty: BlockType) {
        let (then, otherwise) = (self.new_block(), self.new_block());
        self.finish_with_if(then, otherwise);
        self.open(ty).otherwise = Some((otherwise, self.counter(1)));
        self.start(then);
        self.count(self.counter(0));
    }

    fn start_else(&mut self) {
        if self.block.is_some() {
            self.branch(0);
        }
        let frame = self.frame(0);
        let (ty, height, otherwise) = (frame.ty, frame.height, frame.otherwise.take());
        self.reset_stack(height, parameters(self.module, ty));
        let (block, counter) = otherwise.expect(VALIDATED);
        self.start(block);
        self.count(counter);
    }

    /// Exceptions that a `try` does not catch go on as if thrown in the frame at `depth` outside.
    fn close(&mut self, depth: u32) {
        if self.frame(0).otherwise.is_some() {
            self.start_else();
        }
        if self.frame(0).handlers.is_some() && self.block.is_some() {
            self.branch(0);
        }
        let Frame { ty, height, is_loop, label, handlers, .. } =
            self.frames.pop().expect(VALIDATED);
        if let Some(handlers) = handlers {
            self.finish_try(*handlers, height, depth);
        }
        if let Some(label) = label.filter(|_| !is_loop) {
            self.finish(Exit::Jump(label));
            self.reset_stack(height, results(self.module, &ty));
            self.start(label);
        }
        if self.frames.is_empty() && self.block.is_some() {
            self.leave_function();
        }
    }

    fn reset_stack(&mut self, height: usize, types: &[ValType]) {
        self.stack.truncate(height);
        for &ty in types {
            self.push(ty.into());
        }
    }

    pub(super) fn leave_function(&mut self) {
        self.leave(Op::Return, self.module.function_type(self.function).results().len());
    }

    pub(super) fn leave(&mut self, op: Op, inputs: usize) {
        let operation = self.take_inputs(op, Type::Void, inputs);
        self.finish(Exit::Leave(operation));
    }

    pub(super) fn label(&mut self, depth: u32) -> BlockId {
        let label = self.frame(depth).label.unwrap_or_else(|| self.new_block());
        *self.frame(depth).label.insert(label)
    }

    /// How many values a branch carries that are not yet where its target expects them, given the
    /// stack's `height` at the branch.
    pub(super) fn misplaced_values(&mut self, depth: u32, height: usize) -> usize {
        let Frame { ty, is_loop, height: base, .. } = *self.frame(depth);
        let types = if is_loop { parameters(self.module, ty) } else { results(self.module, &ty) };
        if base + types.len() == height { 0 } else { types.len() }
    }

    pub(super) fn branch(&mut self, depth: u32) {
        let count = self.misplaced_values(depth, self.stack.len());
        let height = self.frame(depth).height;
        for index in 0..count {
            self.assign(self.slot(height + index), self.top(count - index));
        }
        let label = self.label(depth);
        self.finish(Exit::Jump(label));
    }
}
