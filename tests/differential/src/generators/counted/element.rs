//! Arrays, and the expressions that a loop computes for each of their elements.

use std::fmt;

use super::{MEMORY_BYTES, Shape, increase};
use crate::random::Rng;
use crate::values::{float, integer, pick};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    I32,
    I64,
    F32,
    F64,
}

impl Type {
    pub const ALL: [Self; 4] = [Self::I32, Self::I64, Self::F32, Self::F64];

    fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    fn bits(self) -> u32 {
        if matches!(self, Self::I32 | Self::F32) { 32 } else { 64 }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// An array's kind of element, with what follows `load` in its instruction.
#[derive(Clone, Copy)]
pub struct Cell {
    pub ty: Type,
    bytes: i32,
    suffix: &'static str,
}

const fn cell(ty: Type, bytes: i32, suffix: &'static str) -> Cell {
    Cell { ty, bytes, suffix }
}

pub const CELLS: [Cell; 13] = [
    cell(Type::I32, 1, "8_u"),
    cell(Type::I32, 1, "8_u"),
    cell(Type::I32, 1, "8_s"),
    cell(Type::I32, 2, "16_u"),
    cell(Type::I32, 2, "16_s"),
    cell(Type::I32, 4, ""),
    cell(Type::I64, 1, "8_s"),
    cell(Type::I64, 2, "16_u"),
    cell(Type::I64, 4, "32_u"),
    cell(Type::I64, 4, "32_s"),
    cell(Type::I64, 8, ""),
    cell(Type::F32, 4, ""),
    cell(Type::F64, 8, ""),
];

pub struct Array {
    pub cell: Cell,
    pointer: String,
    /// Whether the pointer stays where it is, and the loop's index is added to it.
    is_indexed: bool,
    /// Whether constants go into static offsets, which do not wrap, where they can.
    uses_offsets: bool,
}

impl Array {
    pub fn new(number: usize, cell: Cell, rng: &mut Rng) -> Self {
        Self {
            cell,
            pointer: format!("$p{number}"),
            is_indexed: rng.bool(),
            uses_offsets: rng.bool(),
        }
    }

    pub fn advance(&self, elements: i32) -> String {
        let elements = if self.is_indexed { 0 } else { elements };
        increase(&self.pointer, Type::I32, elements * self.cell.bytes)
    }

    fn address(&self, element: i32) -> String {
        let (mut base, bytes) = (format!("(local.get {})", self.pointer), self.cell.bytes);
        if self.is_indexed {
            base = format!("(i32.add {base} (i32.mul (local.get $index) (i32.const {bytes})))");
        }
        match element * bytes {
            offset if offset >= 0 && self.uses_offsets => format!("offset={offset} {base}"),
            offset => format!("(i32.add {base} (i32.const {offset}))"),
        }
    }

    pub fn load(&self, element: i32) -> String {
        format!("({}.load{} {})", self.cell.ty, self.cell.suffix, self.address(element))
    }

    /// Zero for an earlier element that lies before memory, so that its address may wrap.
    fn load_if_present(&self, element: i32) -> String {
        assert!(element < 0, "the address must need no static offset");
        let (ty, load) = (self.cell.ty, self.load(element));
        let is_present =
            format!("(i32.lt_u {} (i32.const {}))", self.address(element), MEMORY_BYTES - 8);
        format!("(if (result {ty}) {is_present} (then {load}) (else ({ty}.const 0)))")
    }

    pub fn store(&self, element: i32, value: &str) -> String {
        let width = self.cell.suffix.trim_end_matches(['_', 's', 'u']);
        format!("({}.store{width} {} {value})\n", self.cell.ty, self.address(element))
    }
}

/// Makes the expressions of one copy of the body. Equal generators make isomorphic ones.
pub struct Element<'a> {
    pub shape: &'a Shape,
    pub copy: i32,
    pub rng: Rng,
}

impl Element<'_> {
    /// An expression whose bits are the same in every engine.
    pub fn observable(&mut self, ty: Type, depth: u32) -> String {
        let x = self.value(ty, depth);
        if ty.is_float() { format!("(select {x} ({ty}.const nan) ({ty}.eq {x} {x}))") } else { x }
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        pick(&mut self.rng, choices)
    }

