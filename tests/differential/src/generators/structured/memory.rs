//! Accesses of mixed widths that crowd around two pointers.

use super::body::{Body, Type};

/// The pointers start a little above this, which leaves room for negative displacements.
const BASE: i32 = 256;

/// The number of bytes that start out random.
pub const FILLED: usize = 512;

const POINTERS: [&str; 2] = ["$p", "$q"];

impl Body<'_> {
    pub fn initialize_pointers(&mut self) -> String {
        let initialize = |pointer| {
            self.declare(pointer, Type::I32);
            let mask = self.pick(&[0, 7, 12, 24]);
            let offset =
                format!("(i32.and (local.get {}) (i32.const {mask}))", self.variable(Type::I32));
            format!("(local.set {pointer} (i32.add {offset} (i32.const {BASE})))\n")
        };
        POINTERS.map(initialize).concat()
    }

    pub fn move_pointer(&mut self) -> String {
        let (to, from, step) =
            (self.pick(&POINTERS), self.pick(&POINTERS), self.pick(&[0, 1, 4, 8]));
        format!("(local.set {to} (i32.add (local.get {from}) (i32.const {step})))")
    }

    fn memory(&mut self) -> &'static str {
        if self.one_in(6) { "$second" } else { "$first" }
    }

    fn address(&mut self) -> String {
        let pointer = format!("(local.get {})", self.pick(&POINTERS));
        if self.takes_risk() {
            // Around the end of the memory, or of the address space.
            let edge = self.pick(&[65536, 0]) - BASE - self.rng.i32(0..48);
            return format!("(i32.add {pointer} (i32.const {edge}))");
        }
        let index = self.rng.choice(&self.indices).cloned();
        match (self.rng.u8(..10), index) {
            (0, _) => format!("(i32.const {})", BASE + self.rng.i32(0..16)),
            (1 | 2, _) => format!("(i32.add {pointer} (i32.const {}))", self.rng.i32(-8..=8)),
            (3, _) => format!(
                "(i32.add {pointer} (i32.and (local.get {}) (i32.const 15)))",
                self.variable(Type::I32)
            ),
            (4..8, Some(index)) => {
                let scale = self.rng.u8(..4);
                format!("(i32.add {pointer} (i32.shl (local.get {index}) (i32.const {scale})))")
            }
            _ => pointer,
        }
    }

    /// The immediates and the address of an access.
    fn place(&mut self) -> String {
        let offset = self.pick(&[0, 0, 0, 1, 2, 3, 4, 4, 7, 8, 8, 12, 16]);
        format!("{} offset={offset} {}", self.memory(), self.address())
    }

    /// The suffix of an access that is narrower than its type, or nothing.
    fn narrowing(&mut self, ty: Type) -> &'static str {
        match ty {
            Type::I32 => self.pick(&["", "", "8", "16"]),
            Type::I64 => self.pick(&["", "", "8", "16", "32"]),
            Type::F64 => "",
        }
    }

    pub fn load(&mut self, ty: Type) -> String {
        let width = self.narrowing(ty);
        let sign = if width.is_empty() { "" } else { self.pick(&["_s", "_u"]) };
        format!("({ty}.load{width}{sign} {})", self.place())
    }

    /// A store, often between two loads of its own place.
    pub fn store(&mut self) -> String {
        let (ty, place) = (Type::random(self.rng), self.place());
        if self.one_in(12) {
            let vector = format!("(v128.load {})", self.place());
            return format!("(v128.store {place} (i16x8.add {vector} (v128.load {place})))");
        }
        let mut value = self.value(ty, 2);
        if ty != Type::F64 && self.one_in(4) {
            value = format!("({ty}.add ({ty}.load {place}) {value})");
        }
        self.earlier_values.push((ty, format!("({ty}.load {place})")));
        let width = self.narrowing(ty);
        if !width.is_empty() {
            let sign = self.pick(&["s", "u"]);
            self.earlier_values.push((ty, format!("({ty}.load{width}_{sign} {place})")));
        }
        format!("({ty}.store{width} {place} {value})")
    }

    pub fn bulk_operation(&mut self) -> String {
        let size = if self.one_in(3) {
            self.masked(63)
        } else {
            let sizes = [0, 1, 2, 3, 4, 7, 8, 12, 16, 17, 24, 32, 33, 48, 64, 65, 128, 200];
            format!("(i32.const {})", self.pick(&sizes))
        };
        let (memory, to) = (self.memory(), self.address());
        match self.rng.u8(..12) {
            0 => {
                let (result, pages) = (self.variable(Type::I32), self.masked(1));
                format!("(local.set {result} (i32.add (memory.grow {pages}) (memory.size)))")
            }
            1..5 => format!("(memory.fill {memory} {to} {} {size})", self.value(Type::I32, 1)),
            _ => format!("(memory.copy {memory} {} {to} {} {size})", self.memory(), self.address()),
        }
    }
}
