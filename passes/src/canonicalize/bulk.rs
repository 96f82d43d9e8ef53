//! Turns short `memory.copy` and `memory.fill` of constant length into loads and stores.
//!
//! All loads come first and the highest store next, so a trap happens before anything is written.

use sealift_ir::{Access, Graph, NodeId, Op, Sign, Type};

use super::append_like;

/// Eight vectors fit the registers of every target, and cost no more code than the call.
const MAX_INLINE_BYTES: i64 = 128;

pub(super) fn simplify(graph: &mut Graph, node: NodeId) {
    let [to, source, length] = graph.operands(node);
    let Some(length @ 1..=MAX_INLINE_BYTES) = graph.as_const(length) else { return };
    let pieces = pieces(length as u32);
    graph.move_before(node);
    let (memory, values): (_, Vec<_>) = match graph.op(node) {
        Op::MemoryCopy(memory, from) => {
            let load = |&piece: &Access| {
                let op = Op::Load(Access { memory: from, ..piece });
                append_like(graph, node, op, type_of(piece), &[source])
            };
            (memory, pieces.iter().map(load).collect())
        }
        Op::MemoryFill(memory) => (
            memory,
            pieces.iter().map(|&piece| repeat_byte(graph, source, type_of(piece))).collect(),
        ),
        _ => return,
    };
    for (piece, value) in pieces.into_iter().zip(values) {
        append_like(graph, node, Op::Store(Access { memory, ..piece }), Type::Void, &[to, value]);
    }
    graph.remove(node);
}

/// Covers `length` bytes with accesses that do not overlap, highest first.
fn pieces(length: u32) -> Vec<Access> {
    let (mut pieces, mut offset) = (Vec::new(), 0);
    while offset < length {
        let bytes = 1 << (length - offset).min(16).ilog2();
        pieces.push(Access { memory: 0, offset, bytes, sign: Sign::Unsigned });
        offset += u32::from(bytes);
    }
    pieces.reverse();
    pieces
}

fn type_of(piece: Access) -> Type {
    match piece.bytes {
        16 => Type::V128,
        8 => Type::I64,
        _ => Type::I32,
    }
}

fn repeat_byte(graph: &mut Graph, value: NodeId, ty: Type) -> NodeId {
    let byte = graph.binary_const(Op::And, value, 0xff);
    match (ty, graph.as_const(byte)) {
        (Type::V128, Some(byte)) => graph.value(Op::VectorConst([byte as u8; 16]), ty, &[]),
        (Type::V128, None) => graph.value(Op::Splat, Type::I8x16, &[value]),
        (Type::I64, _) => {
            let wide = graph.value(Op::Extend(Sign::Unsigned), ty, &[byte]);
            graph.binary_const(Op::Mul, wide, 0x0101_0101_0101_0101)
        }
        _ => graph.binary_const(Op::Mul, byte, 0x0101_0101),
    }
}
