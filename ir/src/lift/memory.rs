//! Decodes loads and stores. Those that work on lanes become a plain access and a lane operation.

use wasmparser::{MemArg, MemArgTarget, Operator as W};

use super::decode::{Decoder, VALIDATED};
use crate::Sign::{Signed, Unsigned};
use crate::Type::{F32, F64, I8x16, I16x8, I32, I32x4, I64, I64x2};
use crate::{Access, Half, Op, Sign, Type};

impl Decoder<'_> {
    /// Decodes `operator` if it is a load or a store.
    pub(super) fn memory_access(&mut self, operator: &W<'_>) -> bool {
        match *operator {
            W::I32Load { memarg } => self.load(memarg, I32, 4, Unsigned),
            W::I64Load { memarg } => self.load(memarg, I64, 8, Unsigned),
            W::F32Load { memarg } => self.load(memarg, F32, 4, Unsigned),
            W::F64Load { memarg } => self.load(memarg, F64, 8, Unsigned),
            W::V128Load { memarg } => self.load(memarg, Type::V128, 16, Unsigned),
            W::I32Load8S { memarg } => self.load(memarg, I32, 1, Signed),
            W::I32Load8U { memarg } => self.load(memarg, I32, 1, Unsigned),
            W::I32Load16S { memarg } => self.load(memarg, I32, 2, Signed),
            W::I32Load16U { memarg } => self.load(memarg, I32, 2, Unsigned),
            W::I64Load8S { memarg } => self.load(memarg, I64, 1, Signed),
            W::I64Load8U { memarg } => self.load(memarg, I64, 1, Unsigned),
            W::I64Load16S { memarg } => self.load(memarg, I64, 2, Signed),
            W::I64Load16U { memarg } => self.load(memarg, I64, 2, Unsigned),
            W::I64Load32S { memarg } => self.load(memarg, I64, 4, Signed),
            W::I64Load32U { memarg } => self.load(memarg, I64, 4, Unsigned),
            W::V128Load32Zero { memarg } => self.load(memarg, Type::V128, 4, Unsigned),
            W::V128Load64Zero { memarg } => self.load(memarg, Type::V128, 8, Unsigned),
            W::V128Load8x8S { memarg } => self.load_widened(memarg, I16x8, Signed),
            W::V128Load8x8U { memarg } => self.load_widened(memarg, I16x8, Unsigned),
            W::V128Load16x4S { memarg } => self.load_widened(memarg, I32x4, Signed),
            W::V128Load16x4U { memarg } => self.load_widened(memarg, I32x4, Unsigned),
            W::V128Load32x2S { memarg } => self.load_widened(memarg, I64x2, Signed),
            W::V128Load32x2U { memarg } => self.load_widened(memarg, I64x2, Unsigned),
            W::V128Load8Splat { memarg } => self.load_splat(memarg, I8x16),
            W::V128Load16Splat { memarg } => self.load_splat(memarg, I16x8),
            W::V128Load32Splat { memarg } => self.load_splat(memarg, I32x4),
            W::V128Load64Splat { memarg } => self.load_splat(memarg, I64x2),
            W::V128Load8Lane { memarg, lane } => self.load_lane(memarg, I8x16, lane),
            W::V128Load16Lane { memarg, lane } => self.load_lane(memarg, I16x8, lane),
            W::V128Load32Lane { memarg, lane } => self.load_lane(memarg, I32x4, lane),
            W::V128Load64Lane { memarg, lane } => self.load_lane(memarg, I64x2, lane),

            W::I32Store8 { memarg } | W::I64Store8 { memarg } => self.store(memarg, 1),
            W::I32Store16 { memarg } | W::I64Store16 { memarg } => self.store(memarg, 2),
            W::I32Store { memarg } | W::F32Store { memarg } | W::I64Store32 { memarg } => {
                self.store(memarg, 4);
            }
            W::I64Store { memarg } | W::F64Store { memarg } => self.store(memarg, 8),
            W::V128Store { memarg } => self.store(memarg, 16),
            W::V128Store8Lane { memarg, lane } => self.store_lane(memarg, I8x16, lane),
            W::V128Store16Lane { memarg, lane } => self.store_lane(memarg, I16x8, lane),
            W::V128Store32Lane { memarg, lane } => self.store_lane(memarg, I32x4, lane),
            W::V128Store64Lane { memarg, lane } => self.store_lane(memarg, I64x2, lane),
            _ => return false,
        }
        true
    }

    fn load(&mut self, memarg: MemArg, ty: Type, bytes: u8, sign: Sign) {
        let access = self.access(memarg, 1, bytes, sign);
        self.node(Op::Load(access), ty);
    }

    fn store(&mut self, memarg: MemArg, bytes: u8) {
        let access = self.access(memarg, 2, bytes, Unsigned);
        self.node(Op::Store(access), Type::Void);
    }

    /// The static part of an access whose address is the lowest of the top `inputs` slots. An
    /// offset that does not fit there is added to the address, which saturates instead of wrapping.
    fn access(&mut self, memarg: MemArg, inputs: usize, bytes: u8, sign: Sign) -> Access {
        let MemArgTarget::Memory(memory) = memarg.target else { unreachable!("{VALIDATED}") };
        let offset = u32::try_from(memarg.offset).unwrap_or_else(|_| {
            let address = self.stack.len() - inputs;
            self.copy_to_top(address);
            for (op, constant) in [(Op::Min(Unsigned), !memarg.offset), (Op::Add, memarg.offset)] {
                self.node(Op::Const(constant as i64), I64);
                self.node(op, I64);
            }
            let sum = self.pop(1);
            self.assign(self.slot(address), sum);
            0
        });
        Access { memory, offset, bytes, sign }
    }

    fn load_widened(&mut self, memarg: MemArg, ty: Type, sign: Sign) {
        self.load(memarg, Type::V128, 8, Unsigned);
        self.node(Op::Widen(Half::Low, sign), ty);
    }

    fn load_splat(&mut self, memarg: MemArg, ty: Type) {
        self.load(memarg, ty.lane(), lane_bytes(ty), Unsigned);
        self.node(Op::Splat, ty);
    }

    fn load_lane(&mut self, memarg: MemArg, ty: Type, lane: u8) {
        let address = self.stack.len() - 2;
        self.copy_to_top(address);
        self.load(memarg, ty.lane(), lane_bytes(ty), Unsigned);
        self.node(Op::ReplaceLane(lane), ty);
        self.keep_top(1, address);
    }

    fn store_lane(&mut self, memarg: MemArg, ty: Type, lane: u8) {
        self.node(Op::ExtractLane(ty, lane, Unsigned), ty.lane());
        self.store(memarg, lane_bytes(ty));
    }
}

fn lane_bytes(ty: Type) -> u8 {
    (ty.bits() / 8) as u8
}
