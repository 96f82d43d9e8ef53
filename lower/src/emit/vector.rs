//! Emits the operations that only vectors have, and the conversions between kinds of lanes.

use cranelift_codegen::ir::{self, InstBuilder, Value, types};
use sealift_ir::Sign::{Signed, Unsigned};
use sealift_ir::{Half, NodeId, Op, Sign, Type};

use super::{Emitter, clif_type};

/// The lanes in which `op`, with a value of type `ty`, reads its vector inputs.
fn input_lanes(op: Op, ty: Type) -> Type {
    match (op, ty) {
        (Op::ExtractLane(lanes, ..) | Op::AllTrue(lanes) | Op::Bitmask(lanes), _) => lanes,
        (Op::TruncateSaturating(_, lanes), _) => lanes,
        (Op::AnyTrue, _) => Type::V128,
        (Op::Convert(_), _) => Type::I32x4,
        (Op::Promote, _) => Type::F32x4,
        (Op::Demote, _) => Type::F64x2,
        (Op::Narrow(_), Type::I8x16) => Type::I16x8,
        (Op::Narrow(_), _) => Type::I32x4,
        (Op::Widen(..) | Op::MulWide(..) | Op::AddPairs(_) | Op::Dot, _) => match ty {
            Type::I16x8 => Type::I8x16,
            Type::I32x4 => Type::I16x8,
            _ => Type::I32x4,
        },
        _ => ty,
    }
}

impl Emitter<'_> {
    pub(super) fn vector(&mut self, node: NodeId) -> Value {
        let (op, ty) = (self.graph.op(node), self.graph.ty(node));
        let lanes = input_lanes(op, ty);
        let inputs = self.graph.inputs(node).iter().map(|&input| self.value_as(input, lanes));
        match (op, &inputs.collect::<smallvec::SmallVec<[_; 3]>>()[..]) {
            (Op::VectorConst(bytes), _) => self.vector_constant(clif_type(ty), bytes),
            (Op::BitSelect, &[x, y, mask]) => self.builder.ins().bitselect(mask, x, y),
            (_, &[x]) => self.unary_vector(op, clif_type(ty), x),
            (_, &[x, y]) => self.binary_vector(op, clif_type(ty), x, y),
            _ => unreachable!("no code is emitted for {op:?}"),
        }
    }

    pub(super) fn vector_constant(&mut self, ty: ir::Type, bytes: [u8; 16]) -> Value {
        let constant = self.builder.func.dfg.constants.insert(bytes.as_slice().into());
        self.builder.ins().vconst(ty, constant)
    }

    fn unary_vector(&mut self, op: Op, ty: ir::Type, x: Value) -> Value {
        let ins = self.builder.ins();
        match op {
            Op::Not => ins.bnot(x),
            Op::Promote => ins.fvpromote_low(x),
            Op::Demote => ins.fvdemote(x),
            Op::Bitmask(_) => ins.vhigh_bits(ty, x),
            Op::AnyTrue | Op::AllTrue(_) => {
                let flag = if op == Op::AnyTrue { ins.vany_true(x) } else { ins.vall_true(x) };
                self.builder.ins().uextend(ty, flag)
            }
            Op::ExtractLane(lanes, lane, sign) => {
                let scalar = ins.extractlane(x, lane);
                match sign {
                    _ if lanes.bits() >= 32 => scalar,
                    Signed => self.builder.ins().sextend(ty, scalar),
                    Unsigned => self.builder.ins().uextend(ty, scalar),
                }
            }
            Op::Splat => {
                let scalar = self.fit_lane(ty, x);
                self.builder.ins().splat(ty, scalar)
            }
            Op::Widen(half, sign) => self.widen(half, sign, x),
            Op::AddPairs(sign) => {
                let [low, high] = [Half::Low, Half::High].map(|half| self.widen(half, sign, x));
                self.builder.ins().iadd_pairwise(low, high)
            }
            Op::Convert(sign) => {
                let x = if ty == types::F64X2 { self.widen(Half::Low, sign, x) } else { x };
                match sign {
                    Signed => self.builder.ins().fcvt_from_sint(ty, x),
                    Unsigned => self.builder.ins().fcvt_from_uint(ty, x),
                }
            }
            Op::TruncateSaturating(Signed, Type::F32x4) => ins.fcvt_to_sint_sat(ty, x),
            Op::TruncateSaturating(Unsigned, Type::F32x4) => ins.fcvt_to_uint_sat(ty, x),
            Op::TruncateSaturating(Signed, _) => {
                let wide = ins.fcvt_to_sint_sat(types::I64X2, x);
                let zero = self.vector_constant(types::I64X2, [0; 16]);
                self.builder.ins().snarrow(wide, zero)
            }
            Op::TruncateSaturating(Unsigned, _) => {
                let wide = ins.fcvt_to_uint_sat(types::I64X2, x);
                let zero = self.vector_constant(types::I64X2, [0; 16]);
                self.builder.ins().uunarrow(wide, zero)
            }
            _ => unreachable!("no code is emitted for {op:?}"),
        }
    }

    fn binary_vector(&mut self, op: Op, ty: ir::Type, x: Value, y: Value) -> Value {
        let ins = self.builder.ins();
        match op {
            Op::Swizzle => ins.swizzle(x, y),
            Op::AddSaturating(Signed) => ins.sadd_sat(x, y),
            Op::AddSaturating(Unsigned) => ins.uadd_sat(x, y),
            Op::SubSaturating(Signed) => ins.ssub_sat(x, y),
            Op::SubSaturating(Unsigned) => ins.usub_sat(x, y),
            Op::Average => ins.avg_round(x, y),
            Op::MulQ15 => ins.sqmul_round_sat(x, y),
            Op::Narrow(Signed) => ins.snarrow(x, y),
            Op::Narrow(Unsigned) => ins.unarrow(x, y),
            Op::CompareLanes(relation) => self.compare(relation, x, y),
            Op::MulWide(half, sign) => self.multiply_wide(half, sign, x, y),
            Op::Dot => {
                let [low, high] =
                    [Half::Low, Half::High].map(|half| self.multiply_wide(half, Signed, x, y));
                self.builder.ins().iadd_pairwise(low, high)
            }
            Op::ReplaceLane(lane) => {
                let scalar = self.fit_lane(ty, y);
                self.builder.ins().insertlane(x, scalar, lane)
            }
            Op::Shuffle(indices) => {
                let mask = self.builder.func.dfg.immediates.push(indices.as_slice().into());
                self.builder.ins().shuffle(x, y, mask)
            }
            _ => unreachable!("no code is emitted for {op:?}"),
        }
    }

    fn fit_lane(&mut self, vector: ir::Type, scalar: Value) -> Value {
        match vector.lane_bits() {
            8 | 16 => self.builder.ins().ireduce(vector.lane_type(), scalar),
            _ => scalar,
        }
    }

    fn widen(&mut self, half: Half, sign: Sign, x: Value) -> Value {
        let ins = self.builder.ins();
        match (half, sign) {
            (Half::Low, Signed) => ins.swiden_low(x),
            (Half::High, Signed) => ins.swiden_high(x),
            (Half::Low, Unsigned) => ins.uwiden_low(x),
            (Half::High, Unsigned) => ins.uwiden_high(x),
        }
    }

    fn multiply_wide(&mut self, half: Half, sign: Sign, x: Value, y: Value) -> Value {
        let [x, y] = [x, y].map(|input| self.widen(half, sign, input));
        self.builder.ins().imul(x, y)
    }
}
