//! Decides the branches whose outcome follows from those that dominate them.
//!
//! ```text
//! If v0 <u 10 -> b1, b2                If v0 <u 10 -> b1, b2
//! b1: If v0 < 20 -> b3, b4      =>     b1: End -> b3
//! ```
//!
//! What a branch teaches holds only below it, so facts live in scoped tables and never on nodes.

mod casts;
mod induction;

use rustc_hash::FxHashMap;
use sealift_ir::{BlockId, Budget, Cfg, Class, Graph, Kind, NodeId, Op, Relation, Stamp, Type};

use self::casts::Cast;
use crate::canonicalize::apply_decisions;
use crate::pipeline::Subject;

/// How far to look into conditions that are joined by `and` and `or`.
const MAX_CONDITION_DEPTH: u32 = 3;

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    let cfg = graph.cfg();
    let zero = graph.constant(Type::I32, 0);
    let has_arrays = graph.has(Kind::ElementGet) || graph.has(Kind::ElementSet);
    let mut facts = Facts {
        graph,
        subject,
        has_arrays,
        zero,
        known: FxHashMap::default(),
        shadowed: Vec::new(),
    };
    let mut scopes: Vec<(BlockId, usize)> = Vec::new();
    let (mut decisions, mut passed_checks) = (Vec::new(), Vec::new());
    for &block in budget.ration(cfg.dominator_order()) {
        while let Some((_, mark)) = scopes.pop_if(|&mut (open, _)| !cfg.dominates(open, block)) {
            facts.forget_since(mark);
        }
        scopes.push((block, facts.shadowed.len()));
        facts.enter(&cfg, block);
        for node in graph.chain(cfg.first(block)) {
            match graph.op(node) {
                Op::TrapIf(_) | Op::Guard => {
                    let [condition] = graph.operands(node);
                    passed_checks.extend((facts.truth(condition) == Some(false)).then_some(node));
                    facts.learn(condition, false, MAX_CONDITION_DEPTH);
                }
                op @ (Op::If | Op::Switch(_)) => {
                    let [input] = graph.operands(node);
                    let known = match op {
                        Op::If => facts.truth(input).map(i64::from),
                        _ => facts.stamp(input).as_const(),
                    };
                    let index = known.map(|input| graph.successor_for(op, input));
                    decisions.extend(index.map(|index| (node, graph.successors(node)[index])));
                }
                _ => {}
            }
        }
    }
    passed_checks.into_iter().for_each(|check| graph.remove(check));
    apply_decisions(graph, subject, &decisions);
}

/// The ways in which two integers can compare, one bit each: equal, or else less or greater as
/// signed and, independently, as unsigned.
fn outcomes(relation: Relation) -> u8 {
    match relation {
        Relation::Eq => 0b00001,
        Relation::Lt => 0b00110,
        Relation::Gt => 0b11000,
        Relation::LtU => 0b01010,
        Relation::GtU => 0b10100,
        _ => ANY_OUTCOME & !outcomes(relation.negated()),
    }
}

const ANY_OUTCOME: u8 = 0b11111;
/// Those in which signed and unsigned order agree.
const SAME_SIGN_OUTCOMES: u8 = 0b10011;

fn oldest_first(relation: Relation, left: NodeId, right: NodeId) -> (Relation, NodeId, NodeId) {
    if left < right { (relation, left, right) } else { (relation.mirrored(), right, left) }
}

/// A fact about an ordered pair of values. A value paired with itself has a stamp, and a
/// reference paired with the start has a class.
#[derive(Clone, Copy)]
enum Fact {
    Outcomes(u8),
    Stamp(Stamp),
    Class(Class),
}

struct Facts<'a> {
    graph: &'a Graph,
    subject: Subject<'a>,
    /// Whether there are checks of indices, which are worth some more reasoning.
    has_arrays: bool,
    zero: NodeId,
    known: FxHashMap<(NodeId, NodeId), Fact>,
    shadowed: Vec<((NodeId, NodeId), Option<Fact>)>,
}

