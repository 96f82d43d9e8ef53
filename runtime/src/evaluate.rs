//! Evaluates constant expressions.

use crate::abi::{LEAST_I31, Slot, TrapKind};
use crate::artifact::{ConstExpr, ConstOp};
use crate::heap::Heap;
use crate::instance::InstanceState;

const VALIDATED: &str = "a valid expression has its operands";

impl InstanceState {
    /// The value of an expression. Nothing is collected, so references stay as they are.
    pub(crate) fn evaluate(&self, heap: &Heap, expression: &ConstExpr) -> Result<Slot, TrapKind> {
        match expression.0[..] {
            [op] => self.apply(heap, op, &[]).ok_or(TrapKind::HeapExhausted),
            _ => Ok(self.evaluate_all(heap, expression)?.pop().expect(VALIDATED)),
        }
    }

    /// The values of any number of expressions that follow one another.
    pub(crate) fn evaluate_all(
        &self,
        heap: &Heap,
        expressions: &ConstExpr,
    ) -> Result<Vec<Slot>, TrapKind> {
        let mut stack = Vec::with_capacity(expressions.0.len());
        for &op in &expressions.0 {
            let first = stack.len() - operand_count(op);
            let value = self.apply(heap, op, &stack[first..]).ok_or(TrapKind::HeapExhausted)?;
            stack.truncate(first);
            stack.push(value);
        }
        Ok(stack)
    }

    fn apply(&self, heap: &Heap, op: ConstOp, operands: &[Slot]) -> Option<Slot> {
        let id = |type_index: u32| self.type_ids[type_index as usize];
        Some(match op {
            ConstOp::Bits(bits) => bits,
            // SAFETY: the store keeps the global alive.
            ConstOp::Global(index) => unsafe { self.globals[index as usize].item.read() },
            ConstOp::Function(index) => self.function_reference(index).into(),
            ConstOp::Add => operands[0].wrapping_add(operands[1]),
            ConstOp::Sub => operands[0].wrapping_sub(operands[1]),
            ConstOp::Mul => operands[0].wrapping_mul(operands[1]),
            ConstOp::I31 => (operands[0] as u64 | LEAST_I31 as u64).into(),
            ConstOp::Struct(ty, _) => heap.new_struct(id(ty), operands)?.into(),
            ConstOp::Array(ty) => {
                heap.new_array(id(ty), operands[1] as u32, |_| operands[0])?.into()
            }
            ConstOp::DefaultArray(ty) => heap.new_array(id(ty), operands[0] as u32, |_| 0)?.into(),
            ConstOp::FixedArray(ty, length) => {
                heap.new_array(id(ty), length, |index| operands[index])?.into()
            }
        })
    }
}

fn operand_count(op: ConstOp) -> usize {
    match op {
        ConstOp::Bits(_) | ConstOp::Global(_) | ConstOp::Function(_) => 0,
        ConstOp::I31 | ConstOp::DefaultArray(_) => 1,
        ConstOp::Add | ConstOp::Sub | ConstOp::Mul | ConstOp::Array(_) => 2,
        ConstOp::Struct(_, count) | ConstOp::FixedArray(_, count) => count as usize,
    }
}
