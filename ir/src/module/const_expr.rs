//! Constant expressions: the initializers of globals and segments.

use smallvec::{SmallVec, smallvec};
use wasmparser::Operator;

use super::{Global, ModuleError};

/// One instruction of a [`ConstExpr`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstOp {
    /// The bits of a number, zero-extended, or of a vector.
    Bits(u128),
    /// A null reference.
    Null,
    /// A reference to a function.
    Function(u32),
    /// The value of an immutable global.
    Global(u32),
    /// `i32.add`
    I32Add,
    /// `i32.sub`
    I32Sub,
    /// `i32.mul`
    I32Mul,
    /// `i64.add`
    I64Add,
    /// `i64.sub`
    I64Sub,
    /// `i64.mul`
    I64Mul,
    /// `ref.i31`
    I31,
    /// `struct.new`
    Struct(u32),
    /// `struct.new_default`
    DefaultStruct(u32),
    /// `array.new`
    Array(u32),
    /// `array.new_default`
    DefaultArray(u32),
    /// `array.new_fixed`
    FixedArray(u32, u32),
}

/// An expression that instantiation evaluates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConstExpr(SmallVec<[ConstOp; 1]>);

impl ConstExpr {
    pub(super) fn function(index: u32) -> Self {
        Self(smallvec![ConstOp::Function(index)])
    }

    pub(super) fn read(expr: &wasmparser::ConstExpr<'_>) -> Result<Self, ModuleError> {
        let mut ops = SmallVec::new();
        for item in expr.get_operators_reader().into_iter_with_offsets() {
            let (operator, offset) = item?;
            ops.push(match operator {
                Operator::I32Const { value } => ConstOp::Bits(value.cast_unsigned().into()),
                Operator::I64Const { value } => ConstOp::Bits(value.cast_unsigned().into()),
                Operator::F32Const { value } => ConstOp::Bits(value.bits().into()),
                Operator::F64Const { value } => ConstOp::Bits(value.bits().into()),
                Operator::V128Const { value } => ConstOp::Bits(value.into()),
                Operator::RefNull { .. } => ConstOp::Null,
                Operator::RefFunc { function_index } => ConstOp::Function(function_index),
                Operator::GlobalGet { global_index } => ConstOp::Global(global_index),
                Operator::I32Add => ConstOp::I32Add,
                Operator::I32Sub => ConstOp::I32Sub,
                Operator::I32Mul => ConstOp::I32Mul,
                Operator::I64Add => ConstOp::I64Add,
                Operator::I64Sub => ConstOp::I64Sub,
                Operator::I64Mul => ConstOp::I64Mul,
                Operator::RefI31 => ConstOp::I31,
                Operator::StructNew { struct_type_index } => ConstOp::Struct(struct_type_index),
                Operator::StructNewDefault { struct_type_index } => {
                    ConstOp::DefaultStruct(struct_type_index)
                }
                Operator::ArrayNew { array_type_index } => ConstOp::Array(array_type_index),
                Operator::ArrayNewDefault { array_type_index } => {
                    ConstOp::DefaultArray(array_type_index)
                }
                Operator::ArrayNewFixed { array_type_index, array_size } => {
                    ConstOp::FixedArray(array_type_index, array_size)
                }
                Operator::AnyConvertExtern | Operator::ExternConvertAny => continue,
                Operator::End => break,
                other => unreachable!("validation let {other:?} be a constant at {offset:#x}"),
            });
        }
        Ok(Self(ops))
    }

    /// The instructions, in postfix order.
    pub fn ops(&self) -> &[ConstOp] {
        &self.0
    }

    /// The bits of the value, zero-extended, unless it is a reference or depends on an import.
    pub(super) fn bits(&self, globals: &[Global]) -> Option<u128> {
        let mut stack = SmallVec::<[u128; 2]>::new();
        for &op in self.ops() {
            let mut apply = |operation: fn(u64, u64) -> u64, width: u32| {
                let (right, left) = (stack.pop()?, stack.pop()?);
                Some(u128::from(operation(left as u64, right as u64)) & ((1 << width) - 1))
            };
            let value = match op {
                ConstOp::Bits(bits) => bits,
                ConstOp::Global(index) => globals.get(index as usize)?.constant?,
                ConstOp::I32Add => apply(u64::wrapping_add, 32)?,
                ConstOp::I32Sub => apply(u64::wrapping_sub, 32)?,
                ConstOp::I32Mul => apply(u64::wrapping_mul, 32)?,
                ConstOp::I64Add => apply(u64::wrapping_add, 64)?,
                ConstOp::I64Sub => apply(u64::wrapping_sub, 64)?,
                ConstOp::I64Mul => apply(u64::wrapping_mul, 64)?,
                _ => return None,
            };
            stack.push(value);
        }
        stack.pop()
    }

    /// The functions that it makes references to.
    pub(super) fn functions(&self) -> impl Iterator<Item = u32> {
        self.ops().iter().filter_map(|op| match op {
            ConstOp::Function(index) => Some(*index),
            _ => None,
        })
    }
}
