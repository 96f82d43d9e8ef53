//! Snippets that allocate objects, and that work on whole ranges of arrays.
//!
//! An object may move at any call, so its address as a number is used only between two calls:
//! `Claim` and `AddressOf` are fixed, and what is computed from them feeds only their own snippet.

use std::mem::offset_of;

use sealift_ir::{
    Element, NodeId, Nodes, Op, Probability, Relation, Sign, TrapCause, Type, storage_bytes,
};
use sealift_runtime::abi::{
    ALLOCATION_SLACK, ARRAY_ELEMENTS, ARRAY_LENGTH, Builtin, ContextLayout, HeapRecord, HeapWindow,
    MAX_ARRAY_LENGTH, OBJECT_ALIGNMENT, array_size,
};

use super::Snippet;
use crate::casts::Ids;

const ID_BYTES: u8 = size_of::<u32>() as u8;

impl Snippet<'_> {
    pub(super) fn new_struct(&mut self, ty: u32) -> Nodes {
        let environment = self.environment;
        let layout = environment.struct_layout(ty);
        let size = self.graph.constant(Type::I64, layout.size.into());
        let object = self.allocate(ty, size);
        let fields = environment.module.fields(ty).iter().zip(&layout.offsets);
        for ((&field, &offset), value) in fields.zip(Nodes::from_slice(self.graph.parameters())) {
            self.initialize(object, offset, storage_bytes(field), value);
        }
        self.claim(object)
    }

    pub(super) fn new_fixed_array(&mut self, element: Element, length: u32) -> Nodes {
        let size = self.graph.constant(Type::I64, array_size(element.bytes.into(), length) as i64);
        let length = self.graph.constant(Type::I32, length.into());
        let object = self.allocate_array(element, size, length);
        let offsets = (ARRAY_ELEMENTS..).step_by(element.bytes.into());
        for (offset, value) in offsets.zip(Nodes::from_slice(self.graph.parameters())) {
            self.initialize(object, offset, element.bytes, value);
        }
        self.claim(object)
    }

    pub(super) fn new_array(&mut self, element: Element) -> Nodes {
        let [value, length] = self.parameters();
        let is_too_long = self.graph.compare_const(Relation::GtU, length, MAX_ARRAY_LENGTH.into());
        self.trap_if(is_too_long, TrapCause::HeapExhausted);
        let bytes = self.bytes_of(element, length);
        let padded = i64::from(ARRAY_ELEMENTS + OBJECT_ALIGNMENT - 1);
        let size = self.graph.binary_const(Op::Add, bytes, padded);
        let size = self.graph.binary_const(Op::And, size, -i64::from(OBJECT_ALIGNMENT));
        let object = self.allocate_array(element, size, length);

        // Whole vectors are stored, at least one. What goes past the end is not yet in use.
        let (pattern, step) = (self.pattern(element, value), Type::V128.bytes());
        const { assert!(size_of::<u128>() <= ALLOCATION_SLACK) };
        let end = self.graph.binary(Op::Add, object, bytes);
        let header = self.graph.add_merge(Op::LoopBegin);
        let position = self.graph.pin(Op::Phi, Type::I64, &[header]);
        self.graph.jump(header, &[object]);
        self.graph.move_after(header);
        self.initialize(position, ARRAY_ELEMENTS, step, pattern);
        let next = self.graph.binary_const(Op::Add, position, step.into());
        let has_more = self.graph.compare(Relation::LtU, next, end);
        let [again, done] = self.graph.branch(has_more, Probability::ratio(3, 4));
        self.graph.move_after(again);
        self.graph.jump(header, &[next]);
        self.graph.move_after(done);
        self.claim(object)
    }

    pub(super) fn array_fill(&mut self, element: Element) -> Nodes {
        let [array, index, value, length] = self.parameters();
        let (to, bytes) =
            (self.element_address(element, array, index), self.bytes_of(element, length));
        let pattern = self.pattern(element, value);
        let [low, high] = [0, 1].map(|lane| {
            let op = Op::ExtractLane(Type::I64x2, lane, Sign::Unsigned);
            self.graph.value(op, Type::I64, &[pattern])
        });
        self.call_builtin(Builtin::FillPattern, &[to, bytes, low, high]);
        Nodes::new()
    }

    pub(super) fn array_copy(&mut self, element: Element) -> Nodes {
        let [array, index, source, source_index, length] = self.parameters();
        let from = self.element_address(element, source, source_index);
        self.move_elements(element, array, index, from, length)
    }

    pub(super) fn array_init(&mut self, element: Element) -> Nodes {
        let [array, index, from, length] = self.parameters();
        self.move_elements(element, array, index, from, length)
    }

    pub(super) fn data_address(&mut self, segment: u32, element_bytes: u8) -> Nodes {
        let [from, length] = self.parameters();
        let length = self.widen(length);
        let bytes = self.graph.binary_const(Op::Mul, length, element_bytes.into());
        let (context, segment) = (self.context(), self.graph.constant(Type::I64, segment.into()));
        let address = self.call_builtin(Builtin::DataAddress, &[context, segment, from, bytes]);
        self.trap_if_zero(address, TrapCause::MemoryOutOfBounds);
        Nodes::from_elem(address, 1)
    }

    pub(super) fn elements_address(&mut self, segment: u32) -> Nodes {
        let address = self.delegate(Builtin::ElementsAddress, &[segment]);
        self.trap_if_zero(address, TrapCause::TableOutOfBounds);
        Nodes::from_elem(address, 1)
    }

    pub(super) fn ids(&mut self) -> Ids<'_> {
        Ids { graph: &mut self.graph, environment: self.environment }
    }

    /// The address of `size` new bytes that start with the id of a type.
    fn allocate(&mut self, ty: u32, size: NodeId) -> NodeId {
        let heap = self.context_field(ContextLayout::HEAP);
        let top = self.read(Type::I64, heap, offset_of!(HeapRecord, top));
        let end = self.graph.binary(Op::Add, top, size);
        let limit = self.read(Type::I64, heap, offset_of!(HeapRecord, limit));
        let is_full = self.graph.compare(Relation::GtU, end, limit);
        let [full, fits] = self.graph.branch(is_full, Probability::NEVER);
        let merge = self.graph.add_merge(Op::Merge);
        let object = self.graph.pin(Op::Phi, Type::I64, &[merge]);

        self.graph.move_after(fits);
        self.initialize(heap, offset_of!(HeapRecord, top) as u32, Type::I64.bytes(), end);
        self.graph.jump(merge, &[top]);

        self.graph.move_after(full);
        let context = self.context();
        let room = self.call_builtin(Builtin::Allocate, &[context, size]);
        self.trap_if_zero(room, TrapCause::HeapExhausted);
        self.graph.jump(merge, &[room]);

        self.graph.move_after(merge);
        let id = self.ids().of_type(ty);
        self.initialize(object, 0, ID_BYTES, id);
        object
    }

    fn allocate_array(&mut self, element: Element, size: NodeId, length: NodeId) -> NodeId {
        let object = self.allocate(element.ty, size);
        self.initialize(object, ARRAY_LENGTH, Type::I32.bytes(), length);
        object
    }

    fn initialize(&mut self, address: NodeId, offset: u32, bytes: u8, value: NodeId) {
        self.graph.append(Op::Initialize(offset, bytes), Type::Void, &[address, value]);
    }

    fn claim(&mut self, object: NodeId) -> Nodes {
        Nodes::from_elem(self.graph.append(Op::Claim, Type::Ref, &[object]), 1)
    }

    /// As many elements with this value as fit a vector.
    fn pattern(&mut self, element: Element, mut value: NodeId) -> NodeId {
        let lanes = match (self.graph.ty(value), element.bytes) {
            (_, 1) => Type::I8x16,
            (_, 2) => Type::I16x8,
            (Type::I32, _) => Type::I32x4,
            (Type::F32, _) => Type::F32x4,
            (Type::F64, _) => Type::F64x2,
            (Type::I64, _) => Type::I64x2,
            (Type::Ref, _) => {
                value = self.graph.append(Op::AddressOf, Type::I64, &[value]);
                Type::I64x2
            }
            _ => return value,
        };
        self.graph.value(Op::Splat, lanes, &[value])
    }

    fn bytes_of(&mut self, element: Element, count: NodeId) -> NodeId {
        let count = self.widen(count);
        self.graph.binary_const(Op::Mul, count, element.bytes.into())
    }

    /// The start of a checked range. It lies in the [`HeapWindow`] even if the check was
    /// misspeculated, so that the guard covers any length.
    fn element_address(&mut self, element: Element, array: NodeId, index: NodeId) -> NodeId {
        let start = self.graph.append(Op::AddressOf, Type::I64, &[array]);
        let offset = self.bytes_of(element, index);
        let address = self.graph.binary(Op::Add, start, offset);
        let [mask, window] = [offset_of!(HeapWindow, mask), offset_of!(HeapWindow, start)]
            .map(|field| self.context_field(ContextLayout::HEAP_WINDOW + field as i32));
        let distance = self.graph.binary(Op::And, address, mask);
        let address = self.graph.binary(Op::Or, distance, window);
        self.graph.binary_const(Op::Add, address, ARRAY_ELEMENTS.into())
    }

    fn move_elements(
        &mut self,
        element: Element,
        array: NodeId,
        index: NodeId,
        from: NodeId,
        length: NodeId,
    ) -> Nodes {
        let (to, bytes) =
            (self.element_address(element, array, index), self.bytes_of(element, length));
        self.call_builtin(Builtin::MoveBytes, &[to, from, bytes]);
        Nodes::new()
    }
}
