//! Reads the immutable parts of objects whose making can be seen.
//!
//! ```text
//! v1 = GlobalGet(vtable)
//! v2 = FieldGet(field 1) v1     =>     v2 = FunctionRef(area)
//! ```

use sealift_ir::{Class, ConstOp, Element, Field, Graph, Module, NodeId, Op, Sign, Type};

/// Simplifies a `FieldGet` or an `ArrayLength`, and says whether it did.
pub(super) fn simplify(graph: &mut Graph, module: &Module, read: NodeId) -> bool {
    let [object] = graph.operands(read);
    graph.move_before(read);
    let value = match (graph.op(read), graph.op(object)) {
        (Op::FieldGet(field), _) => {
            immutable_field(graph, module, read, field).map(|held| unpack(graph, read, held))
        }
        (_, Op::NewArray(_)) => Some(graph.current(graph.inputs(object)[1])),
        (_, Op::NewFixedArray(_, length)) => Some(graph.constant(Type::I32, length.into())),
        _ => None,
    };
    value.map(|value| graph.replace(read, value)).is_some()
}

fn immutable_field(
    graph: &mut Graph,
    module: &Module,
    read: NodeId,
    field: Field,
) -> Option<NodeId> {
    let ([object], index, ty) = (graph.operands(read), field.index as usize, graph.ty(read));
    // Code after a cast that always fails may read the field of anything.
    let has_field = |made| module.is_subtype(made, Class::Defined(field.ty));
    match graph.op(object) {
        _ if module.fields(field.ty)[index].mutable => None,
        Op::NewStruct(made) if has_field(made) => Some(graph.current(graph.inputs(object)[index])),
        Op::GlobalGet(global) => {
            let global = Some(&module.globals[global as usize]).filter(|it| !it.ty.mutable)?;
            let [fields @ .., ConstOp::Struct(made)] = global.initializer.as_ref()?.ops() else {
                return None;
            };
            if !has_field(*made) || fields.len() != module.fields(*made).len() {
                return None;
            }
            match fields[index] {
                ConstOp::Bits(bits) if !ty.is_vector() => Some(graph.constant(ty, bits as i64)),
                ConstOp::Null => Some(graph.constant(ty, 0)),
                ConstOp::Function(function) => {
                    Some(graph.value(Op::FunctionRef(function), ty, &[]))
                }
                ConstOp::Global(other) => Some(graph.append(Op::GlobalGet(other), ty, &[])),
                _ => None,
            }
        }
        _ => None,
    }
}

/// What `read` gives when its field or element was last given `held`.
pub(crate) fn unpack(graph: &mut Graph, read: NodeId, held: NodeId) -> NodeId {
    let (Op::FieldGet(Field { bytes, sign, .. }) | Op::ElementGet(Element { bytes, sign, .. })) =
        graph.op(read)
    else {
        return held;
    };
    graph.move_before(read);
    match sign {
        _ if bytes >= Type::I32.bytes() => held,
        Sign::Signed => graph.value(Op::SignExtend(bytes * 8), Type::I32, &[held]),
        Sign::Unsigned => graph.binary_const(Op::And, held, (1 << (bytes * 8)) - 1),
    }
}
