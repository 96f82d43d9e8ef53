//! Checks the bounds of the accesses for which guard pages alone do not.
//!
//! A check never branches: it sends an address that is out of bounds to the guard region, where
//! the access faults, so a processor that speculates gets no further than one that does not.
//!
//! A 64-bit address is only clamped to a constant, above which no memory reaches; guard pages do
//! the rest. That value floats, so accesses with one base share it, it leaves the loops in which
//! it is invariant, and it folds away for an address whose stamp is small enough. Only a memory
//! whose pages are smaller than the system's is compared with its length.

use std::mem::offset_of;

use sealift_ir::{Access, Graph, Kind, NodeId, Op, Relation, Sign, Type};
use sealift_runtime::abi::{Extent, memory_limit};
use sealift_runtime::artifact::AddressType;

use crate::Environment;

pub(crate) fn check(graph: &mut Graph, environment: &Environment<'_>) {
    let memories = &environment.module.memories;
    if memories.iter().all(|memory| memory.is_plain()) {
        return;
    }
    let accesses = graph.nodes_of(Kind::Load).chain(graph.nodes_of(Kind::Store));
    for node in accesses.collect::<Vec<_>>() {
        let (Op::Load(access) | Op::Store(access)) = graph.op(node) else { continue };
        let memory = &memories[access.memory as usize];
        graph.move_before(node);
        let mut address = graph.resolve(graph.inputs(node)[0]);
        if memory.ty.memory64 {
            address = clamp(graph, address);
        }
        if memory.has_small_pages() {
            address = compare_with_length(graph, environment, address, access);
        }
        graph.set_input(node, 0, address);
    }
}

/// A 64-bit address or length, or if that is too large for any memory, one that only just is.
pub(crate) fn clamp(graph: &mut Graph, value: NodeId) -> NodeId {
    let limit = graph.constant(Type::I64, memory_limit(AddressType::I64) as i64);
    let exceeds = graph.compare(Relation::GeU, value, limit);
    graph.value(Op::SafeSelect, Type::I64, &[limit, value, exceeds])
}

fn compare_with_length(
    graph: &mut Graph,
    environment: &Environment<'_>,
    address: NodeId,
    access: Access,
) -> NodeId {
    let ty = environment.module.memories[access.memory as usize].ty;
    let (address, address_type) = match ty.memory64 {
        true => (address, AddressType::I64),
        false => (graph.value(Op::Extend(Sign::Unsigned), Type::I64, &[address]), AddressType::I32),
    };
    let length = if ty.maximum == Some(ty.initial) {
        graph.constant(Type::I64, (ty.initial << ty.page_size_log2()) as i64)
    } else {
        let context = graph.value(Op::Context, Type::I64, &[]);
        let field = environment.layout.memory_extent(access.memory);
        let extent = graph.append(Op::ReadField(field), Type::I64, &[context]);
        graph.append(Op::ReadField(offset_of!(Extent, length) as i32), Type::I64, &[extent])
    };
    let reach = i64::from(access.offset) + i64::from(access.bytes);
    let end = graph.binary_const(Op::Add, address, reach);
    let overruns = graph.compare(Relation::GtU, end, length);
    let guard = graph.constant(Type::I64, memory_limit(address_type) as i64);
    graph.value(Op::SafeSelect, Type::I64, &[guard, address, overruns])
}
