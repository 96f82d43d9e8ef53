//! Decodes 128-bit arithmetic into one node for each half of the result.

use wasmparser::Operator;

use super::decode::Decoder;
use crate::{Half, Op, Sign, Type};

impl Decoder<'_> {
    /// Decodes `operator` if it is wide arithmetic.
    pub(super) fn wide_arithmetic(&mut self, operator: &Operator<'_>) -> bool {
        let half_of: fn(Half) -> Op = match operator {
            Operator::I64Add128 => Op::Add128,
            Operator::I64Sub128 => Op::Sub128,
            Operator::I64MulWideS => |half| Op::Mul128(half, Sign::Signed),
            Operator::I64MulWideU => |half| Op::Mul128(half, Sign::Unsigned),
            _ => return false,
        };
        let halves = [Half::Low, Half::High].map(half_of);
        let operands = self.stack.len() - halves[0].class().operands().len()..self.stack.len();
        for op in halves {
            operands.clone().for_each(|height| self.copy_to_top(height));
            self.node(op, Type::I64);
        }
        self.keep_top(halves.len(), operands.start);
        true
    }
}
