//! Emits references, and accesses to objects.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};
use sealift_ir::{NodeId, Op, Sign};
use sealift_runtime::abi::{
    ARRAY_ELEMENTS, ARRAY_LENGTH, ContextLayout, FIXED_CONTEXT, HeapRecord, LEAST_I31, Placement,
};

use super::Emitter;
use super::memory::{Place, TRUSTED};
use crate::POINTER;

impl Emitter<'_> {
    /// The address of a field of the context.
    pub(super) fn context_address(&mut self, offset: i32) -> Value {
        if self.environment.placement == Placement::Fixed {
            return self.builder.ins().iconst(POINTER, FIXED_CONTEXT as i64 + i64::from(offset));
        }
        let context = self.context();
        self.builder.ins().iadd_imm_s(context, i64::from(offset))
    }

    /// Whether a reference may be to an object.
    pub(super) fn may_move(&self, node: NodeId) -> bool {
        self.graph.stamp(node).max() > 0 && !matches!(self.graph.op(node), Op::FunctionRef(_))
    }

    pub(super) fn i31(&mut self, node: NodeId) -> Value {
        let value = self.wide_value(self.graph.inputs(node)[0]);
        let tag = self.builder.ins().iconst(POINTER, LEAST_I31);
        self.builder.ins().bor(value, tag)
    }

    pub(super) fn type_id(&mut self, node: NodeId) -> Value {
        let [reference] = self.graph.operands(node);
        let mut address = self.value(reference);
        if self.graph.stamp(reference).min() <= 0 {
            let nothing = self.context_address(ContextLayout::NO_TYPE_ID);
            let null = self.builder.ins().iconst(POINTER, 0);
            let has_id = self.builder.ins().icmp(IntCC::SignedGreaterThan, address, null);
            address = self.builder.ins().select(has_id, address, nothing);
        }
        self.builder.ins().load(types::I32, TRUSTED, address, 0)
    }

    pub(super) fn ancestors(&mut self, node: NodeId) -> Value {
        let [heap, id] = self.graph.operands(node).map(|input| self.value(input));
        let field = offset_of!(HeapRecord, ancestors) as i32;
        let lists = self.builder.ins().load(POINTER, TRUSTED, heap, field);
        let id = self.builder.ins().uextend(POINTER, id);
        let shift = self.builder.ins().iconst(types::I32, i64::from(POINTER.bytes().ilog2()));
        let offset = self.builder.ins().ishl(id, shift);
        let entry = self.builder.ins().iadd(lists, offset);
        self.builder.ins().load(POINTER, TRUSTED, entry, 0)
    }

    /// The same bits as a value of their own, of which only one is a reference to the collector.
    pub(super) fn same_bits(&mut self, node: NodeId) -> Value {
        let value = self.value(self.graph.inputs(node)[0]);
        self.builder.ins().bitcast(POINTER, MemFlagsData::new(), value)
    }

    pub(super) fn read_object(&mut self, node: NodeId) -> Value {
        let (place, sign) = self.place_in_object(node);
        self.load_from(node, place, sign)
    }

    pub(super) fn write_object(&mut self, node: NodeId) {
        let (place, _) = self.place_in_object(node);
        self.store_to(place, *self.graph.inputs(node).last().expect("the value comes last"));
    }

    fn place_in_object(&mut self, node: NodeId) -> (Place, Sign) {
        let inputs = self.graph.inputs(node);
        let mut address = match self.graph.op(node) {
            Op::Initialize(..) => self.value(inputs[0]),
            _ => self.confine(inputs[0]),
        };
        let (offset, bytes, sign) = match self.graph.op(node) {
            Op::FieldGet(field) | Op::FieldSet(field) => {
                let offsets = &self.environment.struct_layout(field.ty).offsets;
                (offsets[field.index as usize], field.bytes, field.sign)
            }
            Op::ElementGet(element) | Op::ElementSet(element) => {
                let known = self.graph.as_const(inputs[1]).and_then(|it| u16::try_from(it).ok());
                if known.is_none() {
                    let index = self.wide_value(inputs[1]);
                    let scale =
                        self.builder.ins().iconst(POINTER, i64::from(element.bytes.ilog2()));
                    let distance = self.builder.ins().ishl(index, scale);
                    address = self.builder.ins().iadd(address, distance);
                }
                let distance = u32::from(known.unwrap_or(0)) * u32::from(element.bytes);
                (ARRAY_ELEMENTS + distance, element.bytes, element.sign)
            }
            Op::ArrayLength => (ARRAY_LENGTH, size_of::<u32>() as u8, Sign::Unsigned),
            Op::Initialize(offset, bytes) => (offset, bytes, Sign::Unsigned),
            op => unreachable!("{op:?} accesses no object"),
        };
        (Place { address, offset: offset as i32, bytes, flags: TRUSTED }, sign)
    }
}
