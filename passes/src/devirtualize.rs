//! Tests for an indirect call's hinted targets and calls them directly, so that they can be inlined.
//!
//! ```text
//! CallIndirect v1, v0  #[targets(f: 0.7)]   =>   If v0 == 5 -> b1 (70%), b2
//!                                                b1: Call(f) v1
//!                                                b2: CallIndirect v1, v0
//! ```
//!
//! Where the targets cover every call and there is a frame state, the last test is a guard.
//! Generic code gets the tests too: where the profile is wrong, they cost almost nothing.

use sealift_ir::hints::{CallTarget, Frequency};
use sealift_ir::{
    Budget, Class, Graph, IndirectCall, Kind, NodeId, Nodes, Op, Probability, Relation, Type, When,
};

use crate::canonicalize::append_like;
use crate::catching::leave_if_thrown;
use crate::pipeline::Subject;
use crate::prune::append_guard;
use crate::{Reason, Verdict};

/// Each test is a branch that all later targets pay for.
const MAX_TARGETS: usize = 3;
/// A target that a constant table holds more often than this takes too many comparisons.
const MAX_SLOTS: usize = 4;
/// The least share, of the calls that earlier tests leave, for which a test pays.
const MIN_SHARE: f64 = 0.25;

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    if !graph.has(Kind::CallIndirect) {
        return;
    }
    let frequencies = subject.frequencies_for_remarks(graph);
    let mut changed = false;
    for call in budget.ration(graph.nodes_of(Kind::CallIndirect).collect::<Vec<_>>()) {
        let Op::CallIndirect(indirect) = graph.op(call) else { continue };
        let site = Site { subject, call, indirect, frequency: frequencies[call] };
        let targets = site.targets(graph);
        if !targets.is_empty() {
            site.split(graph, &targets);
            graph.credit_like(call);
            changed = true;
        }
    }
    if changed {
        graph.remove_unreachable();
    }
}

struct Site<'a> {
    subject: Subject<'a>,
    call: NodeId,
    indirect: IndirectCall,
    frequency: f64,
}

