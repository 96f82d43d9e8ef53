//! The code before the vector loops, which counts their iterations and decides whether they run.

use rustc_hash::FxHashMap;
use sealift_ir::Sign::Unsigned;
use sealift_ir::{Access, Graph, NodeId, Nodes, Op, Probability, Relation, Type};

use super::Vectorization;
use super::kernel::Variable;
use super::streams::Place;
use crate::canonicalize::append_like;
use crate::loops::counted::CountedExit;
use crate::loops::linear::Linear;

const PAGE_SIZE_LOG2: i64 = 16;
/// How likely a loop is to be long enough, and how likely each other check is to pass.
const LONG_ENOUGH: f64 = 0.75;
const SAFE: f64 = 0.99;

/// Addresses as `i64`s, in which nothing wraps: the first, and the one after the last.
type Span = [NodeId; 2];

pub(super) struct Entry<'a> {
    pub graph: &'a mut Graph,
    pub plan: &'a Vectorization<'a>,
    /// The merge to which a failed check jumps.
    pub refused: NodeId,
    /// The values of the first iteration.
    values: FxHashMap<NodeId, NodeId>,
    memory_size: Option<NodeId>,
}

impl<'a> Entry<'a> {
    /// Prepares to add code at the graph's cursor.
    pub fn new(graph: &'a mut Graph, plan: &'a Vectorization<'a>) -> Self {
        let phis = graph.pinned(plan.body.begin);
        let values = phis.iter().map(|&phi| (phi, graph.phi_values(phi)[0])).collect();
        Self { refused: graph.add_merge(Op::Merge), graph, plan, values, memory_size: None }
    }

    /// Adds all checks, and gives the number of iterations that the vector loops are to run.
    pub fn check(&mut self) -> NodeId {
        let plan = self.plan;
        let passes: Nodes = plan.trace.exits.iter().map(|exit| self.passes(exit)).collect();
        let fewest = passes.into_iter().reduce(|a, b| self.graph.binary(Op::Min(Unsigned), a, b));
        let fewest = fewest.expect("the loop has an exit");
        let is_long = self.graph.compare_const(Relation::GeU, fewest, plan.min_iterations.into());
        self.require(is_long, LONG_ENOUGH);
        let count = self.graph.binary_const(Op::And, fewest, -i64::from(plan.round));

        let streams = 0..plan.trace.streams.all.len();
        let spans: Vec<_> = streams.map(|stream| self.stream_span(stream, count)).collect();
        for (&(stored, other), distances) in &plan.hazards.distances {
            let [a, b] = [stored, other].map(|it| self.value(plan.trace.streams.all[it].anchor));
            let distance = self.graph.binary(Op::Sub, a, b);
            let beyond = self.graph.binary_const(Op::Add, distance, -distances.start);
            let width = distances.end - distances.start;
            let is_safe = self.graph.compare_const(Relation::GeU, beyond, width);
            self.require(is_safe, SAFE);
        }
        for &(a, b) in &plan.hazards.disjoint {
            self.require_disjoint(spans[a], spans[b]);
        }
        for &read in &plan.trace.steady_reads {
            self.value(read);
            if let Op::Load(_) = self.graph.op(read) {
                let span = self.read_span(read);
                plan.hazards.stored.iter().for_each(|&it| self.require_disjoint(span, spans[it]));
            }
        }
        self.check_carried_values();
        count
    }

    /// Makes sure that the phis which the vector loops load instead start as what is in memory.
    fn check_carried_values(&mut self) {
        let phis = Nodes::from_slice(self.graph.pinned(self.plan.body.begin));
        for (phi, variable) in phis.into_iter().zip(&self.plan.kernel.variables) {
            let &Variable::Carried { load, place, .. } = variable else { continue };
            let zero = self.graph.constant(Type::I32, 0);
            let pair = [self.value(phi), self.reload(load, place, zero)];
            let [a, b] = pair.map(|value| match self.graph.ty(value) {
                Type::F32 => self.graph.value(Op::Reinterpret, Type::I32, &[value]),
                Type::F64 => self.graph.value(Op::Reinterpret, Type::I64, &[value]),
                _ => value,
            });
            let is_same = self.graph.compare(Relation::Eq, a, b);
            self.require(is_same, SAFE);
        }
    }

    fn require(&mut self, condition: NodeId, probability: f64) {
        if self.graph.stamp(condition).truth() != Some(true) {
            let [passed, failed] = self.graph.branch(condition, Probability::from_f64(probability));
            self.graph.move_after(failed);
            self.graph.jump(self.refused, &[]);
            self.graph.move_after(passed);
        }
    }

    /// A number of iterations, from the first on, in which the exit is not taken.
    fn passes(&mut self, exit: &CountedExit) -> NodeId {
        let (counter, limit) = (self.value(exit.counter), self.value(exit.limit));
        if exit.relation != Relation::Ne {
            let stays = self.graph.compare(exit.relation, counter, limit);
            self.require(stays, SAFE);
        }
        let graph = &mut *self.graph;
        let mut distance = exit.distance(graph, counter, limit);
        if graph.ty(distance) == Type::I64 {
            distance = graph.binary_const(Op::Min(Unsigned), distance, u32::MAX.into());
            distance = graph.value(Op::Wrap, Type::I32, &[distance]);
        }
        // The reciprocal is rounded down, so the quotient is never too large.
        let step = exit.step.unsigned_abs();
        if step.is_power_of_two() {
            return graph.binary_const(Op::Shr(Unsigned), distance, step.ilog2().into());
        }
        graph.binary_const(Op::MulHigh(Unsigned), distance, ((1 << 32) / step) as i64)
    }

