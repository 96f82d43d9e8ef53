//! Expands guards into branches to cold exits.
//!
//! An exit stores its frames in the instance's scratch area, outermost first, and tail-calls the
//! outermost function's generic body with their address. That body loads its own frame and calls
//! the next one's, so the buffer is free again before any Wasm code runs.

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;
use sealift_ir::{
    Body, FrameLayout, Graph, Kind, NodeId, Nodes, Op, Probability, Relation, ResumePoint, Type,
    When,
};
use sealift_runtime::abi::{ContextLayout, GAVE_UP, JUST_RESUMED};

use crate::Environment;

/// What a body's exits need.
#[derive(Default)]
pub struct Exits {
    /// The functions whose generic bodies they go through, each with a point at which it resumes.
    pub resume_points: Vec<(u32, ResumePoint)>,
    /// The scratch space for the frames that they store.
    pub stored_bytes: u32,
}

/// Whether the graph has anything that can fail.
pub(crate) fn has_guards(graph: &Graph) -> bool {
    [Kind::Guard, Kind::FailingGuard, Kind::Deoptimize].into_iter().any(|kind| graph.has(kind))
}

/// The structs that an exit makes because escape analysis has put that off, by their numbers.
struct Structs(FxHashMap<u32, NodeId>);

impl Structs {
    /// This may collect, so it comes before any reference is stored where the collector cannot see.
    fn make(graph: &mut Graph, state: NodeId) -> Self {
        let mut structs = Self(FxHashMap::default());
        for description in graph.frames(state).collect::<Nodes>().into_iter().rev() {
            if let Op::VirtualState(number, ty) = graph.op(description) {
                let fields = graph.inputs(description).iter();
                let fields: Nodes = fields.map(|&field| structs.actual(graph, field)).collect();
                structs.0.insert(number, graph.append(Op::NewStruct(ty), Type::Ref, &fields));
            }
        }
        structs
    }

    fn actual(&self, graph: &Graph, value: NodeId) -> NodeId {
        if let Op::Virtual(number) = graph.op(value) { self.0[&number] } else { value }
    }
}

pub(crate) struct Expander<'a> {
    pub graph: &'a mut Graph,
    pub environment: &'a Environment<'a>,
    /// With this, one in so many `FailingGuard`s fails, and no function ever gives up.
    pub failing_guards: Option<NonZeroU32>,
    pub exits: Exits,
}

