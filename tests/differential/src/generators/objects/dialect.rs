//! Each operation on objects, in GC instructions and in the model.
//!
//! All numbers are `i32`s outside of objects. In the model a reference is an `i32` too: zero for
//! null, negative for an `i31`, and otherwise the address of a tag, a length and the cells.

use std::fmt::Write;

/// A reference type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Any,
    I31,
    Base,
    Left,
    Leaf,
    Right,
    Pair,
    Holder,
    Bytes,
    Shorts,
    Longs,
    Anys,
}

/// What a field or an element holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cell {
    I8,
    I16,
    I32,
    I64,
    Ref(Kind),
}

use Kind::{Any, Anys, Base, Bytes, Holder, I31, Leaf, Left, Longs, Pair, Right, Shorts};

pub const STRUCTS: [Kind; 6] = [Base, Left, Leaf, Right, Pair, Holder];
pub const ARRAYS: [Kind; 4] = [Bytes, Shorts, Longs, Anys];

impl Kind {
    pub fn all() -> impl Iterator<Item = Self> {
        [Any, I31].into_iter().chain(STRUCTS).chain(ARRAYS)
    }

    fn parent(self) -> Option<Self> {
        match self {
            Any => None,
            Left | Right => Some(Base),
            Leaf => Some(Left),
            _ => Some(Any),
        }
    }

    pub fn is(self, other: Self) -> bool {
        std::iter::successors(Some(self), |kind| kind.parent()).any(|kind| kind == other)
    }

    /// The fields or the element, each with whether it is mutable.
    pub fn cells(self) -> Vec<(Cell, bool)> {
        let own = match self {
            Any | I31 => return Vec::new(),
            Base => vec![(Cell::I32, true), (Cell::Ref(Any), true)],
            Left => vec![(Cell::I64, false), (Cell::I8, true)],
            Leaf => vec![(Cell::Ref(Base), true), (Cell::I16, true)],
            Right => vec![(Cell::I16, false), (Cell::Ref(Pair), false)],
            Pair => vec![(Cell::I8, false), (Cell::I32, true)],
            Holder => vec![(Cell::Ref(Pair), true), (Cell::I64, true)],
            Bytes => vec![(Cell::I8, true)],
            Shorts => vec![(Cell::I16, true)],
            Longs => vec![(Cell::I64, true)],
            Anys => vec![(Cell::Ref(Any), true)],
        };
        [self.parent().map_or(Vec::new(), Self::cells), own].concat()
    }

    fn name(self) -> String {
        let sigil = if matches!(self, Any | I31) { "" } else { "$" };
        format!("{sigil}{self:?}").to_lowercase()
    }

    /// The model's test: bit 0 admits null, and each other bit the kind with that number.
    fn mask(self, or_null: bool) -> u32 {
        let kinds = Self::all().filter(|&kind| kind != Any && kind.is(self));
        kinds.fold(or_null.into(), |mask, kind| mask | 1 << kind as u32)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Gc,
    Model,
}

impl Dialect {
    fn either(self, gc: String, model: String) -> String {
        if self == Self::Gc { gc } else { model }
    }

    /// The types, or the functions and the memory of the model.
    pub fn prelude(self) -> String {
        if self == Self::Model {
            return include_str!("model.wat").into();
        }
        let mut types = String::new();
        for kind in STRUCTS.into_iter().chain(ARRAYS) {
            let cell = |(cell, is_mutable)| {
                let ty = match cell {
                    Cell::I8 => "i8".into(),
                    Cell::I16 => "i16".into(),
                    Cell::I32 => "i32".into(),
                    Cell::I64 => "i64".into(),
                    Cell::Ref(kind) => self.ty(kind),
                };
                if is_mutable { format!("(mut {ty})") } else { ty }
            };
            let cells = kind.cells().into_iter().map(cell).collect::<Vec<_>>().join(" ");
            let shape = match ARRAYS.contains(&kind) {
                true => format!("(array {cells})"),
                false => format!("(struct (field {cells}))"),
            };
            let parent = kind.parent().filter(|&it| it != Any).map_or(String::new(), Kind::name);
            let finality = if matches!(kind, Leaf | Pair | Bytes) { "final" } else { "" };
            writeln!(types, "(type {} (sub {finality} {parent} {shape}))", kind.name()).unwrap();
        }
        format!("(rec {types})")
    }

