//! Integers that gather something from every element, in an order that does not matter.

use sealift_ir::{NodeId, Op, Sign};

use super::streams::Streams;
use super::terms::{Term, TermId, Terms, range};

/// The most values that one iteration may put into a reduction.
const MAX_LEAVES: usize = 48;

/// `phi = op(seed, inputs...)` for each element.
pub(super) struct Reduction {
    pub op: Op,
    /// The phi, perhaps cut down to low bits that all inputs fit in.
    pub seed: TermId,
    pub inputs: Vec<TermId>,
}

impl Reduction {
    /// The reduction that takes `phi` to `next` in one iteration.
    pub fn new(terms: &mut Terms, streams: &Streams, phi: NodeId, next: TermId) -> Option<Self> {
        let op = match terms.parts(next).filter(|_| terms[next].ty.is_integer())?.0 {
            Op::Sub => Op::Add,
            op @ (Op::Add | Op::And | Op::Or | Op::Xor | Op::Min(_) | Op::Max(_)) => op,
            _ => return None,
        };
        let mut leaves = leaves(terms, op, next)?;
        let is_phi = |id: TermId| terms[id].term == Term::Accumulator(phi);
        let all_fit = |seed, bits, sign| {
            op != Op::Add && leaves.iter().all(|&it| it == seed || terms.fits(it, bits, sign))
        };
        let is_seed = |&leaf: &TermId| match terms.parts(leaf) {
            Some((Op::SignExtend(bits), &[x])) => {
                is_phi(x) && all_fit(leaf, bits.into(), Sign::Signed)
            }
            Some((Op::And, &[x, mask])) if is_phi(x) => [8, 16].into_iter().any(|bits| {
                terms.as_const(mask) == Some(range(bits, Sign::Unsigned).1)
                    && all_fit(leaf, bits, Sign::Unsigned)
            }),
            _ => is_phi(leaf),
        };
        let seed = leaves.swap_remove(leaves.iter().position(is_seed)?);
        let mut inputs = Vec::new();
        while !leaves.is_empty() {
            let (first, rest) =
                leaves.iter().find_map(|&it| Some((it, without(terms, streams, &leaves, it)?)))?;
            inputs.push(first);
            leaves = rest;
        }
        Some(Self { op, seed, inputs })
    }
}

/// The values that a tree of `op` combines.
fn leaves(terms: &mut Terms, op: Op, root: TermId) -> Option<Vec<TermId>> {
    let (mut leaves, mut pending) = (Vec::new(), vec![root]);
    while let Some(id) = pending.pop() {
        let difference = terms.operands(id, Op::Sub).filter(|_| op == Op::Add);
        let accumulates = |&it: &TermId| matches!(terms[it].term, Term::Accumulator(_));
        if let Some(pair) = terms.operands(id, op) {
            pending.extend(pair);
        } else if let Some([x, y]) = difference
            && terms.within([x]).iter().any(accumulates)
        {
            leaves.push(terms.op(Op::Neg, terms[y].ty, &[y]));
            pending.push(x);
        } else {
            leaves.push(id);
        }
        if leaves.len() + pending.len() > MAX_LEAVES {
            return None;
        }
    }
    Some(leaves)
}

/// What is left of `leaves` without `first` and its copies, if they are all there.
fn without(
    terms: &mut Terms,
    streams: &Streams,
    leaves: &[TermId],
    first: TermId,
) -> Option<Vec<TermId>> {
    let mut rest = leaves.to_vec();
    for copy in 0..streams.copies {
        let leaf = terms.moved(streams, first, copy.into());
        rest.swap_remove(rest.iter().position(|&it| it == leaf)?);
    }
    Some(rest)
}
