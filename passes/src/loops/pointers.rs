//! Turns the constant parts of a loop's addresses into static offsets.
//!
//! An addition wraps and an offset does not, so producers have to spend an instruction on each
//! address. Once a check shows that none wraps before the loop ends, one pointer serves them all.
//!
//! ```text
//! load(p + i); load(p + i + 4)      =>      q = p + i; load(q); load+4(q)
//! ```

use rustc_hash::FxHashMap;
use sealift_ir::Sign::Unsigned;
use sealift_ir::{Access, Graph, NodeId, Op, Relation, Type};

use super::evolution::{Affine, Evolution};
use super::simple::SimpleLoop;

/// Keeps steps, constants and offsets so small that no sum of them overflows.
const MAX_PART: i64 = 1 << 24;

/// The accesses whose addresses differ only by constants.
pub(super) struct Pointer {
    /// Each access, and how far its address is beyond the first one's.
    members: Vec<(NodeId, i64)>,
    motion: Affine,
    step: i64,
}

impl Pointer {
    /// The loop's pointers that move by a constant step.
    pub fn all(graph: &Graph, body: &SimpleLoop) -> Vec<Self> {
        let (mut all, mut evolution) = (Vec::<Self>::new(), Evolution::new(body));
        for &node in &body.fixed {
            let (Op::Load(access) | Op::Store(access)) = graph.op(node) else { continue };
            let address = graph.inputs(node)[0];
            let Some(motion) = evolution.affine(graph, address) else { continue };
            let step = motion.step.as_const().unwrap_or(0);
            if !(1..MAX_PART).contains(&step.abs())
                || i64::from(access.offset) > 64 * MAX_PART
                || graph.ty(address) != Type::I32
            {
                continue;
            }
            let distance = |to: &Self| motion.start.constant - to.motion.start.constant;
            let is_near = |to: &&mut Self| {
                (to.step, &to.motion.start.terms) == (step, &motion.start.terms)
                    && distance(to).abs() < MAX_PART
            };
            match all.iter_mut().find(is_near) {
                Some(pointer) => pointer.members.push((node, distance(pointer))),
                None => all.push(Self { members: vec![(node, 0)], motion, step }),
            }
        }
        all
    }

    /// The additions that offsets save in a round of `factor` iterations.
    pub fn saving(&self, factor: u32) -> u32 {
        let mut distances: Vec<_> = self.distances().collect();
        distances.sort_unstable();
        distances.dedup();
        distances.len() as u32 * factor - 1
    }

    fn distances(&self) -> impl Iterator<Item = i64> {
        self.members.iter().map(|member| member.1)
    }

    /// A condition, for the start of an iteration, under which no address wraps in that many
    /// iterations from there on. The count is an `i64` below 2^33.
    pub fn stays_in_range(&self, graph: &mut Graph, count: NodeId) -> NodeId {
        let (least, greatest) = (self.least(), self.distances().fold(0, i64::max));
        let lowest = graph.binary_const(Op::Add, graph.inputs(self.members[0].0)[0], least);
        let lowest = graph.value(Op::Extend(Unsigned), Type::I64, &[lowest]);
        let travel = graph.binary_const(Op::Mul, count, self.step);
        // Below zero is far above the limit too.
        let mut extreme = graph.binary(Op::Add, lowest, travel);
        if self.step < 0 {
            extreme = graph.binary(Op::Max(Unsigned), extreme, lowest);
        }
        graph.compare_const(Relation::LeU, extreme, i64::from(u32::MAX) - (greatest - least))
    }

    fn least(&self) -> i64 {
        self.distances().fold(0, i64::min)
    }

    /// Rewrites the accesses of a round that [stays in range](Self::stays_in_range). `copies` has
    /// each access's copy in each of the `factor` iterations, unless that can never run.
    pub fn fold(&self, graph: &mut Graph, factor: u32, copies: &FxHashMap<(NodeId, u32), NodeId>) {
        let Some(&first) = copies.get(&(self.members[0].0, 0)) else { return };
        let lowest = self.least() + self.step.min(0) * i64::from(factor - 1);
        graph.move_before(first);
        let pointer = graph.binary_const(Op::Add, graph.inputs(first)[0], lowest);
        for &(node, distance) in &self.members {
            for iteration in 0..factor {
                let Some(&copy) = copies.get(&(node, iteration)) else { continue };
                let extra = (distance + self.step * i64::from(iteration) - lowest) as u32;
                let moved = |access: Access| Access { offset: access.offset + extra, ..access };
                match graph.op(copy) {
                    Op::Load(access) => graph.set_op(copy, Op::Load(moved(access))),
                    Op::Store(access) => graph.set_op(copy, Op::Store(moved(access))),
                    op => unreachable!("{op:?} is no copy of an access"),
                }
                graph.set_input(copy, 0, pointer);
            }
        }
    }
}
