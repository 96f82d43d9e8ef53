//! Simplifies fixed nodes and phis until nothing changes.
//!
//! Floating values are folded and numbered as they are made, so each replacement here ripples
//! through everything that is computed from it:
//!
//! ```text
//! v1 = Phi(4, 4)
//! v2 = Quotient(Unsigned) v0, v1      =>      v2 = Shr(Unsigned) v0, 2
//! ```

mod bulk;
mod division;
pub(crate) mod objects;

use sealift_ir::{
    Access, Budget, Class, Graph, IndirectCall, NodeId, Nodes, Op, Traits, Type, When,
};

use crate::Verdict;
use crate::pipeline::Subject;

/// A round carries facts forward, and the next one around loops. Few programs gain from more.
const MAX_ROUNDS: usize = 4;

pub(crate) fn run(graph: &mut Graph, subject: Subject<'_>, budget: &Budget) {
    for _ in 0..MAX_ROUNDS {
        let mut round = Round { graph, subject, decisions: Vec::new(), changed: false };
        round.run(budget);
        if !round.changed {
            break;
        }
    }
}

/// Replaces each split by the successor that it is known to take, and deletes what that makes unreachable.
pub(crate) fn apply_decisions(
    graph: &mut Graph,
    subject: Subject<'_>,
    decisions: &[(NodeId, NodeId)],
) {
    for &(split, taken) in decisions {
        subject.remark(graph, split, Verdict::Decided);
        graph.decide(split, taken);
    }
    if !decisions.is_empty() {
        graph.remove_unreachable();
    }
}

struct Round<'a> {
    graph: &'a mut Graph,
    subject: Subject<'a>,
    decisions: Vec<(NodeId, NodeId)>,
    /// Whether another round could find more.
    changed: bool,
}

impl Round<'_> {
    fn run(&mut self, budget: &Budget) {
        let cfg = self.graph.cfg();
        let mut nodes = Vec::new();
        for &block in budget.ration(cfg.order()) {
            nodes.extend(self.graph.chain(cfg.first(block)));
            for node in nodes.drain(..) {
                if self.graph.class(node).traits.contains(Traits::SIMPLIFIABLE) {
                    self.graph.refresh(node);
                    self.simplify(node, !cfg.latches(block).is_empty());
                    self.graph.credit_like(node);
                }
            }
        }
        self.changed |= !self.decisions.is_empty();
        apply_decisions(self.graph, self.subject, &self.decisions);
        self.graph.settle();
    }

    fn simplify(&mut self, node: NodeId, in_header: bool) {
        let graph = &mut *self.graph;
        match graph.op(node) {
            Op::Merge | Op::LoopBegin => self.simplify_phis(node, in_header),
            op @ (Op::If | Op::Switch(_)) => {
                let stamp = graph.stamp(graph.inputs(node)[0]);
                let known =
                    if op == Op::If { stamp.truth().map(i64::from) } else { stamp.as_const() };
                let taken =
                    known.map(|input| graph.successors(node)[graph.successor_for(op, input)]);
                self.decisions.extend(taken.map(|taken| (node, taken)));
                absorb_bias(graph, node);
            }
            Op::TrapIf(_) | Op::Guard if graph.as_const(graph.inputs(node)[0]) == Some(0) => {
                graph.remove(node)
            }
            Op::Quotient(_) | Op::Remainder(_) => division::simplify(graph, node),
            Op::Load(access) | Op::Store(access) => fold_offset(graph, node, access),
            Op::MemoryCopy(..) | Op::MemoryFill(_) => bulk::simplify(graph, node),
            Op::FieldGet(_) | Op::ArrayLength => {
                self.changed |= objects::simplify(graph, self.subject.optimizer.module, node)
            }
            Op::CallIndirect(call) => self.call_known_slot(node, call),
            _ => {}
        }
    }

    fn simplify_phis(&mut self, merge: NodeId, is_header: bool) {
        self.graph.edit_phis(merge, |graph, phi| {
            // The values on retreating edges are refreshed only after the loop's body.
            if !is_header {
                graph.refresh(phi);
                graph.infer_phi_stamp(phi);
            }
            let mut others = graph.phi_values(phi).iter().copied().filter(|&value| value != phi);
            if let Some(first) = others.next()
                && others.all(|value| value == first)
                && graph.resolve(first) != phi
            {
                graph.replace(phi, first);
                self.changed = true;
            }
        });
    }

    fn call_known_slot(&mut self, node: NodeId, call: IndirectCall) {
        let (graph, module) = (&mut *self.graph, self.subject.optimizer.module);
        let mut arguments = Nodes::from_slice(graph.inputs(node));
        let slot = arguments.pop().expect("the slot follows the arguments");
        let callee = match (call.table, graph.op(slot)) {
            (None, Op::FunctionRef(function)) => Some(function),
            (Some(table), Op::Const(slot)) => {
                let entries = module.constant_table(table).unwrap_or_default();
                entries.get(slot as u32 as usize).copied().flatten()
            }
            _ => None,
        };
        let fits = |&callee: &u32| {
            let type_index = module.functions[callee as usize].type_index;
            module.is_subtype(type_index, Class::Defined(call.type_index))
        };
        let Some(callee) = callee.filter(fits) else { return };
        self.subject.remark(graph, node, Verdict::Resolved { callee });
        graph.move_before(node);
        let direct = append_like(graph, node, Op::Call(callee), Type::Void, &arguments);
        graph.set_state(direct, When::After, graph.state(node, When::After));
        for old in Nodes::from_slice(graph.pinned(node)) {
            let new = graph.pin(graph.op(old), graph.ty(old), &[direct]);
            graph.replace(old, new);
        }
        graph.remove(node);
    }
}

