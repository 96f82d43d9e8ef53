//! Turns a phi of new structs into a new struct of phis, so that all of them can be replaced.
//!
//! ```text
//! v3 = Phi(NewStruct v1, NewStruct v2)      =>      v3 = NewStruct Phi(v1, v2)
//! ```
//!
//! That copies the struct on each edge, which nothing can tell if the original is dead afterwards.
//! An immutable struct from elsewhere can be copied too, if no frame state would get the copy.

use cranelift_entity::EntitySet;
use sealift_ir::{Budget, Cfg, Class, Graph, Module, NodeId, Nodes, Op, Sign, Type};

use super::uses::Uses;
use crate::declared::declared_type;
use crate::pipeline::Subject;

/// Bounds the work of comparing the phis that take one value.
const MAX_PHIS: usize = 4;

/// The phis that can be [split], each with the type of its structs.
pub(super) fn phis_of_structs(
    graph: &Graph,
    subject: Subject<'_>,
    uses: &Uses,
) -> Vec<(NodeId, u32)> {
    let module = subject.optimizer.module;
    let cfg = graph.cfg();
    let (mut seen, mut splits) = (EntitySet::new(), Vec::new());
    for &candidate in &uses.candidates {
        if let Op::NewStruct(ty) = graph.op(candidate) {
            let web = web(graph, uses, candidate, &mut seen);
            if web.iter().all(|&member| can_be_copied(graph, &cfg, module, uses, member, ty))
                && strangers_fit(graph, subject, uses, &web, ty)
            {
                splits.extend(
                    web.into_iter().filter(|&it| graph.op(it) == Op::Phi).map(|phi| (phi, ty)),
                );
            }
        }
    }
    splits
}

/// The candidates that phis connect to `start`, unless they were `seen` before.
fn web(graph: &Graph, uses: &Uses, start: NodeId, seen: &mut EntitySet<NodeId>) -> Vec<NodeId> {
    let (mut members, mut pending) = (Vec::new(), vec![start]);
    while let Some(value) = pending.pop() {
        if let Some(entry) = uses.of(value).filter(|_| seen.insert(value)) {
            members.push(value);
            pending.extend(&entry.phis);
            if graph.op(value) == Op::Phi {
                pending.extend(graph.phi_values(value));
            }
        }
    }
    members
}

fn can_be_copied(
    graph: &Graph,
    cfg: &Cfg,
    module: &Module,
    uses: &Uses,
    member: NodeId,
    ty: u32,
) -> bool {
    let entry = uses.of(member).expect("a web has only candidates");
    // Code after a merge can use a value without making it anew only if it dominates the merge.
    let dies_at = |&phi: &NodeId| {
        let merge = uses.of(phi).expect("a phi of references is a candidate").home;
        !entry.leaves_home || merge == entry.home || !cfg.dominates(entry.home, merge)
    };
    let has_one_heir = |&phi: &NodeId| {
        entry.phis.iter().filter(|&&other| graph.inputs(other)[0] == graph.inputs(phi)[0]).count()
            == 1
    };
    (graph.op(member) == Op::Phi || graph.op(member) == Op::NewStruct(ty))
        && !entry.escapes
        && entry.fits(module, ty)
        && entry.phis.len() <= MAX_PHIS
        && entry.phis.iter().all(|phi| dies_at(phi) && has_one_heir(phi))
}

/// Whether the values that enter the web from elsewhere can be copied.
fn strangers_fit(
    graph: &Graph,
    subject: Subject<'_>,
    uses: &Uses,
    web: &[NodeId],
    ty: u32,
) -> bool {
    let module = subject.optimizer.module;
    let copy_is_alike = module.types[ty as usize].is_final
        && module.fields(ty).iter().all(|field| !field.mutable)
        && web.iter().filter_map(|&member| uses.of(member)).all(|entry| !entry.is_in_state);
    let is_such_a_struct = |value| {
        let may_have_thrown =
            matches!(graph.op(value), Op::Result(_)) && graph.catches(graph.inputs(value)[0]);
        let declared =
            declared_type(graph, subject, value).filter(|it| !it.is_nullable() && !may_have_thrown);
        declared.and_then(|it| module.class(it.heap_type())) == Some(Class::Defined(ty))
    };
    let phis = web.iter().filter(|&&member| graph.op(member) == Op::Phi);
    let mut values = phis.flat_map(|&phi| graph.phi_values(phi));
    values.all(|&value| uses.of(value).is_some() || copy_is_alike && is_such_a_struct(value))
}

/// Gives the struct that takes the phi's place, if the budget pays for it.
pub(super) fn split(
    graph: &mut Graph,
    module: &Module,
    phi: NodeId,
    ty: u32,
    budget: &Budget,
) -> Option<NodeId> {
    let merge = graph.inputs(phi)[0];
    let reads = module.fields(ty).len() * graph.inputs(merge).len();
    if !budget.pay_for_growth(reads) || !budget.pay(graph.pinned(merge).len()) {
        return None;
    }
    let mut fields = Nodes::new();
    for (index, field) in (0..).zip(module.fields(ty)) {
        let (value, access) =
            (Type::from(field.element_type.unpack()), module.field(ty, index, Sign::Unsigned));
        let mut inputs = Nodes::from_elem(merge, 1);
        for edge in 0..graph.inputs(merge).len() {
            graph.move_before(graph.inputs(merge)[edge]);
            inputs.push(graph.append(Op::FieldGet(access), value, &[graph.phi_values(phi)[edge]]));
        }
        fields.push(graph.pin(Op::Phi, value, &inputs));
    }
    graph.move_after(merge);
    let object = graph.append(Op::NewStruct(ty), Type::Ref, &fields);
    graph.replace(phi, object);
    Some(object)
}
