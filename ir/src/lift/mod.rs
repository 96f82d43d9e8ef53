//! Lifts a Wasm function into a graph.
//!
//! The body is first decoded into blocks that assign variables. That shows where each variable is
//! live, so the graph is built with only the phis it needs and with frame states that hold no dead
//! local.

mod code;
mod control;
mod decode;
mod instrument;
mod memory;
mod operators;
mod outline;

use wasmparser::FuncType;

use self::code::{Code, Exit, Instruction, Operation, Split};
pub(crate) use self::outline::{Ending, Outline, outline};
use crate::hints::Frequency;
use crate::ssa::{Arm, Assembler, Variable};
use crate::{BlockId, Flow, Graph, Groups, Module, NodeId, Nodes, Op, Position, Role, Type, When};

/// How to lift.
#[derive(Clone, Copy, Debug)]
pub struct LiftOptions {
    /// Whether rewrite rules apply to the graph's values.
    pub folds: bool,
    /// Whether nodes get the frame states that speculation needs.
    pub frame_states: bool,
}

/// The graph of a function that `module` defines.
pub fn lift(module: &Module, function: u32, options: LiftOptions) -> Graph {
    let code = decode::decode(module, function, options.frame_states);
    let flow = code.flow();
    let solution = code.variables(&flow).solve(&flow, |_| options.frame_states);
    let parameters = module.function_type(function).params().iter().map(|&ty| ty.into());
    let mut graph = Graph::new(parameters, options.folds);
    graph.reserve(code.instructions.len() / 2 + code.blocks.len() * 2);
    let assembler = Assembler::new(&mut graph, &flow, code.variable_count as usize, solution.phis);
    let live = options.frame_states.then_some(&solution.live);
    Lifter { module, function, code: &code, flow: &flow, live, assembler }.build();
    graph
}

/// The type of the function that `op` calls, if it is a call of Wasm code.
pub fn callee_type(module: &Module, op: Op) -> Option<&FuncType> {
    match op {
        Op::Call(function) => Some(module.function_type(function)),
        Op::CallIndirect(call) => Some(&module.types[call.type_index as usize]),
        Op::CallAddress(type_index) => Some(&module.types[type_index as usize]),
        _ => None,
    }
}

struct Lifter<'a> {
    module: &'a Module,
    function: u32,
    code: &'a Code,
    flow: &'a Flow,
    /// The variables that are live at each block's start, if there are to be frame states.
    live: Option<&'a Groups<Variable>>,
    assembler: Assembler<'a>,
}

impl Lifter<'_> {
    fn build(mut self) {
        let code = self.code;
        for (local, &ty) in code.locals.iter().enumerate() {
            let graph = &mut *self.assembler.graph;
            let parameter = graph.parameters().get(local).copied();
            let value = parameter.unwrap_or_else(|| graph.constant(ty, 0));
            self.assembler.set(local as Variable, value);
        }
        while let Some(id) = self.assembler.next_block(|header| code.blocks[header].hint) {
            if !self.flow.latches(id).is_empty() {
                self.checkpoint(id);
            }
            let block = &code.blocks[id];
            for instruction in &code.instructions[block.instructions.clone()] {
                match instruction {
                    &Instruction::Move { to, from } => {
                        self.assembler.set(to, self.assembler.get(from));
                    }
                    Instruction::Node(operation) => self.operation(operation, id),
                }
            }
            match &block.exit {
                &Exit::Jump(target) => self.assembler.jump(target),
                Exit::Split(split) => self.split(split),
                Exit::Leave(operation) => self.operation(operation, id),
                Exit::Unused => unreachable!("every block that something leads to is decoded"),
            }
        }
        self.assembler.finish();
    }

    fn operation(&mut self, operation: &Operation, block: BlockId) {
        let Operation { op, ty, first, offset, hint, .. } = *operation;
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
        // The decoder starts a block before and after such nodes, where they need a state.
        if self.live.is_some() && class.takes_state(When::Before) {
            self.attach_state(node, When::Before, block, Variable::MAX);
        }
        if self.live.is_some() && class.takes_state(When::After) {
            self.attach_state(node, When::After, self.flow.successors(block)[0], first);
        }
        if let Some(callee) = callee_type(self.module, op) {
            for (index, &ty) in (0..).zip(callee.results()) {
                let result = self.assembler.graph.pin(Op::Result(index), ty.into(), &[node]);
                self.assembler.set(first + index, result);
            }
        } else if ty != Type::Void {
            self.assembler.set(first, node);
        }
    }

    fn split(&mut self, split: &Split) {
        let op = match &split.cases {
            Some(cases) => Op::Switch(self.assembler.graph.add_cases(cases.clone())),
            None => Op::If,
        };
        let mut arms = split.arms.clone();
        for arm in &mut arms {
            arm.hint = self.arm_hint(arm);
        }
        let input = self.assembler.get(split.input);
        for (begin, arm) in self.assembler.split(op, input, split.hint, &arms) {
            self.assembler.graph.move_after(begin);
            if arm.hint.is_some_and(Frequency::is_never_seen) {
                self.checkpoint(arm.target);
            }
            self.assembler.jump(arm.target);
        }
    }

    fn checkpoint(&mut self, block: BlockId) {
        if self.live.is_some() {
            let checkpoint = self.assembler.graph.append(Op::Checkpoint, Type::Void, &[]);
            self.attach_state(checkpoint, When::Before, block, Variable::MAX);
        }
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
        let Some(live) = self.live else { return };
        let variables = live.get(block.as_u32()).iter().take_while(|&&variable| variable < limit);
        let values: Nodes = variables.map(|&variable| self.assembler.get(variable)).collect();
        let op = Op::FrameState(self.function, block.as_u32());
        let state = self.assembler.graph.add_state(op, &values, None);
        self.assembler.graph.set_state(node, when, Some(state));
    }
}
