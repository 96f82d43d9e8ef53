//! Emits 128-bit arithmetic. The two halves of a result share their instructions.

use cranelift_codegen::ir::{Block, InstBuilder, Value, types};
use rustc_hash::FxHashMap;
use sealift_ir::{Half, NodeId, Op, Sign};

use super::Emitter;

/// Both halves of each result that a block has computed, by its low half's operation and inputs.
pub(super) type Halves<'a> = FxHashMap<(Option<Block>, Op, &'a [NodeId]), (Value, Value)>;

impl Emitter<'_> {
    pub(super) fn half(&mut self, node: NodeId, half: Half) -> Value {
        let op = match self.graph.op(node) {
            Op::Mul128(_, sign) => Op::Mul128(Half::Low, sign),
            Op::Add128(_) => Op::Add128(Half::Low),
            _ => Op::Sub128(Half::Low),
        };
        let key = (self.builder.current_block(), op, self.graph.inputs(node));
        let (low, high) = self.halves.remove(&key).unwrap_or_else(|| {
            let whole = self.whole(op, node);
            self.builder.ins().isplit(whole)
        });
        self.halves.insert(key, (low, high));
        if half == Half::Low { low } else { high }
    }

    fn whole(&mut self, op: Op, node: NodeId) -> Value {
        if let Op::Mul128(_, sign) = op {
            let [x, y] = self.graph.operands(node).map(|input| self.extend_to_128(input, sign));
            return self.builder.ins().imul(x, y);
        }
        let [x_low, x_high, y_low, y_high] = self.graph.operands(node);
        let (x, y) = (self.join(x_low, x_high), self.join(y_low, y_high));
        match op {
            Op::Add128(_) => self.builder.ins().iadd(x, y),
            _ => self.builder.ins().isub(x, y),
        }
    }

    fn extend_to_128(&mut self, node: NodeId, sign: Sign) -> Value {
        let value = self.value(node);
        match sign {
            Sign::Signed => self.builder.ins().sextend(types::I128, value),
            Sign::Unsigned => self.builder.ins().uextend(types::I128, value),
        }
    }

    fn join(&mut self, low: NodeId, high: NodeId) -> Value {
        let [low, high] = [low, high].map(|input| self.value(input));
        self.builder.ins().iconcat(low, high)
    }
}
