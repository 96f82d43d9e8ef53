//! Values and conditions. They hold no calls and no outward branches, so they can be repeated
//! anywhere in their function.

use super::body::{Body, Type};
use crate::values::integer;

/// Longer text is not repeated, which would make functions grow exponentially.
const MAX_REPEATED_LENGTH: usize = 160;

const COMPARISONS: [&str; 10] =
    ["eq", "ne", "lt_s", "lt_u", "le_s", "le_u", "gt_s", "gt_u", "ge_s", "ge_u"];

/// Divisors for each way of dividing by a constant, besides powers of two.
const DIVISORS: [i64; 12] = [1, 3, 5, 6, 7, 10, 14, 641, 1_000_000_007, -3, -7, -10];

/// The operands of a comparison of integers.
#[derive(Clone)]
pub struct Comparison {
    ty: Type,
    left: String,
    right: Operand,
}

#[derive(Clone)]
enum Operand {
    Constant(i64),
    Value(String),
}

impl Body<'_> {
    /// An expression at most `depth` operations deep.
    pub fn value(&mut self, ty: Type, depth: u32) -> String {
        if depth == 0 || self.one_in(5) {
            return self.operand(ty);
        }
        let depth = depth - 1;
        let value = match self.rng.u8(..16) {
            0..3 => self.load(ty),
            3 | 4 => self.choice(ty, depth),
            5 if self.one_in(3) => {
                format!("(local.tee {} {})", self.variable(ty), self.value(ty, depth))
            }
            _ if ty == Type::F64 => self.float_operation(depth),
            5..8 => self.conversion(ty, depth),
            _ => self.integer_operation(ty, depth),
        };
        if value.len() <= MAX_REPEATED_LENGTH {
            self.earlier_values.push((ty, value.clone()));
        }
        value
    }

    /// An `i32` with no bits outside `mask`.
    pub fn masked(&mut self, mask: usize) -> String {
        format!("(i32.and {} (i32.const {mask}))", self.value(Type::I32, 1))
    }

    /// An integer of a small, known range that ends at or beside zero.
    fn narrow(&mut self, ty: Type) -> String {
        let (value, mask) = (self.operand(ty), self.pick(&[1, 1, 3, 255]));
        let least = self.pick(&[0, -mask]) + self.pick(&[-1, 0, 1]);
        format!("({ty}.add ({ty}.and {value} ({ty}.const {mask})) ({ty}.const {least}))")
    }

    fn operand(&mut self, ty: Type) -> String {
        let mut recall = |pool: &[(Type, String)]| {
            let fitting: Vec<_> = pool.iter().rev().filter(|item| item.0 == ty).take(6).collect();
            self.rng.choice(fitting).map(|(_, text)| text.clone())
        };
        let (earlier, counter) = (recall(&self.earlier_values), recall(&self.counters));
        let operand = match self.rng.u8(..16) {
            0 | 1 => Some(ty.constant(self.rng)),
            2..5 => earlier,
            5..8 => counter.map(|name| format!("(local.get {name})")),
            8 if self.one_in(3) => Some(format!("(global.get $fixed_{ty})")),
            8 | 9 => Some(format!("(global.get {})", self.global(ty))),
            _ => None,
        };
        operand.unwrap_or_else(|| format!("(local.get {})", self.variable(ty)))
    }

    fn choice(&mut self, ty: Type, depth: u32) -> String {
        let (condition, yes, no) =
            (self.condition(depth), self.value(ty, depth), self.value(ty, depth));
        match self.rng.u8(..4) {
            0 => format!("(if (result {ty}) {condition} (then {yes}) (else {no}))"),
            1 => format!("(block (result {ty}) (drop (br_if 0 {yes} {condition})) {no})"),
            _ => format!("(select {yes} {no} {condition})"),
        }
    }

    fn integer_operation(&mut self, ty: Type, depth: u32) -> String {
        let width = i64::from(ty.width());
        let constant = |value: i64| format!("({ty}.const {value})");
        let left = if self.one_in(8) { self.narrow(ty) } else { self.value(ty, depth) };
        let (operator, right) = match self.rng.u8(..12) {
            0 => {
                let operator = self.pick(&["clz", "ctz", "popcnt", "extend8_s", "extend16_s"]);
                (operator, String::new())
            }
            1 => ("and", constant(self.pick(&[1, 3, 7, 31, 0xff, 0xff00, 0xffff, -4, -256]))),
            2..5 => {
                let amount = self.pick(&[0, 1, 2, 3, 8, 16, 24, 31, 32, width - 1, width + 1, -1]);
                let amount = if self.one_in(4) { self.value(ty, depth) } else { constant(amount) };
                (self.pick(&["shl", "shl", "shr_s", "shr_u", "shr_u", "rotl", "rotr"]), amount)
            }
            5 | 6 => (self.pick(&["div_s", "div_u", "rem_s", "rem_u"]), self.divisor(ty, depth)),
            kind => {
                let right = if kind < 9 { ty.constant(self.rng) } else { self.value(ty, depth) };
                (self.pick(&["add", "add", "sub", "mul", "and", "or", "xor"]), right)
            }
        };
        format!("({ty}.{operator} {left} {right})")
    }

    fn divisor(&mut self, ty: Type, depth: u32) -> String {
        let constant = match self.rng.u8(..8) {
            _ if self.takes_risk() => return self.value(ty, depth),
            0 => {
                let value = self.value(ty, depth);
                return format!("({ty}.or ({ty}.shr_u {value} ({ty}.const 1)) ({ty}.const 1))");
            }
            1 | 2 => self.pick(&[1, -1]) << self.rng.u32(1..ty.width() - 1),
            3 | 4 => integer(ty.width(), self.rng),
            _ => self.pick(&DIVISORS),
        };
        format!("({ty}.const {})", if constant == 0 { 9 } else { constant })
    }

    fn conversion(&mut self, ty: Type, depth: u32) -> String {
        let sign = self.pick(&["s", "u"]);
        match (self.rng.u8(..8), ty) {
            (0, _) => {
                let operator = if self.takes_risk() { "trunc" } else { "trunc_sat" };
                format!("({ty}.{operator}_f64_{sign} {})", self.value(Type::F64, depth))
            }
            (1..4, Type::I32) => self.condition(depth),
            (_, Type::I32) => format!("(i32.wrap_i64 {})", self.value(Type::I64, depth)),
            (1, _) => format!("(i64.extend32_s {})", self.value(ty, depth)),
            _ => format!("(i64.extend_i32_{sign} {})", self.value(Type::I32, depth)),
        }
    }

    fn float_operation(&mut self, depth: u32) -> String {
        if self.one_in(3) {
            let (from, sign) = (Type::integer(self.rng), self.pick(&["s", "u"]));
            return format!("(f64.convert_{from}_{sign} {})", self.value(from, depth));
        }
        let left = self.value(Type::F64, depth);
        let operation = if self.one_in(3) {
            format!("{} {left}", self.pick(&["neg", "abs", "sqrt", "floor", "nearest"]))
        } else {
            let operator = self.pick(&["add", "sub", "mul", "div", "min", "max", "copysign"]);
            format!("{operator} {left} {}", self.value(Type::F64, depth))
        };
        format!("(call $canonical_f64 (f64.{operation}))")
    }

    /// An `i32` to branch on.
    pub fn condition(&mut self, depth: u32) -> String {
        match self.rng.u8(..16) {
            0 if depth > 0 => format!("(i32.eqz {})", self.condition(depth - 1)),
            1 | 2 if depth > 0 => {
                let (left, right) = (self.condition(depth - 1), self.condition(depth - 1));
                format!("(i32.{} {left} {right})", self.pick(&["and", "or", "xor"]))
            }
            3 => {
                let mask = self.pick(&[1, 2, 3, 0x80]);
                self.masked(mask)
            }
            4 => {
                let ty = Type::integer(self.rng);
                format!("({ty}.eqz {})", self.value(ty, depth))
            }
            5 => {
                let (left, right) = (self.value(Type::F64, depth), self.operand(Type::F64));
                format!("(f64.{} {left} {right})", self.pick(&["eq", "ne", "lt", "le", "gt", "ge"]))
            }
            6 if depth > 0 => {
                let flag = |()| {
                    if self.rng.bool() { self.narrow(Type::I32) } else { self.operand(Type::I32) }
                };
                let [yes, no] = [(); 2].map(flag);
                format!("(if (result i32) {} (then {yes}) (else {no}))", self.condition(depth - 1))
            }
            _ => self.comparison(depth),
        }
    }

    /// Often has the operands of a recent comparison, perhaps exchanged or off by one.
    fn comparison(&mut self, depth: u32) -> String {
        let recent = self.rng.choice(self.earlier_comparisons.iter().rev().take(3)).cloned();
        let Comparison { ty, left, right } =
            recent.filter(|_| self.rng.bool()).unwrap_or_else(|| self.new_comparison(depth));
        let right = match right {
            Operand::Value(value) => value,
            Operand::Constant(value) => {
                let nearby = value.wrapping_add(self.pick(&[0, 0, 1, -1]));
                format!(
                    "({ty}.const {})",
                    if ty == Type::I32 { nearby as i32 as i64 } else { nearby }
                )
            }
        };
        let (left, right) = if self.one_in(4) { (right, left) } else { (left, right) };
        format!("({ty}.{} {left} {right})", self.pick(&COMPARISONS))
    }

    fn new_comparison(&mut self, depth: u32) -> Comparison {
        let ty = Type::integer(self.rng);
        let left = if self.rng.bool() { self.operand(ty) } else { self.value(ty, depth) };
        let right = if self.rng.bool() {
            Operand::Constant(integer(ty.width(), self.rng))
        } else {
            Operand::Value(self.operand(ty))
        };
        let comparison = Comparison { ty, left, right };
        if comparison.left.len() <= MAX_REPEATED_LENGTH {
            self.earlier_comparisons.push(comparison.clone());
        }
        comparison
    }
}
