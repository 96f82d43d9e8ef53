//! Decodes the relaxed vector instructions that take several nodes.
//!
//! Every relaxed instruction has the result of the specification's deterministic profile, so it is
//! the same on all machines and in speculative and generic code.

use wasmparser::Operator;

use super::decode::Decoder;
use crate::Sign::Signed;
use crate::Type::{F32x4, F64x2, I16x8, I32x4};
use crate::{Half, Op, Type};

impl Decoder<'_> {
    /// Decodes `operator` if it is a multiply-add or a relaxed dot product.
    pub(super) fn relaxed_simd(&mut self, operator: &Operator<'_>) -> bool {
        let adds = !matches!(operator, Operator::I16x8RelaxedDotI8x16I7x16S);
        let first = self.stack.len().saturating_sub(2 + usize::from(adds));
        let ty = match operator {
            Operator::F32x4RelaxedMadd => self.product(first, F32x4, false),
            Operator::F64x2RelaxedMadd => self.product(first, F64x2, false),
            Operator::F32x4RelaxedNmadd => self.product(first, F32x4, true),
            Operator::F64x2RelaxedNmadd => self.product(first, F64x2, true),
            Operator::I16x8RelaxedDotI8x16I7x16S => self.dot_product_of_bytes(first),
            Operator::I32x4RelaxedDotI8x16I7x16AddS => {
                self.dot_product_of_bytes(first);
                self.node(Op::AddPairs(Signed), I32x4);
                I32x4
            }
            _ => return false,
        };
        if adds {
            self.copy_to_top(first + 2);
            self.node(Op::Add, ty);
        }
        self.keep_top(1, first);
        true
    }

    /// Pushes the rounded product of the two slots from `first` on, and gives its type.
    fn product(&mut self, first: usize, ty: Type, is_negated: bool) -> Type {
        self.copy_to_top(first);
        if is_negated {
            self.node(Op::Neg, ty);
        }
        self.copy_to_top(first + 1);
        self.node(Op::Mul, ty);
        ty
    }

    /// Pushes the clamped sums of the products of neighbouring signed bytes, and gives their type.
    fn dot_product_of_bytes(&mut self, first: usize) -> Type {
        for half in [Half::Low, Half::High] {
            for operand in [first, first + 1] {
                self.copy_to_top(operand);
                self.node(Op::Widen(half, Signed), I16x8);
            }
            self.node(Op::Dot, I32x4);
        }
        self.node(Op::Narrow(Signed), I16x8);
        I16x8
    }
}
