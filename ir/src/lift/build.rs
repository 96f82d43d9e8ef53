//! Builds the graph of decoded code, with its positions and frame states.

use super::code::{Code, Exit, Instruction, Operation, Split};
use super::{Checkpoints, LiftOptions, callee_type, draft};
use crate::hints::Frequency;
use crate::ssa::{Arm, Assembler, Variable};
use crate::{
    BlockId, Flow, Groups, Module, NodeId, Nodes, Op, Position, ResumePoint, Role, Type, When,
};

pub(super) struct Lifter<'a> {
    pub module: &'a Module,
    pub function: u32,
    pub code: &'a Code,
    pub flow: &'a Flow,
    pub options: LiftOptions<'a>,
    /// The variables that are live at each decoded block's start, if there are to be frame states.
    pub live: &'a Groups<Variable>,
    pub assembler: Assembler<'a>,
}

impl Lifter<'_> {
    pub fn build(mut self) {
        let code = self.code;
        let interpreters = self.options.is_draft.then(|| draft::interpreters(self.flow));
        while let Some(id) = self.assembler.next_block(|header| code.blocks[header].hint) {
            let block = &code.blocks[id];
            if block.dispatches && self.options.is_draft {
                // The payload stays in its buffer, since no Wasm code runs on the way.
                self.append_resumable(Op::Deoptimize, id);
                self.assembler.skipped_edges = true;
                continue;
            }
            let switches = matches!(&block.exit, Exit::Split(split) if split.cases.is_some());
            if switches || !self.flow.latches(id).is_empty() {
                self.checkpoint(id);
            }
            self.credit(code.start_of(id));
            let start = ResumePoint { callee: None, block: id.as_u32() };
            if self.options.reentries.binary_search(&start).is_ok() {
                self.append_resumable(Op::Reenter, id);
            } else if interpreters.as_ref().is_some_and(|headers| headers[id]) {
                self.append_resumable(Op::FailingGuard, id);
            }
            for instruction in &code.instructions[block.instructions.clone()] {
                match instruction {
                    &Instruction::Move { to, from } => {
                        self.assembler.set(to, self.assembler.get(from));
                    }
                    Instruction::Node(operation) => {
                        self.operation(operation, id);
                        self.credit(operation.offset);
                    }
                }
            }
            match &block.exit {
                &Exit::Jump(target) => {
                    self.assembler.jump(target);
                    self.credit(code.start_of(id));
                }
                Exit::Split(split) => self.split(split, !block.tests_call && !block.dispatches),
                Exit::Leave(operation) => {
                    self.operation(operation, id);
                    self.credit(operation.offset);
                }
                Exit::Unused => unreachable!("every block that something leads to is decoded"),
            }
        }
        self.assembler.finish();
    }

    /// Makes the instruction at `offset` in the module the source of the newest nodes.
    #[inline]
    fn credit(&mut self, offset: u32) {
        let position = Position { function: self.function, offset, caller: None };
        self.assembler.graph.credit(|graph| Some(graph.add_position(position)));
    }

    fn operation(&mut self, operation: &Operation, block: BlockId) {
        let Operation { op, ty, first, offset, hint, is_tail_call, .. } = *operation;
        let inputs: Nodes = operation.inputs().map(|input| self.assembler.get(input)).collect();
        let (class, graph) = (op.class(), &mut *self.assembler.graph);
        if class.role == Role::Floating {
            let value = graph.value(op, ty, &inputs);
            return self.assembler.set(first, value);
        }
        let node = graph.append(op, ty, &inputs);
        let position =
            graph.add_position(Position { function: self.function, offset, caller: None });
        graph.set_position(node, Some(position));
        graph.set_hint(node, hint);
        graph.set_tail_call(node, is_tail_call);
        // The decoder starts a block before and after such nodes, where they need a state.
        let speculates = self.options.checkpoints != Checkpoints::Nowhere;
        if speculates && class.takes_state(When::Before) {
            self.attach_state(node, When::Before, block, Variable::MAX);
        }
        if speculates && class.takes_state(When::After) && !is_tail_call {
            self.attach_state(node, When::After, self.flow.successors(block)[0], first);
        }
        if let Some(callee) = callee_type(self.module, op) {
            for (index, &ty) in (0..).zip(callee.results()) {
                let result = self.assembler.graph.pin(Op::Result(index), ty.into(), &[node]);
                self.assembler.set(first + index, result);
            }
            if let Some(thrown) = operation.results().nth(callee.results().len()) {
                let value = self.assembler.graph.pin(Op::Thrown, Type::I32, &[node]);
                self.assembler.set(thrown, value);
            }
        } else if ty != Type::Void {
            self.assembler.set(first, node);
        }
    }

    /// Code is not resumable while an exception may be in flight, since no state holds its payload.
    fn split(&mut self, split: &Split, is_resumable: bool) {
        let op = match &split.cases {
            Some(cases) => Op::Switch(self.assembler.graph.add_cases(cases.clone())),
            None => Op::If,
        };
        let mut arms = split.arms.clone();
        for arm in &mut arms {
            arm.hint = self.arm_hint(arm);
        }
        let input = self.assembler.get(split.input);
        let sides = self.assembler.split(op, input, split.hint, &arms);
        if self.assembler.graph.tracks_sources() && sides.len() == arms.len() {
            self.credit(self.code.start_of(BlockId::ENTRY) + split.offset);
            // A side stands for its target block, unless other edges lead there too.
            for &(begin, arm) in
                sides.iter().filter(|it| self.flow.predecessors(it.1.target).len() == 1)
            {
                let (function, offset) = (self.function, self.code.start_of(arm.target));
                let position = Position { function, offset, caller: None };
                self.assembler.graph.recredit(begin, |graph| Some(graph.add_position(position)));
            }
        }
        for (begin, arm) in sides {
            self.assembler.graph.move_after(begin);
            let is_unseen = op == Op::If && arm.hint.is_some_and(Frequency::is_never_seen);
            if is_resumable && (is_unseen || self.options.checkpoints == Checkpoints::Everywhere) {
                self.checkpoint(arm.target);
            }
            self.assembler.jump(arm.target);
            self.assembler.graph.credit_like(begin);
        }
    }

    fn checkpoint(&mut self, block: BlockId) {
        // The blocks of the entries are no places in the function.
        if self.options.checkpoints != Checkpoints::Nowhere && self.live.has(block.as_u32()) {
            self.append_resumable(Op::Checkpoint, block);
        }
    }

    /// Appends a node whose only input is the state at the start of `block`.
    fn append_resumable(&mut self, op: Op, block: BlockId) {
        let node = self.assembler.graph.append(op, Type::Void, &[]);
        self.attach_state(node, When::Before, block, Variable::MAX);
    }

    /// The hint on an arm's target holds for the arm too if no other edge leads there, or if the
    /// target was never seen at all.
    fn arm_hint(&self, arm: &Arm) -> Option<Frequency> {
        let is_only_edge = self.flow.predecessors(arm.target).len() == 1;
        let hint = self.code.blocks[arm.target].hint;
        hint.filter(|hint| is_only_edge || hint.is_never_seen()).or(arm.hint)
    }

    /// Gives `node` the state that resumes at `block`, of the live variables below `limit`.
    fn attach_state(&mut self, node: NodeId, when: When, block: BlockId, limit: Variable) {
        let live = self.live;
        let variables = live.get(block.as_u32()).iter().take_while(|&&variable| variable < limit);
        let values: Nodes = variables.map(|&variable| self.assembler.get(variable)).collect();
        let op = Op::FrameState(self.function, block.as_u32());
        let state = self.assembler.graph.add_state(op, &values, None);
        self.assembler.graph.set_state(node, when, Some(state));
    }
}