impl Facts<'_> {
    fn enter(&mut self, cfg: &Cfg, block: BlockId) {
        if let Some((condition, holds)) = self.entry_condition(cfg, block) {
            self.learn(condition, holds, MAX_CONDITION_DEPTH);
        } else if self.has_arrays {
            self.enter_loop(cfg, block);
        }
    }

    /// The condition and its value on the edge into `block`, if that comes from an `If`.
    fn entry_condition(&self, cfg: &Cfg, block: BlockId) -> Option<(NodeId, bool)> {
        let &[from] = cfg.predecessors(block) else { return None };
        let split = Some(cfg.last(from)).filter(|&split| self.graph.op(split) == Op::If)?;
        Some((self.graph.inputs(split)[0], cfg.successors(from)[0] == block))
    }

    fn set(&mut self, key: (NodeId, NodeId), fact: Fact) {
        self.shadowed.push((key, self.known.insert(key, fact)));
    }

    fn forget_since(&mut self, mark: usize) {
        for (key, old) in self.shadowed.drain(mark..).rev() {
            match old {
                Some(fact) => self.known.insert(key, fact),
                None => self.known.remove(&key),
            };
        }
    }

    fn stamp(&self, value: NodeId) -> Stamp {
        match self.known.get(&(value, value)) {
            Some(&Fact::Stamp(stamp)) => stamp,
            _ if self.graph.ty(value) == Type::Ref => self.declared_stamp(value),
            _ => self.graph.stamp(value),
        }
    }

    fn possible_outcomes(&self, left: NodeId, right: NodeId) -> u8 {
        match self.known.get(&(left, right)) {
            Some(&Fact::Outcomes(possible)) => possible,
            _ => ANY_OUTCOME,
        }
    }

    /// The condition as a comparison of integers, with the older operand on the left.
    fn as_comparison(&self, condition: NodeId) -> (Relation, NodeId, NodeId) {
        let (relation, left, right) = match (self.graph.op(condition), self.graph.inputs(condition))
        {
            (Op::Compare(relation), &[left, right]) if self.graph.ty(left).is_integer() => {
                (relation, left, right)
            }
            _ => (Relation::Ne, condition, self.zero),
        };
        oldest_first(relation, left, right)
    }

    fn truth(&self, condition: NodeId) -> Option<bool> {
        let (relation, left, right) = self.as_comparison(condition);
        let by_type = || self.cast_truth(Cast::of(self.graph, condition)?);
        self.decide(relation, left, right).or_else(by_type)
    }

    fn decide(&self, relation: Relation, left: NodeId, right: NodeId) -> Option<bool> {
        let (relation, left, right) = oldest_first(relation, left, right);
        let mut possible = self.possible_outcomes(left, right);
        if self.has_arrays && self.stamp(left).min() >= 0 && self.stamp(right).min() >= 0 {
            possible &= SAME_SIGN_OUTCOMES;
        }
        match possible & outcomes(relation) {
            0 => Some(false),
            holding if holding == possible => Some(true),
            _ => self.stamp(left).decide(relation, self.stamp(right)),
        }
    }

    fn learn(&mut self, condition: NodeId, holds: bool, depth: u32) {
        let (relation, left, right) = self.as_comparison(condition);
        let relation = if holds { relation } else { relation.negated() };
        self.learn_comparison(relation, left, right);
        if let Some(cast) = Cast::of(self.graph, condition) {
            self.learn_cast(cast, holds);
        }
        if depth > 0
            && matches!((self.graph.op(condition), holds), (Op::And, true) | (Op::Or, false))
        {
            for &part in self.graph.inputs(condition) {
                self.learn(part, holds, depth - 1);
            }
        }
    }

    fn learn_comparison(&mut self, relation: Relation, left: NodeId, right: NodeId) {
        let (relation, left, right) = oldest_first(relation, left, right);
        if left == right {
            return;
        }
        let possible = self.possible_outcomes(left, right) & outcomes(relation);
        self.set((left, right), Fact::Outcomes(possible));
        for (value, relation, other) in
            [(left, relation, right), (right, relation.mirrored(), left)]
        {
            let old = self.stamp(value);
            if let Some(new) = old.given(relation, self.stamp(other)).filter(|&new| new != old) {
                self.set((value, value), Fact::Stamp(new));
            }
        }
    }
}
