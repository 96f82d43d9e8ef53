//! Decodes structured control flow into blocks, and branch hints into probabilities.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use wasmparser::{BlockType, BrTable, Operator, ValType};

use super::code::{Exit, Split};
use super::decode::{Decoder, VALIDATED};
use super::exceptions::Try;
use crate::hints::Frequency;
use crate::ssa::Arm;
use crate::{BlockId, Module, Op, Probability, Relation, TrapCause, Type};

/// What a branch hint says without counts: rare enough to defer, and to unroll the loop it leaves.
const UNLIKELY: Probability = Probability::ratio(1, 128);

/// An open `block`, `loop`, `if` or `try`, or the function itself.
pub(super) struct Frame {
    ty: BlockType,
    /// The height of the operand stack below the parameters.
    pub height: usize,
    is_loop: bool,
    /// Where branches to the frame go. A `block` gets one only if there are any.
    label: Option<BlockId>,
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

    fn label(&mut self, depth: u32) -> BlockId {
        let label = self.frame(depth).label.unwrap_or_else(|| self.new_block());
        *self.frame(depth).label.insert(label)
    }

    /// How many values a branch carries that are not yet where its target expects them, given the
    /// stack's `height` at the branch.
    fn misplaced_values(&mut self, depth: u32, height: usize) -> usize {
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

    /// The block that a split takes to branch, while the split's input is still on the stack: the
    /// label, or a block that [`Self::fill_edge`] makes count the branch and move the values first.
    fn edge(&mut self, depth: u32) -> BlockId {
        match self.misplaced_values(depth, self.stack.len() - 1) {
            0 if self.module.counters().is_none() => self.label(depth),
            _ => self.new_block(),
        }
    }

    fn fill_edge(&mut self, edge: BlockId, depth: u32, counter: Option<u32>) {
        if self.frame(depth).label != Some(edge) {
            self.start(edge);
            self.count(counter);
            self.branch(depth);
        }
    }

    fn branch_if(&mut self, depth: u32) {
        let (taken, next) = (self.edge(depth), self.new_block());
        self.finish_with_if(taken, next);
        self.fill_edge(taken, depth, self.counter(0));
        self.start(next);
        self.count(self.counter(1));
    }

    /// The branch drops the reference, so it always has a block of its own.
    fn branch_on_null(&mut self, depth: u32) {
        self.push_comparison(self.stack.len() - 1, Relation::Eq, 0);
        let (taken, next) = (self.new_block(), self.new_block());
        self.finish_with_if(taken, next);
        self.pop(1);
        self.fill_edge(taken, depth, self.counter(0));
        self.push(Type::Ref);
        self.start(next);
        self.count(self.counter(1));
    }

    fn branch_on_non_null(&mut self, depth: u32) {
        self.push_comparison(self.stack.len() - 1, Relation::Ne, 0);
        self.branch_if(depth);
        self.pop(1);
    }

    fn counts(&self) -> Option<&[u64]> {
        self.hints.counts(self.hint_offset).filter(|_| self.trusts_profile)
    }

    fn finish_with_if(&mut self, if_true: BlockId, if_false: BlockId) {
        let likely = self.hints.branch(self.hint_offset).filter(|_| self.trusts_profile);
        let arms = match (self.counts(), likely) {
            // Counts yield to a branch hint that someone changed.
            (Some(&[yes, no]), _) if likely.is_none_or(|likely| likely == (yes >= no)) => {
                counted_arms(&[if_true, if_false], &[yes, no])
            }
            (_, Some(likely)) => {
                let probability = if likely { UNLIKELY.complement() } else { UNLIKELY };
                smallvec![arm(if_true, probability), arm(if_false, probability.complement())]
            }
            (_, None) => counted_arms(&[if_true, if_false], &[0, 0]),
        };
        self.finish_with_split(None, arms);
    }

    pub(super) fn finish_with_split(
        &mut self,
        cases: Option<Arc<[u32]>>,
        arms: SmallVec<[Arm; 2]>,
    ) {
        let (offset, input, hint) = (self.hint_offset, self.pop(1), self.frequency);
        self.finish(Exit::Split(Split { offset, input, cases, arms, hint }));
    }

    fn branch_table(&mut self, table: &BrTable<'_>) {
        let entries = table.targets().map(|depth| depth.expect(VALIDATED)).chain([table.default()]);
        let (mut depths, mut arm_of_depth) = (Vec::new(), FxHashMap::default());
        let mut counters = Vec::new();
        let cases: Arc<[u32]> = entries
            .enumerate()
            .map(|(entry, depth)| {
                *arm_of_depth.entry(depth).or_insert_with(|| {
                    counters.push(self.counter(entry));
                    depths.push(depth);
                    depths.len() as u32 - 1
                })
            })
            .collect();
        if let [depth] = depths[..] {
            self.pop(1);
            self.count(counters[0]);
            return self.branch(depth);
        }
        self.start_resumable_block();
        let mut totals = vec![0_u64; depths.len()];
        let counts = self.counts().filter(|all| all.len() == cases.len());
        for (&arm, &count) in cases.iter().zip(counts.unwrap_or_default()) {
            totals[arm as usize] = totals[arm as usize].saturating_add(count);
        }
        let edges: Vec<_> = depths.iter().map(|&depth| self.edge(depth)).collect();
        self.finish_with_split(Some(cases), counted_arms(&edges, &totals));
        for ((edge, depth), counter) in edges.into_iter().zip(depths).zip(counters) {
            self.fill_edge(edge, depth, counter);
        }
    }
}

pub(super) fn arm(target: BlockId, probability: Probability) -> Arm {
    Arm { target, probability, hint: None }
}

/// Arms in proportion to how often each was taken; unknown if none ever was.
fn counted_arms(targets: &[BlockId], counts: &[u64]) -> SmallVec<[Arm; 2]> {
    let total: f64 = counts.iter().map(|&count| count as f64).sum();
    let counted = |(&target, &count): (&BlockId, &u64)| match count {
        _ if total == 0.0 => arm(target, Probability::UNKNOWN),
        0 => Arm { hint: Some(Frequency::NEVER_SEEN), ..arm(target, Probability::NEVER) },
        _ => arm(target, Probability::from_f64(count as f64 / total)),
    };
    targets.iter().zip(counts).map(counted).collect()
}
