//! Lifts a Wasm function into a graph.
//!
//! The body is first decoded into blocks that assign variables. That shows where each variable is
//! live, so the graph is built with only the phis it needs and with frame states that hold no dead
//! local.

mod calls;
mod code;
mod control;
mod decode;
mod detours;
mod draft;
mod entries;
mod exceptions;
mod instrument;
mod memory;
mod objects;
mod operators;
mod outline;
mod references;
mod relaxed;
mod slots;
mod wide;

use wasmparser::FuncType;

use self::code::{Code, Exit, Instruction, Operation, Split};
use self::entries::Entries;
pub use self::exceptions::THROWS;
pub(crate) use self::outline::{Call, Ending, Outline, outline};
use crate::hints::Frequency;
use crate::ssa::{Arm, Assembler, RangeBudget, Solution, Variable};
use crate::{
    BlockId, Flow, FrameLayout, Graph, Groups, Module, NodeId, Nodes, Op, Position, ResumePoint,
    Role, Type, When,
};

/// Where a graph gets `Checkpoint`s. With any, its nodes get their frame states too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checkpoints {
    /// The graph is not for speculating.
    Nowhere,
    /// At loop headers, and where a branch leads to a path that was never seen.
    WhereUnseen,
    /// At loop headers and all branches.
    Everywhere,
}

/// How to lift.
#[derive(Clone, Copy, Debug)]
pub struct LiftOptions<'a> {
    /// Whether rewrite rules apply to the graph's values.
    pub folds: bool,
    /// Whether to heed what hints say about probabilities and frequencies.
    pub trusts_profile: bool,
    /// Whether the graph keeps the [source](Graph::source) of each node.
    pub tracks_sources: bool,
    /// Where the graph can be given guards.
    pub checkpoints: Checkpoints,
    /// Whether to leave exception handlers, and an interpreter's later turns, to the generic body.
    pub is_draft: bool,
    /// The variables that this does not cover live in the stack frame, and rule out frame states.
    pub range_budget: RangeBudget,
    /// If there are any, the graph takes the address of a stored frame as its only parameter, and
    /// resumes at the one of these that the frame names. They are sorted.
    pub entries: &'a [ResumePoint],
    /// The headers of the loops that get a `Reenter`, sorted. This needs `entries`.
    pub reentries: &'a [ResumePoint],
}

impl LiftOptions<'_> {
    /// For a function's main body, without speculation.
    pub const PLAIN: Self = Self {
        folds: true,
        trusts_profile: true,
        tracks_sources: false,
        checkpoints: Checkpoints::Nowhere,
        is_draft: false,
        range_budget: RangeBudget::USUAL,
        entries: &[],
        reentries: &[],
    };

    fn has_frame_states(&self) -> bool {
        self.checkpoints != Checkpoints::Nowhere || self.is_draft || !self.entries.is_empty()
    }
}

/// The graph of a function that `module` defines.
pub fn lift(module: &Module, function: u32, mut options: LiftOptions<'_>) -> Graph {
    options.is_draft &= draft::may_exit(module, function);
    let mut code = decode::decode(module, function, options);
    if code.variable_count > FrameLayout::MAX_VALUES {
        (options.checkpoints, options.is_draft) = (Checkpoints::Nowhere, false);
    }
    let mut flow = code.flow();
    let Solution { mut phis, live, mut sprawling } = code.variables(&flow).solve_affordable(
        &flow,
        options.has_frame_states(),
        options.range_budget,
    );
    if !sprawling.is_empty() {
        (options.checkpoints, options.is_draft) = (Checkpoints::Nowhere, false);
    }
    options.is_draft = options.is_draft && draft::affords_exits(&code, &flow, &live);
    let declared = module.function_type(function).params();
    let mut parameters: Vec<_> = (0..).zip(declared.iter().map(|&ty| Type::from(ty))).collect();
    if !options.entries.is_empty() {
        // One spare slot comes first, since a resumed call's argument may lie above the stack.
        let frame = code.variable_count + 1;
        code.variable_count = frame + 3;
        let parameter_count = declared.len() as u32;
        let detours = detours::add(&mut code, &flow, options.entries, options.reentries);
        let mut entries =
            Entries { module, code: &mut code, parameter_count, live: &live, detours, frame };
        let is_generic = options.checkpoints == Checkpoints::Nowhere;
        entries.resume_at(options.entries, is_generic.then_some(function));
        flow = code.flow();
        // Frame states cannot hold variables that sprawl.
        let budget =
            if sprawling.is_empty() { RangeBudget::UNLIMITED } else { options.range_budget };
        Solution { phis, sprawling, .. } =
            code.variables(&flow).solve_affordable(&flow, false, budget);
        parameters = vec![(frame, Type::I64)];
    }
    let zeros: Vec<_> = (0..).zip(code.locals.iter().copied()).skip(declared.len()).collect();
    if !sprawling.is_empty() {
        slots::keep_in_frame(
            module,
            &mut code,
            &flow,
            &sprawling,
            &[&zeros[..], &parameters].concat(),
        );
    }
    let mut graph = Graph::new(parameters.iter().map(|&(_, ty)| ty), options.folds);
    if options.tracks_sources {
        graph.track_sources();
    }
    graph.reserve(code.instructions.len() / 2 + code.blocks.len() * 2);
    let mut assembler = Assembler::new(&mut graph, &flow, code.variable_count as usize, phis);
    for (local, ty) in zeros {
        let zero = assembler.graph.constant(ty, 0);
        assembler.set(local, zero);
    }
    for (index, &(variable, _)) in parameters.iter().enumerate() {
        assembler.set(variable, assembler.graph.parameters()[index]);
    }
    Lifter { module, function, code: &code, flow: &flow, options, live: &live, assembler }.build();
    graph
}

/// The type of the function that `op` calls, if it is a call of Wasm code.
pub fn callee_type(module: &Module, op: Op) -> Option<&FuncType> {
    match op {
        Op::Call(function) | Op::CallGeneric(function) => Some(module.function_type(function)),
        Op::CallIndirect(call) => Some(module.signature(call.type_index)),
        Op::CallAddress(type_index) => Some(module.signature(type_index)),
        _ => None,
    }
}

struct Lifter<'a> {
    module: &'a Module,
    function: u32,
    code: &'a Code,
    flow: &'a Flow,
    options: LiftOptions<'a>,
    /// The variables that are live at each decoded block's start, if there are to be frame states.
    live: &'a Groups<Variable>,
    assembler: Assembler<'a>,
}

impl Lifter<'_> {
    fn build(mut self) {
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
