//! Restates a module's constant expressions in the runtime's terms.

use sealift_ir::{self as ir, Module};
use sealift_runtime::artifact::{ConstExpr, ConstOp, SegmentTarget};

pub(super) fn segment_target(module: &Module, index: u32, offset: &ir::ConstExpr) -> SegmentTarget {
    SegmentTarget { index, offset: const_expr(module, offset) }
}

pub(super) fn const_expr(module: &Module, expr: &ir::ConstExpr) -> ConstExpr {
    ConstExpr(expr.ops().iter().map(|&op| const_op(module, op)).collect())
}

pub(super) fn const_op(module: &Module, op: ir::ConstOp) -> ConstOp {
    match op {
        ir::ConstOp::Bits(bits) => ConstOp::Bits(bits),
        ir::ConstOp::Null => ConstOp::Bits(0),
        ir::ConstOp::Function(index) => ConstOp::Function(index),
        ir::ConstOp::Global(index) => ConstOp::Global(index),
        ir::ConstOp::I32Add | ir::ConstOp::I64Add => ConstOp::Add,
        ir::ConstOp::I32Sub | ir::ConstOp::I64Sub => ConstOp::Sub,
        ir::ConstOp::I32Mul | ir::ConstOp::I64Mul => ConstOp::Mul,
        ir::ConstOp::I31 => ConstOp::I31,
        ir::ConstOp::Struct(ty) => ConstOp::Struct(ty, module.fields(ty).len() as u32),
        ir::ConstOp::DefaultStruct(ty) => ConstOp::Struct(ty, 0),
        ir::ConstOp::Array(ty) => ConstOp::Array(ty),
        ir::ConstOp::DefaultArray(ty) => ConstOp::DefaultArray(ty),
        ir::ConstOp::FixedArray(ty, length) => ConstOp::FixedArray(ty, length),
    }
}
