//! Turns type tests into arithmetic on type ids. Each takes constant time and has no branch.

use sealift_ir::{Class, Graph, Kind, NodeId, Op, Relation, Sign, Type};
use sealift_runtime::abi::{ARRAY_CLASS, ContextLayout, Placement, STRUCT_CLASS};

use crate::Environment;

const ID_BYTES: i64 = size_of::<u32>() as i64;

/// Replaces every `IsInstance`.
pub(crate) fn expand(graph: &mut Graph, environment: &Environment<'_>) {
    for test in graph.nodes_of(Kind::IsInstance).collect::<Vec<_>>() {
        let (Op::IsInstance(class), [reference]) = (graph.op(test), graph.operands(test)) else {
            continue;
        };
        // One whose operand is gone has no users.
        if graph.is_deleted(reference) {
            continue;
        }
        let mut holds = None;
        for origin in graph.origins(test).to_vec() {
            graph.move_after(origin);
            let id = graph.value(Op::TypeId, Type::I32, &[reference]);
            holds = Some(Ids { graph, environment }.is_in(id, class));
        }
        graph.replace(test, holds.expect("a value with inputs has an origin"));
    }
    graph.settle();
}

/// Builds values from type ids. None of them changes while code runs, so all can float.
pub(crate) struct Ids<'a> {
    pub graph: &'a mut Graph,
    pub environment: &'a Environment<'a>,
}

impl Ids<'_> {
    /// The id that the store gives one of the module's types.
    pub fn of_type(&mut self, type_index: u32) -> NodeId {
        if self.environment.placement == Placement::Fixed {
            let number = self.environment.module.type_numbers(Class::Defined(type_index)).start;
            return self.graph.constant(Type::I32, number.into());
        }
        let ids = self.context_field(ContextLayout::TYPE_IDS);
        self.read(Type::I32, ids, type_index as i32 * ID_BYTES as i32)
    }

    /// Whether the type with this id, which may be zero, is in a class.
    pub fn is_in(&mut self, id: NodeId, class: Class) -> NodeId {
        let module = self.environment.module;
        if self.environment.placement == Placement::Fixed {
            return is_among(self.graph, id, module.type_numbers(class));
        }
        let (depth, expected) = match class {
            Class::Struct => (0, self.graph.constant(Type::I32, STRUCT_CLASS.into())),
            Class::Array => (0, self.graph.constant(Type::I32, ARRAY_CLASS.into())),
            Class::Defined(index) => (module.type_depth(index) + 1, self.of_type(index)),
        };
        let found = match class {
            Class::Defined(index) if module.types[index as usize].is_final => id,
            _ => self.ancestor(id, depth),
        };
        self.graph.compare(Relation::Eq, found, expected)
    }

    /// The type's ancestor at `depth`, or the type itself if it is not that deep.
    fn ancestor(&mut self, id: NodeId, depth: u32) -> NodeId {
        let heap = self.context_field(ContextLayout::HEAP);
        let list = self.graph.value(Op::Ancestors, Type::I64, &[heap, id]);
        let (own, wanted) =
            (self.read(Type::I32, list, 0), self.graph.constant(Type::I32, depth.into()));
        let depth = self.graph.binary(Op::Min(Sign::Unsigned), own, wanted);
        let entry = self.item(list, depth, ID_BYTES);
        self.read(Type::I32, entry, ID_BYTES as i32)
    }

    fn item(&mut self, start: NodeId, index: NodeId, bytes: i64) -> NodeId {
        let index = self.graph.value(Op::Extend(Sign::Unsigned), Type::I64, &[index]);
        let offset = self.graph.binary_const(Op::Mul, index, bytes);
        self.graph.binary(Op::Add, start, offset)
    }

    pub fn context_field(&mut self, offset: i32) -> NodeId {
        let context = self.graph.value(Op::Context, Type::I64, &[]);
        self.read(Type::I64, context, offset)
    }

    fn read(&mut self, ty: Type, address: NodeId, offset: i32) -> NodeId {
        self.graph.value(Op::ReadConstant(offset), ty, &[address])
    }
}

/// Whether a type's number is one of `numbers`.
pub(crate) fn is_among(graph: &mut Graph, number: NodeId, numbers: std::ops::Range<u32>) -> NodeId {
    if numbers.len() == 1 {
        return graph.compare_const(Relation::Eq, number, numbers.start.into());
    }
    let distance = graph.binary_const(Op::Add, number, -i64::from(numbers.start));
    graph.compare_const(Relation::LtU, distance, numbers.len() as i64)
}
