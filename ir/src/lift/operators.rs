//! The Wasm operators that become exactly one node and have no immediates.

use wasmparser::Operator;

use crate::Half::{High, Low};
use crate::Op::*;
use crate::Relation::*;
use crate::Sign::{Signed, Unsigned};
use crate::Type::{F32, F32x4, F64, F64x2, I8x16, I16x8, I32, I32x4, I64, I64x2};
use crate::{Op, Type};

/// Each row gives an operation, then the operators that become it, with the node's type.
macro_rules! operators {
    ($($op:expr => $($operator:ident $ty:ident),+;)*) => {
        /// The node for `operator`, if it is one of the plain kind.
        pub(super) fn plain(operator: &Operator<'_>) -> Option<(Op, Type)> {
            match operator {
                $($(Operator::$operator => Some(($op, $ty)),)+)*
                _ => None,
            }
        }
    };
}

operators! {
    Add => I32Add I32, I64Add I64, F32Add F32, F64Add F64, F32x4Add F32x4, F64x2Add F64x2,
        I8x16Add I8x16, I16x8Add I16x8, I32x4Add I32x4, I64x2Add I64x2;
    Sub => I32Sub I32, I64Sub I64, F32Sub F32, F64Sub F64, F32x4Sub F32x4, F64x2Sub F64x2,
        I8x16Sub I8x16, I16x8Sub I16x8, I32x4Sub I32x4, I64x2Sub I64x2;
    Mul => I32Mul I32, I64Mul I64, F32Mul F32, F64Mul F64, F32x4Mul F32x4, F64x2Mul F64x2,
        I16x8Mul I16x8, I32x4Mul I32x4, I64x2Mul I64x2;
    And => I32And I32, I64And I64, V128And I8x16;
    Or => I32Or I32, I64Or I64, V128Or I8x16;
    Xor => I32Xor I32, I64Xor I64, V128Xor I8x16;
    Shl => I32Shl I32, I64Shl I64, I8x16Shl I8x16, I16x8Shl I16x8, I32x4Shl I32x4, I64x2Shl I64x2;
    Shr(Signed) => I32ShrS I32, I64ShrS I64,
        I8x16ShrS I8x16, I16x8ShrS I16x8, I32x4ShrS I32x4, I64x2ShrS I64x2;
    Shr(Unsigned) => I32ShrU I32, I64ShrU I64,
        I8x16ShrU I8x16, I16x8ShrU I16x8, I32x4ShrU I32x4, I64x2ShrU I64x2;
    Rotl => I32Rotl I32, I64Rotl I64;
    Rotr => I32Rotr I32, I64Rotr I64;
    Clz => I32Clz I32, I64Clz I64;
    Ctz => I32Ctz I32, I64Ctz I64;
    Popcount => I32Popcnt I32, I64Popcnt I64, I8x16Popcnt I8x16;
    Neg => F32Neg F32, F64Neg F64, F32x4Neg F32x4, F64x2Neg F64x2,
        I8x16Neg I8x16, I16x8Neg I16x8, I32x4Neg I32x4, I64x2Neg I64x2;
    Abs => F32Abs F32, F64Abs F64, F32x4Abs F32x4, F64x2Abs F64x2,
        I8x16Abs I8x16, I16x8Abs I16x8, I32x4Abs I32x4, I64x2Abs I64x2;
    Min(Signed) => I8x16MinS I8x16, I16x8MinS I16x8, I32x4MinS I32x4;
    Min(Unsigned) => I8x16MinU I8x16, I16x8MinU I16x8, I32x4MinU I32x4;
    Max(Signed) => I8x16MaxS I8x16, I16x8MaxS I16x8, I32x4MaxS I32x4;
    Max(Unsigned) => I8x16MaxU I8x16, I16x8MaxU I16x8, I32x4MaxU I32x4;
    Quotient(Signed) => I32DivS I32, I64DivS I64;
    Quotient(Unsigned) => I32DivU I32, I64DivU I64;
    Remainder(Signed) => I32RemS I32, I64RemS I64;
    Remainder(Unsigned) => I32RemU I32, I64RemU I64;

    Compare(Eq) => I32Eq I32, I64Eq I32, F32Eq I32, F64Eq I32;
    Compare(Ne) => I32Ne I32, I64Ne I32, F32Ne I32, F64Ne I32;
    Compare(Lt) => I32LtS I32, I64LtS I32, F32Lt I32, F64Lt I32;
    Compare(Le) => I32LeS I32, I64LeS I32, F32Le I32, F64Le I32;
    Compare(Gt) => I32GtS I32, I64GtS I32, F32Gt I32, F64Gt I32;
    Compare(Ge) => I32GeS I32, I64GeS I32, F32Ge I32, F64Ge I32;
    Compare(LtU) => I32LtU I32, I64LtU I32;
    Compare(LeU) => I32LeU I32, I64LeU I32;
    Compare(GtU) => I32GtU I32, I64GtU I32;
    Compare(GeU) => I32GeU I32, I64GeU I32;

    Div => F32Div F32, F64Div F64, F32x4Div F32x4, F64x2Div F64x2;
    Sqrt => F32Sqrt F32, F64Sqrt F64, F32x4Sqrt F32x4, F64x2Sqrt F64x2;
    Ceil => F32Ceil F32, F64Ceil F64, F32x4Ceil F32x4, F64x2Ceil F64x2;
    Floor => F32Floor F32, F64Floor F64, F32x4Floor F32x4, F64x2Floor F64x2;
    Trunc => F32Trunc F32, F64Trunc F64, F32x4Trunc F32x4, F64x2Trunc F64x2;
    Nearest => F32Nearest F32, F64Nearest F64, F32x4Nearest F32x4, F64x2Nearest F64x2;
    Minimum => F32Min F32, F64Min F64, F32x4Min F32x4, F64x2Min F64x2,
        F32x4RelaxedMin F32x4, F64x2RelaxedMin F64x2;
    Maximum => F32Max F32, F64Max F64, F32x4Max F32x4, F64x2Max F64x2,
        F32x4RelaxedMax F32x4, F64x2RelaxedMax F64x2;
    PseudoMin => F32x4PMin F32x4, F64x2PMin F64x2;
    PseudoMax => F32x4PMax F32x4, F64x2PMax F64x2;
    CopySign => F32Copysign F32, F64Copysign F64;

    Wrap => I32WrapI64 I32;
    Extend(Signed) => I64ExtendI32S I64;
    Extend(Unsigned) => I64ExtendI32U I64;
    SignExtend(8) => I32Extend8S I32, I64Extend8S I64;
    SignExtend(16) => I32Extend16S I32, I64Extend16S I64;
    SignExtend(32) => I64Extend32S I64;
    Reinterpret => I32ReinterpretF32 I32, I64ReinterpretF64 I64,
        F32ReinterpretI32 F32, F64ReinterpretI64 F64;
    Promote => F64PromoteF32 F64, F64x2PromoteLowF32x4 F64x2;
    Demote => F32DemoteF64 F32, F32x4DemoteF64x2Zero F32x4;
    Convert(Signed) => F32ConvertI32S F32, F32ConvertI64S F32, F64ConvertI32S F64,
        F64ConvertI64S F64, F32x4ConvertI32x4S F32x4, F64x2ConvertLowI32x4S F64x2;
    Convert(Unsigned) => F32ConvertI32U F32, F32ConvertI64U F32, F64ConvertI32U F64,
        F64ConvertI64U F64, F32x4ConvertI32x4U F32x4, F64x2ConvertLowI32x4U F64x2;
    Truncate(Signed) => I32TruncF32S I32, I32TruncF64S I32, I64TruncF32S I64, I64TruncF64S I64;
    Truncate(Unsigned) => I32TruncF32U I32, I32TruncF64U I32, I64TruncF32U I64, I64TruncF64U I64;
    TruncateSaturating(Signed, F32) => I32TruncSatF32S I32, I64TruncSatF32S I64;
    TruncateSaturating(Signed, F64) => I32TruncSatF64S I32, I64TruncSatF64S I64;
    TruncateSaturating(Signed, F32x4) => I32x4TruncSatF32x4S I32x4, I32x4RelaxedTruncF32x4S I32x4;
    TruncateSaturating(Signed, F64x2) =>
        I32x4TruncSatF64x2SZero I32x4, I32x4RelaxedTruncF64x2SZero I32x4;
    TruncateSaturating(Unsigned, F32) => I32TruncSatF32U I32, I64TruncSatF32U I64;
    TruncateSaturating(Unsigned, F64) => I32TruncSatF64U I32, I64TruncSatF64U I64;
    TruncateSaturating(Unsigned, F32x4) => I32x4TruncSatF32x4U I32x4, I32x4RelaxedTruncF32x4U I32x4;
    TruncateSaturating(Unsigned, F64x2) =>
        I32x4TruncSatF64x2UZero I32x4, I32x4RelaxedTruncF64x2UZero I32x4;

    CompareLanes(Eq) => I8x16Eq I8x16, I16x8Eq I16x8, I32x4Eq I32x4, I64x2Eq I64x2,
        F32x4Eq F32x4, F64x2Eq F64x2;
    CompareLanes(Ne) => I8x16Ne I8x16, I16x8Ne I16x8, I32x4Ne I32x4, I64x2Ne I64x2,
        F32x4Ne F32x4, F64x2Ne F64x2;
    CompareLanes(Lt) => I8x16LtS I8x16, I16x8LtS I16x8, I32x4LtS I32x4, I64x2LtS I64x2,
        F32x4Lt F32x4, F64x2Lt F64x2;
    CompareLanes(Le) => I8x16LeS I8x16, I16x8LeS I16x8, I32x4LeS I32x4, I64x2LeS I64x2,
        F32x4Le F32x4, F64x2Le F64x2;
    CompareLanes(Gt) => I8x16GtS I8x16, I16x8GtS I16x8, I32x4GtS I32x4, I64x2GtS I64x2,
        F32x4Gt F32x4, F64x2Gt F64x2;
    CompareLanes(Ge) => I8x16GeS I8x16, I16x8GeS I16x8, I32x4GeS I32x4, I64x2GeS I64x2,
        F32x4Ge F32x4, F64x2Ge F64x2;
    CompareLanes(LtU) => I8x16LtU I8x16, I16x8LtU I16x8, I32x4LtU I32x4;
    CompareLanes(LeU) => I8x16LeU I8x16, I16x8LeU I16x8, I32x4LeU I32x4;
    CompareLanes(GtU) => I8x16GtU I8x16, I16x8GtU I16x8, I32x4GtU I32x4;
    CompareLanes(GeU) => I8x16GeU I8x16, I16x8GeU I16x8, I32x4GeU I32x4;

    Splat => I8x16Splat I8x16, I16x8Splat I16x8, I32x4Splat I32x4, I64x2Splat I64x2,
        F32x4Splat F32x4, F64x2Splat F64x2;
    Swizzle => I8x16Swizzle I8x16, I8x16RelaxedSwizzle I8x16;
    BitSelect => V128Bitselect I8x16, I8x16RelaxedLaneselect I8x16, I16x8RelaxedLaneselect I8x16,
        I32x4RelaxedLaneselect I8x16, I64x2RelaxedLaneselect I8x16;
    Not => V128Not I8x16;
    AnyTrue => V128AnyTrue I32;
    AllTrue(I8x16) => I8x16AllTrue I32;
    AllTrue(I16x8) => I16x8AllTrue I32;
    AllTrue(I32x4) => I32x4AllTrue I32;
    AllTrue(I64x2) => I64x2AllTrue I32;
    Bitmask(I8x16) => I8x16Bitmask I32;
    Bitmask(I16x8) => I16x8Bitmask I32;
    Bitmask(I32x4) => I32x4Bitmask I32;
    Bitmask(I64x2) => I64x2Bitmask I32;
    AddSaturating(Signed) => I8x16AddSatS I8x16, I16x8AddSatS I16x8;
    AddSaturating(Unsigned) => I8x16AddSatU I8x16, I16x8AddSatU I16x8;
    SubSaturating(Signed) => I8x16SubSatS I8x16, I16x8SubSatS I16x8;
    SubSaturating(Unsigned) => I8x16SubSatU I8x16, I16x8SubSatU I16x8;
    Average => I8x16AvgrU I8x16, I16x8AvgrU I16x8;
    MulQ15 => I16x8Q15MulrSatS I16x8, I16x8RelaxedQ15mulrS I16x8;
    Dot => I32x4DotI16x8S I32x4;
    Narrow(Signed) => I8x16NarrowI16x8S I8x16, I16x8NarrowI32x4S I16x8;
    Narrow(Unsigned) => I8x16NarrowI16x8U I8x16, I16x8NarrowI32x4U I16x8;
    AddPairs(Signed) => I16x8ExtAddPairwiseI8x16S I16x8, I32x4ExtAddPairwiseI16x8S I32x4;
    AddPairs(Unsigned) => I16x8ExtAddPairwiseI8x16U I16x8, I32x4ExtAddPairwiseI16x8U I32x4;
    Widen(Low, Signed) =>
        I16x8ExtendLowI8x16S I16x8, I32x4ExtendLowI16x8S I32x4, I64x2ExtendLowI32x4S I64x2;
    Widen(Low, Unsigned) =>
        I16x8ExtendLowI8x16U I16x8, I32x4ExtendLowI16x8U I32x4, I64x2ExtendLowI32x4U I64x2;
    Widen(High, Signed) =>
        I16x8ExtendHighI8x16S I16x8, I32x4ExtendHighI16x8S I32x4, I64x2ExtendHighI32x4S I64x2;
    Widen(High, Unsigned) =>
        I16x8ExtendHighI8x16U I16x8, I32x4ExtendHighI16x8U I32x4, I64x2ExtendHighI32x4U I64x2;
    MulWide(Low, Signed) =>
        I16x8ExtMulLowI8x16S I16x8, I32x4ExtMulLowI16x8S I32x4, I64x2ExtMulLowI32x4S I64x2;
    MulWide(Low, Unsigned) =>
        I16x8ExtMulLowI8x16U I16x8, I32x4ExtMulLowI16x8U I32x4, I64x2ExtMulLowI32x4U I64x2;
    MulWide(High, Signed) =>
        I16x8ExtMulHighI8x16S I16x8, I32x4ExtMulHighI16x8S I32x4, I64x2ExtMulHighI32x4S I64x2;
    MulWide(High, Unsigned) =>
        I16x8ExtMulHighI8x16U I16x8, I32x4ExtMulHighI16x8U I32x4, I64x2ExtMulHighI32x4U I64x2;
}