    pub fn ty(self, kind: Kind) -> String {
        self.either(format!("(ref null {})", kind.name()), "i32".into())
    }

    pub fn null(self) -> String {
        self.either("(ref.null none)".into(), "(i32.const 0)".into())
    }

    pub fn is_null(self, reference: &str) -> String {
        self.either(format!("(ref.is_null {reference})"), format!("(i32.eqz {reference})"))
    }

    pub fn equal(self, left: &str, right: &str) -> String {
        let gc = format!("(ref.eq (ref.cast eqref {left}) (ref.cast eqref {right}))");
        self.either(gc, format!("(i32.eq {left} {right})"))
    }

    pub fn new_i31(self, value: &str) -> String {
        self.either(
            format!("(ref.i31 {value})"),
            format!("(i32.or {value} (i32.const 0x80000000))"),
        )
    }

    pub fn i31_value(self, reference: &str, is_signed: bool) -> String {
        let sign = if is_signed { 's' } else { 'u' };
        let model = format!(
            "(i32.shr_{sign} (i32.shl (call $present {reference}) (i32.const 1)) (i32.const 1))"
        );
        self.either(format!("(i31.get_{sign} {reference})"), model)
    }

    fn stored(self, cell: Cell, value: &str) -> String {
        match (self, cell) {
            (Self::Gc, Cell::I64) => {
                format!("(i64.rotl (i64.extend_i32_u {value}) (i64.const 24))")
            }
            _ => value.into(),
        }
    }

    /// `gc` is a read with `{}` for the suffix of its instruction.
    fn loaded(self, cell: Cell, is_signed: bool, gc: &str, model: &str) -> String {
        let sign = if is_signed { "_s" } else { "_u" };
        match (self, cell) {
            (Self::Gc, Cell::I8 | Cell::I16) => gc.replacen("{}", sign, 1),
            (Self::Gc, Cell::I64) => {
                format!("(i32.wrap_i64 (i64.rotr {} (i64.const 24)))", gc.replacen("{}", "", 1))
            }
            (Self::Gc, _) => gc.replacen("{}", "", 1),
            (_, Cell::I8 | Cell::I16) => {
                let spare = if cell == Cell::I8 { 24 } else { 16 };
                format!("(i32.shr{sign} (i32.shl {model} (i32.const {spare})) (i32.const {spare}))")
            }
            _ => model.into(),
        }
    }

    pub fn new_struct(self, kind: Kind, values: &[String]) -> String {
        let stored =
            kind.cells().into_iter().zip(values).map(|((cell, _), it)| self.stored(cell, it));
        let (stored, padding) =
            (stored.collect::<String>(), "(i32.const 0)".repeat(6 - values.len()));
        let model = format!("(call $struct (i32.const {}) {stored} {padding})", kind as u32);
        self.either(format!("(struct.new {} {stored})", kind.name()), model)
    }

    pub fn field(self, kind: Kind, index: usize, object: &str, is_signed: bool) -> String {
        let gc = format!("(struct.get{{}} {} {index} {object})", kind.name());
        let model = format!("(call $get {object} (i32.const {index}))");
        self.loaded(kind.cells()[index].0, is_signed, &gc, &model)
    }

    pub fn set_field(self, kind: Kind, index: usize, object: &str, value: &str) -> String {
        let value = self.stored(kind.cells()[index].0, value);
        let model = format!("(call $set {object} (i32.const {index}) {value})");
        self.either(format!("(struct.set {} {index} {object} {value})", kind.name()), model)
    }

    pub fn new_array(self, kind: Kind, value: &str, length: &str) -> String {
        let value = self.stored(kind.cells()[0].0, value);
        let model = format!("(call $array (i32.const {}) {value} {length})", kind as u32);
        self.either(format!("(array.new {} {value} {length})", kind.name()), model)
    }