/// Adds a fixed node at the cursor that does some of the work of `model`.
pub(crate) fn append_like(
    graph: &mut Graph,
    model: NodeId,
    op: Op,
    ty: Type,
    inputs: &[NodeId],
) -> NodeId {
    let node = graph.append(op, ty, inputs);
    graph.set_position(node, graph.position(model));
    graph.set_hint(node, graph.hint(model));
    graph.set_tail_call(node, graph.is_tail_call(model));
    node
}

/// Lengthens a switch's table instead of subtracting its first case from the index, which takes a
/// step off the critical path of an interpreter.
fn absorb_bias(graph: &mut Graph, switch: NodeId) {
    let Op::Switch(table) = graph.op(switch) else { return };
    let (Some(index), addend) = graph.split_constant(graph.inputs(switch)[0]) else { return };
    let cases = graph.cases(table);
    if (-(cases.len() as i64) / 8..0).contains(&addend) {
        let below = std::iter::repeat_n(cases[cases.len() - 1], -addend as usize);
        let table = graph.add_cases(below.chain(cases.iter().copied()).collect());
        graph.set_op(switch, Op::Switch(table));
        graph.set_input(switch, 0, index);
    }
}

/// Moves a constant part of the address into the static offset, where the sum cannot wrap.
fn fold_offset(graph: &mut Graph, node: NodeId, access: Access) {
    let address = graph.inputs(node)[0];
    let ty = graph.ty(address);
    let (base, addend) = match (graph.op(address), graph.inputs(address)) {
        (Op::Const(value), _) if value != 0 => (None, ty.unsigned(value)),
        (op @ (Op::Add | Op::Or), &[base, addend]) => {
            let Some(addend) = graph.as_const(addend) else { return };
            let stamp = graph.stamp(base);
            let is_sum = op == Op::Add || stamp.may_be_set() & addend == 0;
            let room = ty.unsigned(!(stamp.unsigned_bounds().1 as i64));
            if !is_sum || addend < 0 || addend as u64 > room {
                return;
            }
            (Some(base), addend as u64)
        }
        _ => return,
    };
    let Ok(offset) = addend.saturating_add(access.offset.into()).try_into() else { return };
    let base = base.unwrap_or_else(|| graph.constant(ty, 0));
    let op = if matches!(graph.op(node), Op::Load(_)) { Op::Load } else { Op::Store };
    graph.set_op(node, op(Access { offset, ..access }));
    graph.set_input(node, 0, base);
}
