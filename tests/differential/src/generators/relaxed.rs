//! Modules with relaxed vector instructions. wasmi makes other choices for them, so it is given the
//! strict instructions that Sealift promises to agree with.

use crate::random::Rng;
use crate::values::{CANONICALIZERS, integer};

/// Each relaxed instruction and its strict form. No name is part of a later one.
const STRICT: [(&str, &str); 20] = [
    ("i8x16.relaxed_swizzle", "i8x16.swizzle"),
    ("i32x4.relaxed_trunc_f32x4_s", "i32x4.trunc_sat_f32x4_s"),
    ("i32x4.relaxed_trunc_f32x4_u", "i32x4.trunc_sat_f32x4_u"),
    ("i32x4.relaxed_trunc_f64x2_s_zero", "i32x4.trunc_sat_f64x2_s_zero"),
    ("i32x4.relaxed_trunc_f64x2_u_zero", "i32x4.trunc_sat_f64x2_u_zero"),
    ("i8x16.relaxed_laneselect", "v128.bitselect"),
    ("i16x8.relaxed_laneselect", "v128.bitselect"),
    ("i32x4.relaxed_laneselect", "v128.bitselect"),
    ("i64x2.relaxed_laneselect", "v128.bitselect"),
    ("i16x8.relaxed_q15mulr_s", "i16x8.q15mulr_sat_s"),
    ("i16x8.relaxed_dot_i8x16_i7x16_s", "call $dot"),
    ("i32x4.relaxed_dot_i8x16_i7x16_add_s", "call $dot_add"),
    ("f32x4.relaxed_min", "f32x4.min"),
    ("f32x4.relaxed_max", "f32x4.max"),
    ("f32x4.relaxed_madd", "call $f32x4_add_product"),
    ("f32x4.relaxed_nmadd", "call $f32x4_sub_product"),
    ("f64x2.relaxed_min", "f64x2.min"),
    ("f64x2.relaxed_max", "f64x2.max"),
    ("f64x2.relaxed_madd", "call $f64x2_add_product"),
    ("f64x2.relaxed_nmadd", "call $f64x2_sub_product"),
];

const DOT_PRODUCTS: &str = "
(func $dot (param v128 v128) (result v128)
  (i16x8.add_sat_s
    (i16x8.mul (i16x8.shr_s (local.get 0) (i32.const 8)) (i16x8.shr_s (local.get 1) (i32.const 8)))
    (i16x8.mul
      (i16x8.shr_s (i16x8.shl (local.get 0) (i32.const 8)) (i32.const 8))
      (i16x8.shr_s (i16x8.shl (local.get 1) (i32.const 8)) (i32.const 8)))))
(func $dot_add (param v128 v128 v128) (result v128)
  (i32x4.add (local.get 2) (i32x4.extadd_pairwise_i16x8_s (call $dot (local.get 0) (local.get 1)))))";

/// A function for each instruction. Its operands are parameters or constants, and its branch gives
/// guards a place to fail.
pub fn generate(rng: &mut Rng) -> String {
    let function = |(index, (instruction, _)): (usize, &(&str, &str))| {
        let has = |parts: &[&str]| parts.iter().any(|part| instruction.contains(part));
        let count = if has(&["trunc"]) { 1 } else { 2 + usize::from(has(&["add", "select"])) };
        let mut operand = |local| match rng.u8(..4) {
            0 => format!("(v128.const i64x2 {} {})", integer(64, rng), integer(64, rng)),
            _ => format!("(local.get {local})"),
        };
        let operands: String = (0..count).map(&mut operand).collect();
        let (lanes, _) = instruction.split_once('.').unwrap();
        let tidy = if lanes.starts_with('f') { &format!("call $canonical_{lanes}") } else { "" };
        format!(
            "(func (export \"f{index}\") (param v128 v128 v128) (result v128)
              (if (v128.any_true (local.get 0)) (then nop)) {operands} {instruction} {tidy})"
        )
    };
    format!(
        "(module {}{CANONICALIZERS})",
        STRICT.iter().enumerate().map(function).collect::<String>()
    )
}

/// The module that [`generate`] makes of the same numbers, with strict instructions.
pub fn generate_strict(rng: &mut Rng) -> String {
    let replace = |text: String, (relaxed, strict): &(&str, &str)| text.replace(relaxed, strict);
    let text = STRICT.iter().fold(generate(rng), replace);
    let mut functions = String::from(DOT_PRODUCTS);
    for lanes in ["f32x4", "f64x2"] {
        for operation in ["add", "sub"] {
            functions += &format!(
                "(func ${lanes}_{operation}_product (param v128 v128 v128) (result v128)
                  ({lanes}.{operation} (local.get 2) ({lanes}.mul (local.get 0) (local.get 1))))"
            );
        }
    }
    format!("{}{functions})", text.strip_suffix(')').unwrap())
}
