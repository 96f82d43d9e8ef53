//! Reads a body's operators into [`Code`], tracking the types on the operand stack.

use cranelift_entity::PrimaryMap;
use wasmparser::Operator;

use super::code::{Block, Code, Exit, Instruction, Operation};
use super::control::Frame;
use super::{LiftOptions, operators};
use crate::hints::{Frequency, FunctionHints};
use crate::ssa::Variable;
use crate::{BlockId, FrameLayout, Module, Op, Relation, Sign, Type, When};

pub(super) const VALIDATED: &str = "the module was validated";

pub(super) struct Decoder<'a> {
    pub module: &'a Module,
    pub function: u32,
    pub hints: &'a FunctionHints,
    pub code: Code,
    pub stack: Vec<Type>,
    pub frames: Vec<Frame>,
    /// The block being filled, or `None` in unreachable code.
    pub block: Option<BlockId>,
    /// The block that began the current run of straight-line code, which frame states may split.
    leader: BlockId,
    /// The current operator's offset in the module, and in its body as hints count it.
    pub offset: u32,
    pub hint_offset: u32,
    /// The frequency hint in force.
    pub frequency: Option<Frequency>,
    pub trusts_profile: bool,
    frame_states: bool,
}

/// Decodes a defined function. If there are to be frame states, a block starts at each.
pub(super) fn decode(module: &Module, function: u32, options: LiftOptions<'_>) -> Code {
    let body = module.body(function).expect("the function is defined");
    let ty = module.function_type(function);
    let mut locals: Vec<Type> = ty.params().iter().map(|&ty| ty.into()).collect();
    for group in body.get_locals_reader().expect(VALIDATED) {
        let (count, ty) = group.expect(VALIDATED);
        locals.extend(std::iter::repeat_n(Type::from(ty), count as usize));
    }
    let mut decoder = Decoder {
        module,
        function,
        hints: module.hints.function(function),
        code: Code {
            variable_count: locals.len() as u32,
            locals,
            instructions: Vec::with_capacity(body.as_bytes().len() / 2),
            blocks: PrimaryMap::new(),
            restart: None,
        },
        stack: Vec::new(),
        frames: vec![Frame::function(module.functions[function as usize].type_index)],
        block: None,
        leader: BlockId::ENTRY,
        offset: body.range().start as u32,
        hint_offset: 0,
        frequency: None,
        trusts_profile: options.trusts_profile,
        frame_states: options.has_frame_states(),
    };
    let entry = decoder.new_block();
    decoder.start(entry);
    decoder.count(decoder.counter(0));
    decoder.start_next_block();
    let mut reader = body.get_operators_reader().expect(VALIDATED);
    let is_hinted = !decoder.hints.is_empty();
    while !reader.eof() {
        decoder.offset = reader.original_position() as u32;
        decoder.hint_offset = decoder.offset - body.range().start as u32;
        let operator = reader.read().expect(VALIDATED);
        if is_hinted {
            decoder.note_frequency(&operator);
        }
        decoder.operator(&operator);
    }
    decoder.code
}

