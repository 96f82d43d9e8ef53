//! Decodes the instructions on structs and arrays.
//!
//! Each null check and bounds check is a node of its own, so that it can be removed by itself. The
//! accesses that follow cannot trap.

use wasmparser::{FieldType, Operator as W};

use super::decode::Decoder;
use crate::Sign::{Signed, Unsigned};
use crate::TrapCause::{ArrayOutOfBounds, NullArray, NullStruct};
use crate::Type::{I32, I64, Ref, Void};
use crate::{Op, Relation, Sign, Type};

fn value_type(field: FieldType) -> Type {
    field.element_type.unpack().into()
}

impl Decoder<'_> {
    /// Decodes `operator` if it works on a struct.
    pub(super) fn struct_operator(&mut self, operator: &W<'_>) -> bool {
        match *operator {
            W::StructNew { struct_type_index } => self.new_struct(struct_type_index),
            W::StructNewDefault { struct_type_index } => {
                for &field in self.module.fields(struct_type_index) {
                    self.push_zero(value_type(field));
                }
                self.new_struct(struct_type_index);
            }
            W::StructGetS { struct_type_index, field_index } => {
                self.get_field(struct_type_index, field_index, Signed);
            }
            W::StructGet { struct_type_index, field_index }
            | W::StructGetU { struct_type_index, field_index } => {
                self.get_field(struct_type_index, field_index, Unsigned);
            }
            W::StructSet { struct_type_index, field_index } => {
                self.check_not_null(self.stack.len() - 2, NullStruct);
                let field = self.module.field(struct_type_index, field_index, Unsigned);
                self.node(Op::FieldSet(field), Void);
            }
            _ => return false,
        }
        true
    }

    /// Decodes `operator` if it works on an array.
    pub(super) fn array_operator(&mut self, operator: &W<'_>) -> bool {
        let (module, height) = (self.module, self.stack.len());
        let element = |ty| module.element(ty, Unsigned);
        let data = |ty, segment| Op::DataAddress(segment, element(ty).bytes);
        match *operator {
            W::ArrayNew { array_type_index: ty } => self.node(Op::NewArray(element(ty)), Ref),
            W::ArrayNewDefault { array_type_index: ty } => {
                self.push_zeroed_array(ty, height - 1);
                self.keep_top(1, height - 1);
            }
            W::ArrayNewFixed { array_type_index: ty, array_size } => {
                let op = Op::NewFixedArray(element(ty), array_size);
                self.operation(op, Ref, array_size as usize, [Ref].into_iter());
            }
            W::ArrayNewData { array_type_index: ty, array_data_index } => {
                self.new_array_from(ty, data(ty, array_data_index));
            }
            W::ArrayNewElem { array_type_index: ty, array_elem_index } => {
                self.new_array_from(ty, Op::ElementsAddress(array_elem_index));
            }
            W::ArrayGetS { array_type_index: ty } => self.get_element(ty, Signed),
            W::ArrayGet { array_type_index: ty } | W::ArrayGetU { array_type_index: ty } => {
                self.get_element(ty, Unsigned);
            }
            W::ArraySet { array_type_index: ty } => {
                self.check_index(height - 3);
                self.node(Op::ElementSet(element(ty)), Void);
            }
            W::ArrayLen => {
                self.check_not_null(height - 1, NullArray);
                self.node(Op::ArrayLength, I32);
            }
            W::ArrayFill { array_type_index: ty } => {
                self.check_ranges(&[height - 4]);
                self.node(Op::ArrayFill(element(ty)), Void);
            }
            W::ArrayCopy { array_type_index_dst: ty, .. } => {
                self.check_ranges(&[height - 5, height - 3]);
                self.node(Op::ArrayCopy(element(ty)), Void);
            }
            W::ArrayInitData { array_type_index: ty, array_data_index } => {
                self.initialize_from(ty, data(ty, array_data_index));
            }
            W::ArrayInitElem { array_type_index: ty, array_elem_index } => {
                self.initialize_from(ty, Op::ElementsAddress(array_elem_index));
            }
            _ => return false,
        }
        true
    }

    fn new_struct(&mut self, ty: u32) {
        let op = Op::NewStruct(self.module.canonical_type(ty));
        self.operation(op, Ref, self.module.fields(ty).len(), [Ref].into_iter());
    }

    fn get_field(&mut self, ty: u32, index: u32, sign: Sign) {
        self.check_not_null(self.stack.len() - 1, NullStruct);
        let value = value_type(self.module.fields(ty)[index as usize]);
        self.node(Op::FieldGet(self.module.field(ty, index, sign)), value);
    }

    fn get_element(&mut self, ty: u32, sign: Sign) {
        self.check_index(self.stack.len() - 2);
        let value = value_type(self.module.element_type(ty));
        self.node(Op::ElementGet(self.module.element(ty, sign)), value);
    }

    /// Pushes an array of zeros whose length is in the slot at `length`.
    fn push_zeroed_array(&mut self, ty: u32, length: usize) {
        self.push_zero(value_type(self.module.element_type(ty)));
        self.copy_to_top(length);
        self.node(Op::NewArray(self.module.element(ty, Unsigned)), Ref);
    }

    /// Replaces an offset and a length by an array of that part of a segment.
    fn new_array_from(&mut self, ty: u32, source: Op) {
        let (from, length) = (self.stack.len() - 2, self.stack.len() - 1);
        self.locate_in_segment(source);
        self.push_zeroed_array(ty, length);
        self.copy_to_top(length + 1);
        self.push_zero(I32);
        self.copy_to_top(from);
        self.copy_to_top(length);
        self.node(Op::ArrayInit(self.module.element(ty, Unsigned)), Void);
        self.keep_top(1, from);
    }

    fn initialize_from(&mut self, ty: u32, source: Op) {
        self.check_ranges(&[self.stack.len() - 4]);
        self.locate_in_segment(source);
        self.node(Op::ArrayInit(self.module.element(ty, Unsigned)), Void);
    }

    /// Of the offset and length on top of the stack, turns the first into a host address.
    fn locate_in_segment(&mut self, source: Op) {
        let from = self.stack.len() - 2;
        self.copy_to_top(from);
        self.copy_to_top(from + 1);
        self.node(source, I64);
        self.copy_to_top(from + 1);
        self.keep_top(2, from);
    }

    fn push_length(&mut self, array: usize) {
        self.copy_to_top(array);
        self.node(Op::ArrayLength, I32);
    }

    /// Checks the array in the slot at `array`, and the index in the next.
    fn check_index(&mut self, array: usize) {
        self.check_not_null(array, NullArray);
        self.copy_to_top(array + 1);
        self.push_length(array);
        self.node(Op::Compare(Relation::GeU), I32);
        self.node(Op::TrapIf(ArrayOutOfBounds), Void);
    }

    /// Checks the arrays in the slots at `arrays`. Each has a range that starts at the index in the
    /// next slot, and whose length is on top of the stack.
    fn check_ranges(&mut self, arrays: &[usize]) {
        let length = self.stack.len() - 1;
        arrays.iter().for_each(|&array| self.check_not_null(array, NullArray));
        for &array in arrays {
            for operand in [array + 1, length] {
                self.copy_to_top(operand);
                self.node(Op::Extend(Unsigned), I64);
            }
            self.node(Op::Add, I64);
            self.push_length(array);
            self.node(Op::Extend(Unsigned), I64);
            self.node(Op::Compare(Relation::GtU), I32);
            self.node(Op::TrapIf(ArrayOutOfBounds), Void);
        }
    }
}
