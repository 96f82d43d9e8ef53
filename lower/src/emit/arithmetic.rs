//! Emits constants, arithmetic, comparisons and conversions.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, Value, types};
use sealift_ir::Sign::{Signed, Unsigned};
use sealift_ir::{NodeId, Op, Relation, Traits, Type};

use super::{Emitter, clif_type};

impl Emitter<'_> {
    pub(super) fn arithmetic(&mut self, node: NodeId) -> Value {
        let (graph, op, ty) = (self.graph, self.graph.op(node), self.graph.ty(node));
        let inputs = graph.inputs(node);
        let has_lanes = ty.is_vector() || inputs.iter().any(|&input| graph.ty(input).is_vector());
        let keeps_lanes = op.class().traits.contains(Traits::LANEWISE)
            || matches!(op, Op::Shl | Op::Shr(_) | Op::Popcount);
        match (op, inputs) {
            (Op::Const(bits), _) => self.constant(ty, bits),
            (Op::Compare(_), _) => {
                let flag = self.condition(node);
                self.builder.ins().uextend(types::I32, flag)
            }
            (Op::Select | Op::SafeSelect, &[if_true, if_false, condition]) => {
                let [x, y] = [if_true, if_false].map(|input| self.stored_value(input));
                let condition = self.condition(condition);
                match op {
                    Op::Select => self.builder.ins().select(condition, x, y),
                    _ => self.builder.ins().select_spectre_guard(condition, x, y),
                }
            }
            (Op::Extend(Unsigned), &[x]) => self.wide_value(x),
            // A value that already fits is its own extension.
            (Op::Wrap, &[x]) if graph.stamp(x).is_within(0, u32::MAX.into()) => self.value(x),
            _ if has_lanes && !keeps_lanes => self.vector(node),
            (_, &[x]) => {
                let x = self.value_as(x, ty);
                self.unary(op, ty, x)
            }
            (_, &[x, y]) => {
                let [x, y] = [x, y].map(|input| self.value_as(input, ty));
                self.binary(op, ty, x, y)
            }
            _ => unreachable!("no code is emitted for {op:?}"),
        }
    }

    pub(super) fn constant(&mut self, ty: Type, bits: i64) -> Value {
        let ins = self.builder.ins();
        match ty {
            Type::F32 => ins.f32const(Ieee32::with_bits(bits as u32)),
            Type::F64 => ins.f64const(Ieee64::with_bits(bits as u64)),
            _ => ins.iconst(clif_type(ty), ty.unsigned(bits) as i64),
        }
    }

    fn unary(&mut self, op: Op, ty: Type, x: Value) -> Value {
        let (ins, to) = (self.builder.ins(), clif_type(ty));
        match op {
            Op::Neg if ty.is_float() => ins.fneg(x),
            Op::Abs if ty.is_float() => ins.fabs(x),
            Op::Neg => ins.ineg(x),
            Op::Abs => ins.iabs(x),
            Op::Clz => ins.clz(x),
            Op::Ctz => ins.ctz(x),
            Op::Popcount => ins.popcnt(x),
            Op::Sqrt => ins.sqrt(x),
            Op::Ceil => ins.ceil(x),
            Op::Floor => ins.floor(x),
            Op::Trunc => ins.trunc(x),
            Op::Nearest => ins.nearest(x),
            Op::Wrap => ins.ireduce(to, x),
            Op::Extend(Signed) => ins.sextend(to, x),
            Op::SignExtend(bits) => {
                let low = ins.ireduce(ir::Type::int(bits.into()).expect("a machine width"), x);
                self.builder.ins().sextend(to, low)
            }
            Op::Reinterpret => ins.bitcast(to, MemFlagsData::new(), x),
            Op::Promote => ins.fpromote(to, x),
            Op::Demote => ins.fdemote(to, x),
            Op::Convert(Signed) => ins.fcvt_from_sint(to, x),
            Op::Convert(Unsigned) => ins.fcvt_from_uint(to, x),
            Op::Truncate(Signed) => ins.fcvt_to_sint(to, x),
            Op::Truncate(Unsigned) => ins.fcvt_to_uint(to, x),
            Op::TruncateSaturating(Signed, _) => ins.fcvt_to_sint_sat(to, x),
            Op::TruncateSaturating(Unsigned, _) => ins.fcvt_to_uint_sat(to, x),
            _ => unreachable!("no code is emitted for {op:?}"),
        }
    }

    fn binary(&mut self, op: Op, ty: Type, x: Value, y: Value) -> Value {
        let ins = self.builder.ins();
        match op {
            Op::Add if ty.is_float() => ins.fadd(x, y),
            Op::Sub if ty.is_float() => ins.fsub(x, y),
            Op::Mul if ty.is_float() => ins.fmul(x, y),
            Op::Add => ins.iadd(x, y),
            Op::Sub => ins.isub(x, y),
            Op::Mul => ins.imul(x, y),
            Op::MulHigh(Signed) => ins.smulhi(x, y),
            Op::MulHigh(Unsigned) => ins.umulhi(x, y),
            Op::Quotient(Signed) => ins.sdiv(x, y),
            Op::Quotient(Unsigned) => ins.udiv(x, y),
            Op::Remainder(Signed) => ins.srem(x, y),
            Op::Remainder(Unsigned) => ins.urem(x, y),
            Op::And => ins.band(x, y),
            Op::Or => ins.bor(x, y),
            Op::Xor => ins.bxor(x, y),
            Op::Shl => ins.ishl(x, y),
            Op::Shr(Signed) => ins.sshr(x, y),
            Op::Shr(Unsigned) => ins.ushr(x, y),
            Op::Rotl => ins.rotl(x, y),
            Op::Rotr => ins.rotr(x, y),
            Op::Min(Signed) => ins.smin(x, y),
            Op::Min(Unsigned) => ins.umin(x, y),
            Op::Max(Signed) => ins.smax(x, y),
            Op::Max(Unsigned) => ins.umax(x, y),
            Op::Div => ins.fdiv(x, y),
            Op::Minimum => ins.fmin(x, y),
            Op::Maximum => ins.fmax(x, y),
            Op::CopySign => ins.fcopysign(x, y),
            Op::PseudoMin | Op::PseudoMax => {
                let (less, greater) = if op == Op::PseudoMin { (y, x) } else { (x, y) };
                let takes_right = ins.fcmp(FloatCC::LessThan, less, greater);
                let mask = self.cast(takes_right, clif_type(ty));
                self.builder.ins().bitselect(mask, y, x)
            }
            _ => unreachable!("no code is emitted for {op:?}"),
        }
    }

    /// A value that is not zero exactly when the condition holds.
    pub(super) fn condition(&mut self, node: NodeId) -> Value {
        let graph = self.graph;
        let (Op::Compare(relation), &[left, right]) = (graph.op(node), graph.inputs(node)) else {
            return self.value(node);
        };
        // The negation of a float ordering has no relation of its own in the graph.
        if let (Relation::Eq, Op::Compare(inner), Some(0)) =
            (relation, graph.op(left), graph.as_const(right))
            && graph.ty(graph.inputs(left)[0]).is_float()
        {
            let [x, y] = graph.operands(left).map(|input| self.value(input));
            return self.builder.ins().fcmp(codes(inner).1.complement(), x, y);
        }
        let [x, y] = [left, right].map(|input| self.value(input));
        self.compare(relation, x, y)
    }

    pub(super) fn compare(&mut self, relation: Relation, x: Value, y: Value) -> Value {
        let ty = self.type_of(x);
        if !ty.lane_type().is_float() {
            return self.builder.ins().icmp(codes(relation).0, x, y);
        }
        // Cranelift 0.135 merges any load into SSE's `cmpps` and `cmppd`, which fault unless it is
        // aligned. A cast to the same type hides the load, and takes no instruction.
        let [x, y] = [x, y].map(|it| match ty.is_vector() {
            true => self.builder.ins().bitcast(ty, MemFlagsData::new(), it),
            false => it,
        });
        self.builder.ins().fcmp(codes(relation).1, x, y)
    }
}

fn codes(relation: Relation) -> (IntCC, FloatCC) {
    match relation {
        Relation::Eq => (IntCC::Equal, FloatCC::Equal),
        Relation::Ne => (IntCC::NotEqual, FloatCC::NotEqual),
        Relation::Lt => (IntCC::SignedLessThan, FloatCC::LessThan),
        Relation::Le => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        Relation::Gt => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        Relation::Ge => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        Relation::LtU => (IntCC::UnsignedLessThan, FloatCC::LessThan),
        Relation::LeU => (IntCC::UnsignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        Relation::GtU => (IntCC::UnsignedGreaterThan, FloatCC::GreaterThan),
        Relation::GeU => (IntCC::UnsignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
    }
}