impl Decoder<'_> {
    /// The hint on the current operator. Without trust in the profile, only orders count.
    pub fn frequency_hint(&self) -> Option<Frequency> {
        let hint = self.hints.frequency(self.hint_offset);
        hint.filter(|hint| self.trusts_profile || hint.is_directive())
    }

    fn note_frequency(&mut self, operator: &Operator<'_>) {
        let Some(hint) = self.frequency_hint() else { return };
        self.frequency = Some(hint);
        // A hint on a loop is about its header, not the block before it.
        if self.block.is_some() && !matches!(operator, Operator::Loop { .. }) {
            self.code.blocks[self.leader].hint.get_or_insert(hint);
        }
    }

    fn operator(&mut self, operator: &Operator<'_>) {
        let Some(block) = self.block else { return self.skip(operator) };
        if !matches!(operator, Operator::Loop { .. } | Operator::Else | Operator::End) {
            self.code.blocks[block].start.get_or_insert(self.hint_offset);
        }
        match *operator {
            Operator::LocalGet { local_index } => {
                let to = self.push(self.code.locals[local_index as usize]);
                self.assign(to, local_index);
            }
            Operator::LocalSet { local_index } => {
                let from = self.pop(1);
                self.assign(local_index, from);
            }
            Operator::LocalTee { local_index } => self.assign(local_index, self.top(1)),
            Operator::I32Const { value } => self.node(Op::Const(value.into()), Type::I32),
            Operator::I64Const { value } => self.node(Op::Const(value), Type::I64),
            _ => match operators::plain(operator) {
                Some((op, ty)) => self.node(op, ty),
                None => {
                    let known = self.control(operator)
                        || self.memory_access(operator)
                        || self.with_immediates(operator)
                        || self.wide_arithmetic(operator)
                        || self.relaxed_simd(operator)
                        || self.reference(operator)
                        || self.struct_operator(operator)
                        || self.array_operator(operator);
                    assert!(known, "validation admits only operators that can be lifted");
                }
            },
        }
    }

    fn with_immediates(&mut self, operator: &Operator<'_>) -> bool {
        use Operator as W;
        use Sign::{Signed, Unsigned};
        use Type::{F32, F32x4, F64, F64x2, I8x16, I16x8, I32, I32x4, I64, I64x2, Ref, Void};
        let (op, ty) = match *operator {
            W::Drop => {
                self.pop(1);
                return true;
            }
            W::Select | W::TypedSelect { .. } => (Op::Select, self.peek(2).storage()),
            W::F32Const { value } => (Op::Const((value.bits() as i32).into()), F32),
            W::F64Const { value } => (Op::Const(value.bits() as i64), F64),
            W::V128Const { value } => (Op::VectorConst(*value.bytes()), Type::V128),
            W::RefNull { .. } => (Op::Const(0), Ref),
            W::RefFunc { function_index } => (Op::FunctionRef(function_index), Ref),
            W::I32Eqz | W::I64Eqz | W::RefIsNull => {
                self.node(Op::Const(0), self.peek(1));
                (Op::Compare(Relation::Eq), I32)
            }
            W::V128AndNot => {
                self.node(Op::Not, Type::V128);
                (Op::And, Type::V128)
            }

            W::GlobalGet { global_index } => {
                let ty = Type::from(self.module.globals[global_index as usize].ty.content_type);
                match self.module.constant_global(global_index) {
                    Some(bits) if ty.is_vector() => (Op::VectorConst(bits.to_le_bytes()), ty),
                    Some(bits) => (Op::Const(ty.wrap(bits as i64)), ty),
                    None => (Op::GlobalGet(global_index), ty),
                }
            }
            W::GlobalSet { global_index } => (Op::GlobalSet(global_index), Void),
            W::MemorySize { mem } => (Op::MemorySize(mem), self.module.address_type(mem)),
            W::MemoryGrow { mem } => (Op::MemoryGrow(mem), self.peek(1)),
            W::MemoryCopy { dst_mem, src_mem } => (Op::MemoryCopy(dst_mem, src_mem), Void),
            W::MemoryFill { mem } => (Op::MemoryFill(mem), Void),
            W::MemoryInit { mem, data_index } => (Op::MemoryInit(mem, data_index), Void),
            W::DataDrop { data_index } => (Op::DataDrop(data_index), Void),
            W::TableGet { table } => (Op::TableGet(table), Ref),
            W::TableSet { table } => (Op::TableSet(table), Void),
            W::TableSize { table } => (Op::TableSize(table), self.module.slot_type(table)),
            W::TableGrow { table } => (Op::TableGrow(table), self.peek(1)),
            W::TableFill { table } => (Op::TableFill(table), Void),
            W::TableCopy { dst_table, src_table } => (Op::TableCopy(dst_table, src_table), Void),
            W::TableInit { table, elem_index } => (Op::TableInit(table, elem_index), Void),
            W::ElemDrop { elem_index } => (Op::ElemDrop(elem_index), Void),

            W::I8x16Shuffle { lanes } => (Op::Shuffle(lanes), I8x16),
            W::I8x16ExtractLaneS { lane } => (Op::ExtractLane(I8x16, lane, Signed), I32),
            W::I8x16ExtractLaneU { lane } => (Op::ExtractLane(I8x16, lane, Unsigned), I32),
            W::I16x8ExtractLaneS { lane } => (Op::ExtractLane(I16x8, lane, Signed), I32),
            W::I16x8ExtractLaneU { lane } => (Op::ExtractLane(I16x8, lane, Unsigned), I32),
            W::I32x4ExtractLane { lane } => (Op::ExtractLane(I32x4, lane, Unsigned), I32),
            W::I64x2ExtractLane { lane } => (Op::ExtractLane(I64x2, lane, Unsigned), I64),
            W::F32x4ExtractLane { lane } => (Op::ExtractLane(F32x4, lane, Unsigned), F32),
            W::F64x2ExtractLane { lane } => (Op::ExtractLane(F64x2, lane, Unsigned), F64),
            W::I8x16ReplaceLane { lane } => (Op::ReplaceLane(lane), I8x16),
            W::I16x8ReplaceLane { lane } => (Op::ReplaceLane(lane), I16x8),
            W::I32x4ReplaceLane { lane } => (Op::ReplaceLane(lane), I32x4),
            W::I64x2ReplaceLane { lane } => (Op::ReplaceLane(lane), I64x2),
            W::F32x4ReplaceLane { lane } => (Op::ReplaceLane(lane), F32x4),
            W::F64x2ReplaceLane { lane } => (Op::ReplaceLane(lane), F64x2),
            _ => return false,
        };
        self.node(op, ty);
        true
    }

    /// Adds a node that takes as many inputs from the stack as its class has.
    pub fn node(&mut self, op: Op, ty: Type) {
        let results = (ty != Type::Void).then_some(ty);
        self.operation(op, ty, op.class().operands().len(), results.into_iter());
    }

    /// Adds a node that takes `inputs` values from the stack, and gives its instruction's index.
    pub fn operation(
        &mut self,
        op: Op,
        ty: Type,
        inputs: usize,
        results: impl ExactSizeIterator<Item = Type>,
    ) -> usize {
        self.start_block_for_state(op, When::Before);
        let mut operation = self.take_inputs(op, ty, inputs);
        operation.results = results.len() as u16;
        self.code.instructions.push(Instruction::Node(operation));
        for ty in results {
            self.push(ty);
        }
        self.start_block_for_state(op, When::After);
        self.code.instructions.len() - 1
    }

    pub fn take_inputs(&mut self, op: Op, ty: Type, inputs: usize) -> Operation {
        let (first, offset, hint) = (self.pop(inputs), self.offset, self.frequency);
        let inputs = inputs as u32;
        Operation { op, ty, first, inputs, results: 0, offset, hint, is_tail_call: false }
    }

    fn start_block_for_state(&mut self, op: Op, when: When) {
        if op.class().takes_state(when) {
            self.start_resumable_block();
        }
    }

    /// Makes this a place that a frame state can refer to, if there are to be any.
    pub fn start_resumable_block(&mut self) {
        if self.frame_states {
            let leader = self.leader;
            self.start_next_block();
            self.leader = leader;
        }
    }

    pub fn start_next_block(&mut self) {
        let next = self.new_block();
        self.finish(Exit::Jump(next));
        self.start(next);
    }

    pub fn assign(&mut self, to: Variable, from: Variable) {
        self.code.instructions.push(Instruction::Move { to, from });
    }

    /// Pushes the default value of a type.
    pub fn push_zero(&mut self, ty: Type) {
        self.node(if ty.is_vector() { Op::VectorConst([0; 16]) } else { Op::Const(0) }, ty);
    }

    /// Pushes a copy of the stack slot at `height`.
    pub fn copy_to_top(&mut self, height: usize) {
        let copy = self.push(self.stack[height]);
        self.assign(copy, self.slot(height));
    }

    /// Drops the slots from `height` up to the top `count`, which move down in their place.
    pub fn keep_top(&mut self, count: usize, height: usize) {
        let first = self.stack.len() - count;
        for index in 0..count {
            self.assign(self.slot(height + index), self.slot(first + index));
        }
        self.stack.drain(height..first);
    }

    /// The variable of the stack slot at `height`.
    pub fn slot(&self, height: usize) -> Variable {
        (self.code.locals.len() + height) as Variable
    }

    /// The variable of the lowest of the top `count` slots.
    pub fn top(&self, count: usize) -> Variable {
        self.slot(self.stack.len() - count)
    }

    /// The type of the lowest of the top `count` slots.
    pub fn peek(&self, count: usize) -> Type {
        self.stack[self.stack.len() - count]
    }

    pub fn push(&mut self, ty: Type) -> Variable {
        self.stack.push(ty.storage());
        self.code.variable_count = self.code.variable_count.max(self.top(0));
        self.top(1)
    }

    pub fn pop(&mut self, count: usize) -> Variable {
        self.stack.truncate(self.stack.len() - count);
        self.top(0)
    }

    pub fn new_block(&mut self) -> BlockId {
        self.code.blocks.push(Block::default())
    }

    pub fn start(&mut self, id: BlockId) {
        let block = &mut self.code.blocks[id];
        block.instructions.start = self.code.instructions.len();
        block.preceding_offset = self.offset;
        // With more values there will be no frame states after all.
        if self.frame_states && self.code.variable_count <= FrameLayout::MAX_VALUES {
            block.stack = self.stack.as_slice().into();
        }
        (self.block, self.leader) = (Some(id), id);
    }

    /// Ends the current block, if the code is reachable.
    pub fn finish(&mut self, exit: Exit) {
        if let Some(id) = self.block.take() {
            self.code.blocks[id].instructions.end = self.code.instructions.len();
            self.code.blocks[id].exit = exit;
        }
    }
}