impl Site<'_> {
    fn targets(&self, graph: &Graph) -> Vec<CallTarget> {
        let module = self.subject.optimizer.module;
        let function = self.subject.function;
        let Some((position, body)) = graph.position(self.call).zip(module.body(function)) else {
            return Vec::new();
        };
        let offset = graph.positions()[position].offset - body.range().start as u32;
        let mut targets = module.hints.function(function).call_targets(offset).to_vec();
        let refuse =
            |callee, reason| self.remark(graph, Verdict::NotDevirtualized { callee, reason });
        if targets.is_empty() {
            refuse(None, Reason::NoTargets);
        }
        targets.sort_by_key(|target| std::cmp::Reverse(target.percent));
        let mut chosen = Vec::new();
        for target in targets {
            match self.weigh(graph, target, &chosen) {
                Ok(()) => chosen.push(target),
                Err(reason) => refuse(Some(target.function), reason),
            }
        }
        chosen
    }

    /// Whether a test for `target` pays, after those for the likelier targets that are `chosen`.
    fn weigh(
        &self,
        graph: &Graph,
        target: CallTarget,
        chosen: &[CallTarget],
    ) -> Result<(), Reason> {
        let left = 100.0 - chosen.iter().map(|it| f64::from(it.percent)).sum::<f64>();
        if graph.hint(self.call) == Some(Frequency::NeverOptimize) {
            Err(Reason::NeverOptimize)
        } else if !self.may_reach(target.function) {
            Err(Reason::TargetUnfit)
        } else if chosen.len() == MAX_TARGETS {
            Err(Reason::TooManyTargets(MAX_TARGETS))
        } else if f64::from(target.percent) / left >= MIN_SHARE {
            Ok(())
        } else {
            Err(Reason::RareTarget)
        }
    }

    fn remark(&self, graph: &Graph, verdict: Verdict) {
        self.subject.remark_hot(graph, self.call, self.frequency, verdict);
    }

    /// Hints may name any function, but only one of the right type in the table can be called.
    fn may_reach(&self, function: u32) -> bool {
        let (optimizer, table) = (self.subject.optimizer, self.indirect.table);
        let module = optimizer.module;
        module.functions.get(function as usize).is_some_and(|callee| {
            callee.escapes
                && module.is_subtype(callee.type_index, Class::Defined(self.indirect.type_index))
                && table.is_none_or(|table| {
                    module.constant_table(table).is_none()
                        || (1..=MAX_SLOTS)
                            .contains(&optimizer.constant_slots(table, function).len())
                })
        })
    }

    fn split(&self, graph: &mut Graph, targets: &[CallTarget]) {
        let call = self.call;
        graph.refresh(call);
        let inputs = Nodes::from_slice(graph.inputs(call));
        let (&slot, arguments) = inputs.split_last().expect("the slot follows the arguments");
        let merge = graph.add_merge(Op::Merge);
        let results = Nodes::from_slice(graph.pinned(call));
        let phis: Nodes =
            results.iter().map(|&it| graph.pin(Op::Phi, graph.ty(it), &[merge])).collect();

        graph.cut_before(call);
        let (mut left, mut needs_fallback) = (100, true);
        for target in targets {
            let (percent, callee) = (u64::from(target.percent).min(left), target.function);
            let state = graph.state(call, When::Before).filter(|_| percent == left);
            let is_guarded = state.is_some();
            self.remark(
                graph,
                Verdict::Devirtualized { callee, percent: target.percent, is_guarded },
            );
            if let Some(state) = state {
                self.expect(graph, slot, callee, state);
                self.call_and_join(graph, Op::Call(callee), arguments, percent, merge);
                needs_fallback = false;
                break;
            }
            let [hit, miss] =
                self.test(graph, slot, callee, Probability::ratio(percent, left.max(1)));
            graph.move_after(hit);
            self.call_and_join(graph, Op::Call(callee), arguments, percent, merge);
            graph.move_after(miss);
            left -= percent;
        }
        if needs_fallback {
            self.call_and_join(graph, graph.op(call), &inputs, left, merge);
        }
        graph.move_after(merge);
        graph.continue_at(call);
        results.into_iter().zip(phis).for_each(|(result, phi)| graph.replace(result, phi));
        graph.remove(call);
    }

    /// Whether the slot holds `callee`, if its value alone tells; or else the table to look in.
    fn holds(&self, graph: &mut Graph, slot: NodeId, callee: u32) -> Result<NodeId, u32> {
        let Some(table) = self.indirect.table else {
            let expected = graph.value(Op::FunctionRef(callee), Type::Ref, &[]);
            return Ok(graph.compare(Relation::Eq, slot, expected));
        };
        let slots = self.subject.optimizer.constant_slots(table, callee).iter();
        let tests: Nodes =
            slots.map(|&it| graph.compare_const(Relation::Eq, slot, it.into())).collect();
        tests.into_iter().reduce(|any, test| graph.binary(Op::Or, any, test)).ok_or(table)
    }

    /// Branches on whether the slot holds `callee`.
    fn test(&self, graph: &mut Graph, slot: NodeId, callee: u32, hits: Probability) -> [NodeId; 2] {
        let holds = self.holds(graph, slot, callee);
        let holds = holds.unwrap_or_else(|table| {
            graph.append(Op::TableHolds(table, callee), Type::I32, &[slot])
        });
        graph.branch(holds, hits)
    }

    /// Resumes at `state` unless the slot holds `callee`.
    fn expect(&self, graph: &mut Graph, slot: NodeId, callee: u32, state: NodeId) {
        match self.holds(graph, slot, callee) {
            Ok(holds) => {
                let misses = graph.negate(holds);
                append_guard(graph, misses, state);
            }
            Err(table) => {
                let guard = graph.append(Op::ExpectInTable(table, callee), Type::Void, &[slot]);
                graph.set_state(guard, When::Before, Some(state));
            }
        }
    }

    /// Makes `percent` of the original's calls by `op`, and jumps to `merge` with the results.
    fn call_and_join(
        &self,
        graph: &mut Graph,
        op: Op,
        inputs: &[NodeId],
        percent: u64,
        merge: NodeId,
    ) {
        let copy = append_like(graph, self.call, op, Type::Void, inputs);
        graph.set_state(copy, When::After, graph.state(self.call, When::After));
        if let Some(per_call) = graph.hint(copy).and_then(Frequency::per_call) {
            graph.set_hint(copy, Some(Frequency::from_ratio(per_call * percent as f64 / 100.0)));
        }
        let originals = Nodes::from_slice(graph.pinned(self.call));
        let mut results: Nodes =
            originals.iter().map(|&it| graph.pin(graph.op(it), graph.ty(it), &[copy])).collect();
        if let Some((thrown, returned)) = results.split_last_mut().filter(|_| graph.catches(copy)) {
            let types: Vec<_> = returned.iter().map(|&it| graph.ty(it)).collect();
            leave_if_thrown(graph, *thrown, &types, |graph, values| graph.jump(merge, values));
            *thrown = graph.constant(Type::I32, 0);
        }
        graph.jump(merge, &results);
    }
}