    fn value(&mut self, ty: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        let x = self.value(ty, depth);
        let y = if self.rng.u8(..3) == 0 { self.steady(ty) } else { self.value(ty, depth) };
        match self.rng.u8(..12) {
            0 => format!("(select {x} {y} {})", self.condition(depth)),
            1 => format!("(if (result {ty}) {} (then {x}) (else {y}))", self.condition(depth)),
            2 => {
                let (a, b) = if self.rng.bool() { (&x, &y) } else { (&y, &x) };
                format!("(select {a} {b} ({ty}.{} {x} {y}))", self.relation(ty))
            }
            3 => {
                let from = pick(&mut self.rng, &Type::ALL);
                let value = self.value(from, depth);
                self.convert(value, from, ty)
            }
            4 | 5 if ty.is_float() => {
                format!(
                    "({ty}.{} {x})",
                    self.pick(&["neg", "abs", "sqrt", "floor", "ceil", "nearest"])
                )
            }
            _ if ty.is_float() => {
                format!("({ty}.{} {x} {y})", self.pick(&["add", "sub", "mul", "div", "min", "max"]))
            }
            4..8 => self.idiom(ty, &x, &y, depth),
            8 | 9 => {
                let count = match self.rng.u8(..6) {
                    0 => self.steady(ty),
                    1 => format!("({ty}.const {})", self.rng.u8(..70)),
                    _ => format!(
                        "({ty}.const {})",
                        self.pick(&["1", "3", "7", "8", "9", "15", "16", "24"])
                    ),
                };
                format!(
                    "({ty}.{} {x} {count})",
                    self.pick(&["shl", "shr_u", "shr_s", "shr_u", "rotl", "rotr"])
                )
            }
            _ => {
                format!("({ty}.{} {x} {y})", self.pick(&["add", "sub", "mul", "and", "or", "xor"]))
            }
        }
    }

    /// What compilers emit for absolute values, saturation, averages and narrow types.
    fn idiom(&mut self, ty: Type, x: &str, y: &str, depth: u32) -> String {
        let z = format!("({ty}.{} {x} {y})", self.pick(&["add", "sub", "sub", "mul"]));
        let constant = |value: i64| format!("({ty}.const {value})");
        let (zero, one) = (constant(0), constant(1));
        let sign = format!("({ty}.shr_s {z} {})", constant(i64::from(ty.bits()) - 1));
        match self.rng.u8(..10) {
            0 => format!("(select ({ty}.sub {zero} {z}) {z} ({ty}.lt_s {z} {zero}))"),
            1 => format!("({ty}.sub ({ty}.xor {z} {sign}) {sign})"),
            2 => format!("({ty}.xor ({ty}.add {z} {sign}) {sign})"),
            3 => format!("(select {zero} {z} ({ty}.gt_u {z} {x}))"),
            4 => format!("({ty}.{} {x})", self.pick(&["extend8_s", "extend16_s"])),
            5 => {
                let condition = self.condition(depth);
                self.convert(condition, Type::I32, ty)
            }
            6 => format!("({ty}.shr_u ({ty}.add {z} {one}) {one})"),
            _ => {
                let ranges =
                    [(0, 255), (0, 255), (-128, 127), (0, 65535), (-32768, 32767), (1, 256)];
                let (min, max) = pick(&mut self.rng, &ranges);
                let (min, max, less) =
                    (constant(min), constant(max), self.pick(&["lt_s", "lt_s", "lt_u"]));
                let raised = format!("(select {z} {min} ({ty}.gt_s {z} {min}))");
                let z = if self.rng.u8(..4) == 0 { z } else { raised };
                format!("(select {z} {max} ({ty}.{less} {z} {max}))")
            }
        }
    }