impl Expander<'_> {
    /// With `may_give_up`, the graph is that of a main body which speculates.
    pub fn expand(mut self, function: u32, may_give_up: bool) -> Exits {
        let kinds = [Kind::Guard, Kind::FailingGuard, Kind::Deoptimize, Kind::Reenter];
        let nodes: Vec<_> = kinds.into_iter().flat_map(|kind| self.graph.nodes_of(kind)).collect();
        if may_give_up && !nodes.is_empty() {
            self.check_on_entry(function);
            self.graph.credit_like(Graph::START);
        }
        for &node in &nodes {
            let state = self.graph.state(node, When::Before).expect("every exit has a state");
            self.graph.cut_before(node);
            match self.graph.op(node) {
                Op::Deoptimize => {
                    self.leave(state, Body::Generic);
                    self.graph.credit_like(node);
                    continue;
                }
                Op::Reenter => self.offer_reentry(function, state),
                Op::FailingGuard => {
                    let is_due = self.count_toward_failure();
                    self.leave_if(is_due, state, Body::Generic);
                }
                _ => self.leave_if(self.graph.inputs(node)[0], state, Body::Generic),
            }
            self.graph.credit_like(node);
            self.graph.continue_at(node);
            self.graph.remove(node);
        }
        if !nodes.is_empty() {
            self.graph.remove_unreachable();
        }
        self.exits
    }

    /// Sends all calls to the generic body once the function has given up speculating.
    fn check_on_entry(&mut self, function: u32) {
        let parameters = Nodes::from_slice(self.graph.parameters());
        let start = Op::FrameState(function, ResumePoint::START.block);
        let state = self.graph.add_state(start, &parameters, None);
        let rest = self.graph.next(Graph::START).expect("a block goes on after its first node");
        self.graph.cut_before(rest);
        let gave_up = self.gave_up(function);
        self.leave_if(gave_up, state, Body::Generic);
        self.graph.continue_at(rest);
    }

    /// Only a function that gave up stays in its generic loop, so that is the path to keep short.
    fn offer_reentry(&mut self, function: u32, state: NodeId) {
        let (merge, gave_up) = (self.graph.add_merge(Op::Merge), self.gave_up(function));
        let [stay, speculating] = self.graph.branch(gave_up, Probability::ALWAYS);
        self.graph.move_after(stay);
        self.graph.jump(merge, &[]);

        self.graph.defer(speculating);
        self.graph.move_after(speculating);
        let just_resumed = self.speculation_bit(function, JUST_RESUMED);
        let has_progressed = self.graph.negate(just_resumed);
        self.leave_if(has_progressed, state, Body::Reentry);
        let (context, cleared) = (self.context(), self.graph.constant(Type::I32, 0));
        let field = self.environment.layout.speculation(function);
        self.graph.append(Op::WriteField(field), Type::Void, &[context, cleared]);
        self.graph.jump(merge, &[]);
        self.graph.move_after(merge);
    }

    fn context(&mut self) -> NodeId {
        self.graph.value(Op::Context, Type::I64, &[])
    }

    fn gave_up(&mut self, function: u32) -> NodeId {
        if self.failing_guards.is_some() {
            return self.graph.constant(Type::I32, 0);
        }
        self.speculation_bit(function, GAVE_UP)
    }

    fn speculation_bit(&mut self, function: u32, bit: u32) -> NodeId {
        let (context, field) = (self.context(), self.environment.layout.speculation(function));
        let bits = self.graph.append(Op::ReadField(field), Type::I32, &[context]);
        self.graph.binary_const(Op::And, bits, bit.into())
    }

    /// Whether it is this `FailingGuard`'s turn to fail.
    fn count_toward_failure(&mut self) -> NodeId {
        let period = self.failing_guards.expect("there are such guards only on request");
        let (context, graph) = (self.context(), &mut *self.graph);
        let passed =
            graph.append(Op::ReadField(ContextLayout::GUARDS_PASSED), Type::I32, &[context]);
        let (next, zero) = (graph.binary_const(Op::Add, passed, 1), graph.constant(Type::I32, 0));
        let is_due = graph.compare_const(Relation::GeU, next, period.get().into());
        let next = graph.value(Op::Select, Type::I32, &[zero, next, is_due]);
        graph.append(Op::WriteField(ContextLayout::GUARDS_PASSED), Type::Void, &[context, next]);
        is_due
    }

    /// Branches to a cold exit, and leaves the cursor on the other side.
    fn leave_if(&mut self, condition: NodeId, state: NodeId, body: Body) {
        let [exit, rest] = self.graph.branch(condition, Probability::NEVER);
        self.graph.defer(exit);
        self.graph.move_after(exit);
        self.leave(state, body);
        self.graph.move_after(rest);
    }

    fn leave(&mut self, state: NodeId, body: Body) {
        let graph = &mut *self.graph;
        let structs = Structs::make(graph, state);
        let mut frames = Vec::new();
        let mut callee = None;
        for frame in graph.frames(state) {
            let Op::FrameState(function, block) = graph.op(frame) else { continue };
            frames.push((frame, function, ResumePoint { callee, block }));
            callee = Some(function);
        }
        let (mut fields, mut size) = (Vec::new(), 0);
        for &(frame, function, point) in frames.iter().rev() {
            fields.push((size, graph.constant(Type::I64, point.id())));
            let mut layout = FrameLayout::at(size);
            fields.extend(
                graph
                    .inputs(frame)
                    .iter()
                    .map(|&value| (layout.push(graph.ty(value)), structs.actual(graph, value))),
            );
            size = layout.end();
            self.exits.resume_points.extend((body == Body::Generic).then_some((function, point)));
        }
        self.exits.stored_bytes = self.exits.stored_bytes.max(size as u32);

        let (context, graph) = (self.context(), &mut *self.graph);
        let start = self.environment.layout.scratch_end() - size;
        let buffer = graph.binary_const(Op::Add, context, start.into());
        for (offset, value) in fields {
            graph.append(Op::WriteField(offset), Type::Void, &[buffer, value]);
        }
        let outermost = callee.expect("a state has a frame");
        graph.append(Op::TailCall(body, outermost), Type::Void, &[buffer]);
    }
}