    /// An array of as many values as the model's structs have.
    pub fn new_fixed_array(self, kind: Kind, values: [String; 6]) -> String {
        let values = values.map(|value| self.stored(kind.cells()[0].0, &value)).concat();
        let model = format!("(call $struct (i32.const {}) {values})", kind as u32);
        self.either(format!("(array.new_fixed {} 6 {values})", kind.name()), model)
    }

    pub fn length(self, array: &str) -> String {
        self.either(format!("(array.len {array})"), format!("(call $length {array})"))
    }

    pub fn element(self, kind: Kind, array: &str, index: &str, is_signed: bool) -> String {
        let gc = format!("(array.get{{}} {} {array} {index})", kind.name());
        self.loaded(kind.cells()[0].0, is_signed, &gc, &format!("(call $get {array} {index})"))
    }

    pub fn set_element(self, kind: Kind, array: &str, index: &str, value: &str) -> String {
        let operands = format!("{array} {index} {}", self.stored(kind.cells()[0].0, value));
        self.either(
            format!("(array.set {} {operands})", kind.name()),
            format!("(call $set {operands})"),
        )
    }

    pub fn fill(self, kind: Kind, start: &str, value: &str, length: &str) -> String {
        let operands = format!("{start} {} {length}", self.stored(kind.cells()[0].0, value));
        self.either(
            format!("(array.fill {} {operands})", kind.name()),
            format!("(call $fill {operands})"),
        )
    }

    pub fn copy(self, kind: Kind, operands: &str) -> String {
        self.either(
            format!("(array.copy {0} {0} {operands})", kind.name()),
            format!("(call $copy {operands})"),
        )
    }

    /// `ref.test` or `ref.cast`.
    pub fn check(self, verb: &str, kind: Kind, or_null: bool, reference: &str) -> String {
        let null = if or_null { "null" } else { "" };
        let model = format!("(call ${verb} {reference} (i32.const {}))", kind.mask(or_null));
        self.either(format!("(ref.{verb} (ref {null} {}) {reference})", kind.name()), model)
    }

    /// The reference if it is of the kind and not null, and otherwise the fallback.
    pub fn cast_or(self, kind: Kind, reference: &str, fallback: &str, style: u8) -> String {
        let (ty, name) = (self.ty(kind), kind.name());
        let gc = match style % 3 {
            0 => format!("(drop (br_on_cast 0 anyref (ref {name}) {reference}))"),
            1 => format!(
                "(drop (block (result anyref) (br 1 (br_on_cast_fail 0 anyref (ref {name}) {reference}))))"
            ),
            _ => format!(
                "(block (drop (br_on_cast 1 (ref any) (ref {name}) (br_on_null 0 {reference}))))"
            ),
        };
        let model = format!(
            "(drop (br_if 0 (local.tee $spare {reference}) (call $test (local.get $spare) (i32.const {}))))",
            kind.mask(false)
        );
        format!("(block (result {ty}) {} {fallback})", self.either(gc, model))
    }

    /// The reference, unless it is null.
    pub fn present_or(self, kind: Kind, reference: &str, fallback: &str) -> String {
        match self {
            Self::Gc => format!(
                "(block (result {}) (br_on_non_null 0 {reference}) {fallback})",
                self.ty(kind)
            ),
            Self::Model => self.cast_or(kind, reference, fallback, 0),
        }
    }

    /// Calls one of two functions, by reference or through the table.
    pub fn call_either(
        self,
        callees: [usize; 2],
        arguments: &str,
        condition: &str,
        by_reference: bool,
    ) -> String {
        let [first, second] = callees;
        if self == Self::Gc && by_reference {
            let choice = format!(
                "(select (result (ref $f)) (ref.func $f{first}) (ref.func $f{second}) {condition})"
            );
            return format!("(call_ref $f {arguments} {choice})");
        }
        format!(
            "(call_indirect (type $f) {arguments} (select (i32.const {first}) (i32.const {second}) {condition}))"
        )
    }
}
