//! The types that the module declares for references. Validation has made sure that they hold.

use sealift_ir::{Graph, NodeId, Op, Type, callee_type};
use wasmparser::{RefType, ValType};

use crate::pipeline::Subject;

/// The type of a reference that is a parameter, a result, or read from somewhere.
pub(crate) fn declared_type(
    graph: &Graph,
    subject: Subject<'_>,
    reference: NodeId,
) -> Option<RefType> {
    let module = subject.optimizer.module;
    let ty = match graph.op(reference) {
        _ if graph.ty(reference) != Type::Ref => return None,
        Op::Parameter(index) => module.function_type(subject.function).params()[index as usize],
        Op::Result(index) => {
            callee_type(module, graph.op(graph.inputs(reference)[0]))?.results()[index as usize]
        }
        Op::FieldGet(field) => module.fields(field.ty)[field.index as usize].element_type.unpack(),
        Op::ElementGet(element) => module.element_type(element.ty).element_type.unpack(),
        Op::GlobalGet(index) => module.globals[index as usize].ty.content_type,
        Op::TableGet(index) => ValType::Ref(module.tables[index as usize].ty.element_type),
        _ => return None,
    };
    ty.as_reference_type()
}
