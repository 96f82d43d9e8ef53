//! How the integers of a loop change from one iteration to the next.
//!
//! Everything here recurses over the loop's values, of which a [`SimpleLoop`] has only so many.

use rustc_hash::FxHashMap;
use sealift_ir::{Graph, NodeId, Nodes, Op, Role, Type};

use super::linear::Linear;
use super::simple::SimpleLoop;

/// How many operations before the loop are looked through; producers hoist short sums.
const MAX_OUTSIDE_DEPTH: u32 = 4;
const MAX_TERMS: usize = 8;

/// The value `start + step * n` in iteration `n`. Both sums are of steady values.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Affine {
    pub start: Linear,
    pub step: Linear,
}

/// A value is *steady* if it is the same in all iterations, given that the loop's
/// [assumed reads](Self::assume_steady) are.
pub(super) struct Evolution<'a> {
    pub body: &'a SimpleLoop,
    /// For a value of the loop, the first one that is known to equal it, if it is steady.
    steady: FxHashMap<NodeId, Option<NodeId>>,
    by_content: FxHashMap<(Op, Type, Nodes), NodeId>,
    foreseeable: FxHashMap<NodeId, bool>,
    sums: FxHashMap<NodeId, Linear>,
}

impl<'a> Evolution<'a> {
    pub fn new(body: &'a SimpleLoop) -> Self {
        let (steady, by_content, foreseeable, sums) = Default::default();
        Self { body, steady, by_content, foreseeable, sums }
    }

    /// If a read's inputs are steady, takes it to be so too and gives the first one like it.
    pub fn assume_steady(&mut self, graph: &Graph, read: NodeId) -> Option<NodeId> {
        let first = self.first_like(graph, read);
        self.steady.insert(read, first);
        first
    }

    /// If the value is steady, the one that stands for it and its equals.
    pub fn steady(&mut self, graph: &Graph, value: NodeId) -> Option<NodeId> {
        if self.body.is_invariant(value) {
            return Some(value);
        }
        if let Some(&known) = self.steady.get(&value) {
            return known;
        }
        (graph.role(value) == Role::Floating).then(|| self.assume_steady(graph, value))?
    }

    fn first_like(&mut self, graph: &Graph, node: NodeId) -> Option<NodeId> {
        let inputs = graph.inputs(node).iter().map(|&input| self.steady(graph, input));
        let content = (graph.op(node), graph.ty(node), inputs.collect::<Option<_>>()?);
        Some(*self.by_content.entry(content).or_insert(node))
    }

    /// How an integer changes, if it is by the same amount in each iteration.
    pub fn affine(&mut self, graph: &Graph, value: NodeId) -> Option<Affine> {
        let ty = Some(graph.ty(value)).filter(|ty| ty.is_integer())?;
        let sum = self.is_foreseeable(graph, value).then(|| self.sum(graph, value, 0))?;
        let (mut start, mut step) = (Linear::constant(sum.constant), Linear::default());
        for (part, factor) in sum.terms {
            if self.steady(graph, part).is_some() {
                start = start.plus(factor, &Linear::value(part), ty);
            } else {
                step = step.plus(factor, &self.step(graph, part)?, ty);
                start = start.plus(factor, &self.sum(graph, graph.phi_values(part)[0], 0), ty);
            }
        }
        Some(Affine { start, step })
    }

    /// Whether a value can be computed when an iteration starts.
    fn is_foreseeable(&mut self, graph: &Graph, value: NodeId) -> bool {
        if let Some(&known) = self.foreseeable.get(&value) {
            return known;
        }
        let is_foreseeable = self.steady(graph, value).is_some()
            || graph.is_phi_of(value, self.body.begin)
            || graph.role(value) == Role::Floating
                && graph.inputs(value).iter().all(|&input| self.is_foreseeable(graph, input));
        self.foreseeable.insert(value, is_foreseeable);
        is_foreseeable
    }

    /// By how much a phi of the header grows in each iteration, if that is steady.
    pub fn step(&mut self, graph: &Graph, phi: NodeId) -> Option<Linear> {
        let next = self.body.next_value(graph, phi).filter(|_| graph.ty(phi).is_integer())?;
        let step = self.sum(graph, next, 0).plus(-1, &Linear::value(phi), graph.ty(phi));
        step.terms.iter().all(|term| self.steady(graph, term.0).is_some()).then_some(step)
    }

    /// An integer as a sum of values that are not sums themselves.
    fn sum(&mut self, graph: &Graph, value: NodeId, depth: u32) -> Linear {
        if let Some(constant) = graph.as_const(value) {
            return Linear::constant(constant);
        }
        if let Some(sum) = self.sums.get(&value) {
            return sum.clone();
        }
        let depth = depth + u32::from(self.body.is_invariant(value));
        let sum = (depth <= MAX_OUTSIDE_DEPTH).then(|| self.open(graph, value, depth)).flatten();
        let sum = sum.filter(|sum| sum.terms.len() <= MAX_TERMS);
        let sum = sum.unwrap_or_else(|| Linear::value(self.steady(graph, value).unwrap_or(value)));
        self.sums.insert(value, sum.clone());
        sum
    }

    fn open(&mut self, graph: &Graph, value: NodeId, depth: u32) -> Option<Linear> {
        let (op, ty) = (graph.op(value), graph.ty(value));
        let mut sum = |value| self.sum(graph, value, depth);
        let scaled = |factor, sum: Linear| Linear::default().plus(factor, &sum, ty);
        Some(match (op, graph.inputs(value)) {
            (Op::Add, &[x, y]) => sum(x).plus(1, &sum(y), ty),
            (Op::Sub, &[x, y]) => sum(x).plus(-1, &sum(y), ty),
            (Op::Mul, &[x, y]) => scaled(graph.as_const(y)?, sum(x)),
            (Op::Shl, &[x, y]) => scaled(1 << (graph.as_const(y)? as u32 % ty.bits()), sum(x)),
            (Op::Xor, &[x, y]) if graph.as_const(y) == Some(-1) => sum(y).plus(-1, &sum(x), ty),
            (Op::Or, &[x, y]) => {
                let (bits, x) = (graph.as_const(y)?, sum(x));
                let is_disjoint = 64 - bits.leading_zeros() <= self.low_zeros(graph, &x);
                is_disjoint.then(|| x.plus(1, &Linear::constant(bits), ty))?
            }
            (Op::Wrap, &[x]) => {
                let wide = sum(x);
                let add = |total: Linear, &(part, factor): &(NodeId, i64)| match graph.op(part) {
                    Op::Extend(_) => total.plus(factor, &sum(graph.inputs(part)[0]), ty),
                    _ => total.plus(factor, &Linear::value(part), ty),
                };
                wide.terms.iter().fold(Linear::constant(ty.wrap(wide.constant)), add)
            }
            _ => return None,
        })
    }

    /// How many of a sum's low bits are zero in all iterations.
    fn low_zeros(&self, graph: &Graph, sum: &Linear) -> u32 {
        let zeros = |value| graph.stamp(value).may_be_set().trailing_zeros();
        let of_part = |part| match self.body.next_value(graph, part) {
            Some(next) if graph.split_constant(next).0 == Some(part) => {
                zeros(graph.phi_values(part)[0]).min(graph.split_constant(next).1.trailing_zeros())
            }
            _ => zeros(part),
        };
        let terms = sum.terms.iter().map(|&(part, factor)| factor.trailing_zeros() + of_part(part));
        terms.fold(sum.constant.trailing_zeros(), u32::min)
    }
}