    fn relation(&mut self, ty: Type) -> &'static str {
        match ty.is_float() {
            true => self.pick(&["eq", "ne", "lt", "le", "gt", "ge"]),
            false => self.pick(&[
                "eq", "ne", "lt_s", "le_s", "gt_s", "ge_s", "lt_u", "le_u", "gt_u", "ge_u",
            ]),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let ty = self.array().cell.ty;
        let y = if self.rng.bool() { self.steady(ty) } else { self.leaf(ty) };
        let test = format!("({ty}.{} {} {y})", self.relation(ty), self.value(ty, depth));
        match self.rng.u8(..10) {
            0 => self.value(Type::I32, depth),
            1 => format!("(i32.eqz {test})"),
            2 => format!("(i32.{} {test} {})", self.pick(&["and", "or", "xor"]), self.condition(0)),
            3 => self.steady(Type::I32),
            _ => test,
        }
    }

    fn array(&mut self) -> &Array {
        &self.shape.arrays[self.rng.usize(..self.shape.arrays.len())]
    }

    fn leaf(&mut self, ty: Type) -> String {
        let Shape { arrays, direction, .. } = self.shape;
        let element = self.copy * direction;
        let (value, from) = match self.rng.u8(..12) {
            0 => {
                let index = format!("(i32.add (local.get $index) (i32.const {element}))");
                (format!("(i32.mul {index} {})", self.steady(Type::I32)), Type::I32)
            }
            1 if self.copy == 0 => ("(local.get $previous)".into(), arrays[2].cell.ty),
            1 => (arrays[2].load(element - direction), arrays[2].cell.ty),
            2 if self.rng.u8(..4) == 0 => {
                let back = pick(&mut self.rng, &[10, 2000, 4000, 20_000]);
                let array = self.array();
                (array.load_if_present(element - back), array.cell.ty)
            }
            _ => {
                let neighbour = pick(&mut self.rng, &[0, 0, 0, 0, 0, 0, 1, -1, 3, -20]);
                let array = self.array();
                (array.load(element + neighbour), array.cell.ty)
            }
        };
        self.convert(value, from, ty)
    }

    fn steady(&mut self, ty: Type) -> String {
        match self.rng.u8(..8) {
            0 => format!(
                "({ty}.load (i32.const {}))",
                pick(&mut self.rng, &[8, 16_100, 31_900, 65_532])
            ),
            1 if ty == Type::I32 => "(global.get $g)".into(),
            1..4 => format!("(local.get ${ty})"),
            _ if ty.is_float() => format!("({ty}.const {})", float(&mut self.rng) as f32),
            _ => format!(
                "({ty}.const {})",
                integer(pick(&mut self.rng, &[9, 17, 32]), &mut self.rng)
            ),
        }
    }

    fn convert(&mut self, x: String, from: Type, to: Type) -> String {
        let sign = self.pick(&["s", "s", "u"]);
        match (from, to) {
            _ if from == to => x,
            (Type::I64, Type::I32) => format!("(i32.wrap_i64 {x})"),
            (Type::I32, Type::I64) => format!("(i64.extend_i32_{sign} {x})"),
            (Type::F64, Type::F32) => format!("(f32.demote_f64 {x})"),
            (Type::F32, Type::F64) => format!("(f64.promote_f32 {x})"),
            _ if to.is_float() && to.bits() == from.bits() && self.rng.bool() => {
                format!("({to}.reinterpret_{from} {x})")
            }
            (Type::I64, _) => format!("({to}.convert_i32_{sign} (i32.wrap_i64 {x}))"),
            (Type::I32, _) => format!("({to}.convert_i32_{sign} {x})"),
            _ => self.convert(format!("(i32.trunc_sat_{from}_{sign} {x})"), Type::I32, to),
        }
    }
}