    /// The bytes that a stream touches in `count` iterations, checked to be in bounds.
    fn stream_span(&mut self, index: usize, count: NodeId) -> Span {
        let stream = &self.plan.trace.streams.all[index];
        let anchor = self.value(stream.anchor);
        let first = self.graph.binary_const(Op::Add, anchor, stream.base);
        let [first, count] = [first, count].map(|value| self.widen(value));
        let graph = &mut *self.graph;
        let moves = graph.binary_const(Op::Add, count, -1);
        let travel = graph.binary_const(Op::Mul, moves, stream.step);
        let last = graph.binary(Op::Add, first, travel);
        let (low, high) = if stream.step > 0 { (first, last) } else { (last, first) };
        let start = graph.binary_const(Op::Add, low, stream.touched.start - stream.base);
        let end = graph.binary_const(Op::Add, high, stream.touched.end - stream.base);
        if stream.step < 0 {
            let stays_above_zero = graph.compare_const(Relation::Ge, low, 0);
            self.require(stays_above_zero, SAFE);
        }
        self.require_in_bounds(end);
        [start, end]
    }

    fn read_span(&mut self, load: NodeId) -> Span {
        let Access { offset, bytes, .. } = self.access(load);
        let address = self.value(self.graph.inputs(load)[0]);
        let address = self.widen(address);
        [0, bytes]
            .map(|it| self.graph.binary_const(Op::Add, address, i64::from(offset) + i64::from(it)))
    }

    fn require_in_bounds(&mut self, end: NodeId) {
        let size = self.memory_size.unwrap_or_else(|| {
            let pages = self.graph.append(Op::MemorySize(self.memory()), Type::I32, &[]);
            let pages = self.widen(pages);
            self.graph.binary_const(Op::Shl, pages, PAGE_SIZE_LOG2)
        });
        self.memory_size = Some(size);
        let is_inside = self.graph.compare(Relation::LeU, end, size);
        self.require(is_inside, SAFE);
    }

    fn require_disjoint(&mut self, [start, end]: Span, [other_start, other_end]: Span) {
        let is_below = self.graph.compare(Relation::LeU, end, other_start);
        let is_above = self.graph.compare(Relation::LeU, other_end, start);
        let is_apart = self.graph.binary(Op::Or, is_below, is_above);
        self.require(is_apart, SAFE);
    }

    fn widen(&mut self, value: NodeId) -> NodeId {
        self.graph.value(Op::Extend(Unsigned), Type::I64, &[value])
    }

    fn access(&self, load: NodeId) -> Access {
        let Op::Load(access) = self.graph.op(load) else { unreachable!("{load} is a load") };
        access
    }

    pub fn memory(&self) -> u32 {
        self.plan.trace.memory.expect("the loop has a stream")
    }

    /// What a steady or affine value of the loop is in its first iteration.
    pub fn value(&mut self, node: NodeId) -> NodeId {
        if self.plan.body.is_invariant(node) {
            return node;
        }
        let node = self.plan.trace.repeats.get(&node).copied().unwrap_or(node);
        if let Some(&value) = self.values.get(&node) {
            return value;
        }
        let (op, ty) = (self.graph.op(node), self.graph.ty(node));
        let mut inputs = Nodes::from_slice(self.graph.inputs(node));
        inputs.iter_mut().for_each(|input| *input = self.value(*input));
        if let Op::Load(_) = op {
            let [_, end] = self.read_span(node);
            self.require_in_bounds(end);
        }
        let value = match op.class().is_value_numbered() {
            true => self.graph.value(op, ty, &inputs),
            false => append_like(self.graph, node, op, ty, &inputs),
        };
        self.values.insert(node, value);
        value
    }

    /// The value of a sum of steady values.
    pub fn sum(&mut self, sum: &Linear, ty: Type) -> NodeId {
        let mut total = self.graph.constant(ty, sum.constant);
        for &(part, factor) in &sum.terms {
            let part = self.value(part);
            let part = self.resize(part, ty);
            let product = self.graph.binary_const(Op::Mul, part, factor);
            total = self.graph.binary(Op::Add, product, total);
        }
        total
    }

    /// An integer's low half, or its extension with zeros.
    pub fn resize(&mut self, value: NodeId, ty: Type) -> NodeId {
        match ty {
            _ if self.graph.ty(value) == ty => value,
            Type::I32 => self.graph.value(Op::Wrap, ty, &[value]),
            _ => self.widen(value),
        }
    }

    /// `start + step * count`, where `count` is an unsigned `i32`.
    pub fn advance(&mut self, start: NodeId, step: NodeId, count: NodeId) -> NodeId {
        let count = self.resize(count, self.graph.ty(start));
        let travel = self.graph.binary(Op::Mul, count, step);
        self.graph.binary(Op::Add, start, travel)
    }

    /// The address of a place in the iteration with this number.
    pub fn address(&mut self, place: Place, iteration: NodeId) -> NodeId {
        let stream = &self.plan.trace.streams.all[place.stream];
        let (anchor, step) =
            (self.value(stream.anchor), self.graph.constant(Type::I32, stream.step));
        let moved = self.advance(anchor, step, iteration);
        self.graph.binary_const(Op::Add, moved, place.displacement)
    }

    /// Reads like `load` from a place in the iteration with this number.
    pub fn reload(&mut self, load: NodeId, place: Place, iteration: NodeId) -> NodeId {
        let address = self.address(place, iteration);
        let op = Op::Load(Access { offset: 0, ..self.access(load) });
        append_like(self.graph, load, op, self.graph.ty(load), &[address])
    }
}
