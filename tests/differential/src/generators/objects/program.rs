//! The random choices of a program. They must not depend on the dialect.

use std::fmt::Write;

use super::dialect::{ARRAYS, Cell, Dialect, Kind, STRUCTS};
use crate::generators::Size;
use crate::random::Rng;

const NUMBERS: usize = 3;
const MAX_NESTING: u32 = 2;
/// How many functions one call from the host may run.
const FUEL: u32 = 30;
/// One operation in this many is left unprotected, and so may trap.
const RISKY_ONE_IN: u32 = 150;

/// The fields of a module.
pub fn fields(dialect: Dialect, size: Size, rng: &mut Rng) -> String {
    let functions = size.either(2, 5);
    let (any, null) = (dialect.ty(Kind::Any), dialect.null());
    let callees: String = (0..functions).map(|index| format!(" $f{index}")).collect();
    let mut text = format!(
        "{}
        {}
        (type $f (func (param i32 {any}) (result {any})))
        (table funcref (elem {callees}))
        (global $sum (export \"sum\") (mut i32) (i32.const 0))
        (global $fuel (mut i32) (i32.const 0))
        (global $root (mut {any}) {null})
        (func $note (param i32)
          (if (i32.eqz (local.get 0)) (then (local.set 0 (i32.const 5))))
          (global.set $sum (i32.add (i32.mul (global.get $sum) (i32.const 31)) (local.get 0))))\n",
        dialect.prelude(),
        dialect.exception()
    );
    for index in 0..functions {
        let kinds = Vec::from_iter(Kind::all());
        let mut locals = vec![Local { kind: Kind::Any, is_private: false }];
        for _ in 0..rng.usize(1..4) {
            let local = Local { kind: kinds[rng.usize(2..kinds.len())], is_private: rng.bool() };
            // Locals that are alike can share an object.
            locals.extend(std::iter::repeat_n(local, if rng.u8(..3) == 0 { 2 } else { 1 }));
        }
        text += &Function { dialect, size, rng, index, locals, ready: 1, handlers: 0 }.text();
        if size == Size::Small && index + 1 < functions {
            continue;
        }
        let call = format!("(call $f{index} (local.get 0) (global.get $root))");
        let call = format!("(global.set $root {})", dialect.propagating(&call, 1));
        let attempt = dialect.attempt(&call, 0, "(global.set $root) (call $note)", 0);
        writeln!(
            text,
            "(func (export \"run{index}\") (param i32)
              (global.set $fuel (i32.const {FUEL}))
              {attempt})"
        )
        .unwrap();
    }
    text
}

#[derive(Clone, Copy)]
struct Local {
    kind: Kind,
    /// Such a local is accessed but never passed on, which gives escape analysis its chance.
    is_private: bool,
}

struct Function<'a> {
    dialect: Dialect,
    size: Size,
    rng: &'a mut Rng,
    /// It calls only the functions before it.
    index: usize,
    /// The first is the parameter. The others are never null once they are `ready`.
    locals: Vec<Local>,
    ready: usize,
    /// The number of `try`s around the code that is being written.
    handlers: u32,
}

impl Function<'_> {
    fn text(mut self) -> String {
        let (any, index) = (self.dialect.ty(Kind::Any), self.index);
        let mut text = format!(
            "(func $f{index} (type $f) (param $n0 i32) (param $r0 {any}) (result {any}) (local $spare i32)"
        );
        (1..NUMBERS).for_each(|number| write!(text, " (local $n{number} i32)").unwrap());
        (0..MAX_NESTING).for_each(|level| write!(text, " (local $i{level} i32)").unwrap());
        for (number, local) in self.locals.iter().enumerate().skip(1) {
            write!(text, " (local $r{number} {})", self.dialect.ty(local.kind)).unwrap();
        }
        text += "\n(global.set $fuel (i32.sub (global.get $fuel) (i32.const 1)))
            (if (i32.lt_s (global.get $fuel) (i32.const 0)) (then (return (local.get $r0))))\n";
        while let Some(&Local { kind, .. }) = self.locals.get(self.ready) {
            let object = self.fresh(kind, 1);
            writeln!(text, "(local.set $r{} {object})", self.ready).unwrap();
            self.ready += 1;
        }
        format!("{text}{}{})", self.statements(0), self.reference(Kind::Any, 2))
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn is_risky(&mut self) -> bool {
        self.rng.u32(..RISKY_ONE_IN) == 0
    }

    fn local(&mut self, fits: impl Fn(Local) -> bool) -> Option<(String, Local)> {
        let numbers: Vec<_> = (1..self.ready).filter(|&number| fits(self.locals[number])).collect();
        self.rng.choice(numbers).map(|number| (format!("$r{number}"), self.locals[number]))
    }

    fn statements(&mut self, level: u32) -> String {
        let count = self.rng.u32(1..self.size.either(4 - level, 8 - 2 * level));
        (0..count).map(|_| self.statement(level) + "\n").collect()
    }

    fn statement(&mut self, level: u32) -> String {
        let dialect = self.dialect;
        match self.rng.u32(..19) {
            0 | 1 if level < MAX_NESTING => {
                let condition = self.number(2);
                let [yes, no] = [(); 2].map(|()| self.statements(level + 1));
                format!("(if (i32.and {condition} (i32.const 1)) (then {yes}) (else {no}))")
            }
            2 | 3 if level < MAX_NESTING => self.array_loop(level),
            4 | 5 => {
                let (name, local) = self.local(|_| true).expect("there is a local");
                let value = if local.is_private {
                    self.fresh(local.kind, 2)
                } else {
                    self.present(local.kind, 2)
                };
                format!("(local.set {name} {value})")
            }
            6 | 7 => {
                let (kind, object) = self.accessed(&STRUCTS, 1);
                let mutable: Vec<_> =
                    (0..kind.cells().len()).filter(|&it| kind.cells()[it].1).collect();
                let index = self.pick(&mutable);
                dialect.set_field(kind, index, &object, &self.value(kind.cells()[index].0, 2))
            }
            8 => {
                let (kind, array) = self.accessed(&ARRAYS, 1);
                let (start, value) =
                    (format!("{array} {}", self.small(2)), self.value(kind.cells()[0].0, 1));
                match self.rng.u32(..3) {
                    0 => dialect.set_element(kind, &array, &self.small(3), &value),
                    1 => dialect.fill(kind, &start, &value, &self.small(2)),
                    _ => {
                        let (_, source) = self.accessed(&[kind], 1);
                        dialect.copy(
                            kind,
                            &format!("{start} {source} {} {}", self.small(2), self.small(2)),
                        )
                    }
                }
            }
            9 => format!("(global.set $root {})", self.reference(Kind::Any, 2)),
            10 => format!("(local.set $n{} {})", self.rng.usize(..NUMBERS), self.number(3)),
            11 if level < MAX_NESTING => self.attempt(level),
            12 if self.rng.bool() => {
                let payload = format!("{} {}", self.number(1), self.reference(Kind::Any, 1));
                let (condition, throw) = (self.small(1), dialect.throw(&payload, self.handlers));
                format!("(if {condition} (then {throw}))")
            }
            13 | 14 => self.alias(),
            15 => self.comparisons(),
            _ => format!("(call $note {})", self.number(3)),
        }
    }

    fn attempt(&mut self, level: u32) -> String {
        self.handlers += 1;
        let body = format!("(global.set $root {})", self.call(1).unwrap_or(self.dialect.null()))
            + &self.statements(level + 1);
        self.handlers -= 1;
        let handler = format!("(local.set $r0) (call $note) {}", self.statements(level + 1));
        self.dialect.attempt(&body, self.handlers, &handler, self.rng.u8(..))
    }

    /// Gives two locals one object, perhaps only on one path, and writes through one of them.
    fn alias(&mut self) -> String {
        let (first, Local { kind, is_private }) = self.local(|_| true).expect("there is a local");
        let is_alike = |it: Local| (it.kind, it.is_private) == (kind, is_private);
        let (second, _) = self.local(is_alike).expect("a local is like itself");
        let (condition, object) = (self.small(1), self.fresh(kind, 1));
        let mut code = format!("(local.set {second} (local.tee {first} {object}))");
        if self.rng.bool() {
            code = format!("(if {condition} (then {code}))");
        }
        if STRUCTS.contains(&kind) {
            let index =
                kind.cells().iter().position(|&cell| matches!(cell, (Cell::I32 | Cell::I64, true)));
            let index = index.expect("every struct has a mutable number");
            let value = self.number(1);
            code += &self.dialect.set_field(kind, index, &format!("(local.get {first})"), &value);
            let read = self.dialect.field(kind, index, &format!("(local.get {second})"), true);
            code += &format!("(call $note {read})");
        }
        code
    }

    /// Compares two numbers twice, as a program's check of an index and an access's own check do.
    fn comparisons(&mut self) -> String {
        let mut operands = [self.number(0), format!("(i32.and {} (i32.const 7))", self.number(0))];
        if self.rng.bool() {
            operands.reverse();
        }
        let operands = operands.concat();
        let [outer, inner] = [(); 2].map(|()| self.pick(&["lt_s", "lt_u", "ge_s", "ge_u"]));
        format!(
            "(if (i32.{outer} {operands})
              (then (if (i32.{inner} {operands}) (then (call $note (i32.const 3))))))"
        )
    }

    /// A loop that reads an array's elements, and tests its counter at the top or at the bottom.
    fn array_loop(&mut self, level: u32) -> String {
        let counter = format!("(local.get $i{level})");
        let (limit, read) = match self.local(|local| ARRAYS[..3].contains(&local.kind)) {
            Some((name, Local { kind, .. })) => {
                let array = format!("(local.get {name})");
                (self.dialect.length(&array), self.dialect.element(kind, &array, &counter, true))
            }
            None => ("(i32.const 3)".into(), counter.clone()),
        };
        let first = if self.rng.u32(..40) == 0 { self.pick(&[-1, 20]) } else { self.rng.i32(0..2) };
        let goes_on = format!("(i32.{} {counter} {limit})", self.pick(&["lt_s", "lt_u"]));
        let step = format!("(local.set $i{level} (i32.add {counter} (i32.const 1)))");
        let body = format!("(call $note {read}) {} {step}", self.statements(level + 1));
        let repetition = match self.rng.u32(..3) {
            0 => format!("(loop (if {goes_on} (then {body} (br 1))))"),
            1 => format!("(if {goes_on} (then (loop {body} (br_if 0 {goes_on}))))"),
            _ => format!("(loop {body} (br_if 0 {goes_on}))"),
        };
        format!("(local.set $i{level} (i32.const {first})) {repetition}")
    }

    /// A number below two to the power of `bits`, mostly. Arrays have at least six elements.
    fn small(&mut self, bits: u32) -> String {
        let number = self.number(1);
        match bits {
            _ if self.is_risky() => number,
            3 => format!("(i32.rem_u {number} (i32.const 6))"),
            _ => format!("(i32.and {number} (i32.const {}))", (1 << bits) - 1),
        }
    }

    fn value(&mut self, cell: Cell, depth: u32) -> String {
        match cell {
            Cell::Ref(kind) => self.reference(kind, depth),
            _ => self.number(depth),
        }
    }

    /// An object of one of `kinds`, to be accessed.
    fn accessed(&mut self, kinds: &[Kind], depth: u32) -> (Kind, String) {
        match self.local(|local| kinds.contains(&local.kind)) {
            Some((name, local)) if self.rng.u32(..4) > 0 => {
                (local.kind, format!("(local.get {name})"))
            }
            _ => {
                let kind = self.pick(kinds);
                (kind, self.present(kind, depth))
            }
        }
    }

    /// A field or an element of a type that `fits`, if the object that was chosen has one.
    fn read(&mut self, depth: u32, fits: impl Fn(Cell) -> bool) -> Option<String> {
        let is_array = self.rng.u32(..4) == 0;
        let (kind, object) = self.accessed(if is_array { &ARRAYS } else { &STRUCTS }, depth);
        let cells: Vec<_> =
            (0..kind.cells().len()).filter(|&it| fits(kind.cells()[it].0)).collect();
        let (index, is_signed, dialect) = (self.rng.choice(cells)?, self.rng.bool(), self.dialect);
        Some(match is_array {
            true => dialect.element(kind, &object, &self.small(3), is_signed),
            false => dialect.field(kind, index, &object, is_signed),
        })
    }

    fn number(&mut self, depth: u32) -> String {
        let (dialect, deeper) = (self.dialect, depth.saturating_sub(1));
        match self.rng.u32(..if depth == 0 { 3 } else { 14 }) {
            0 => format!(
                "(i32.const {})",
                self.pick(&[0, 1, 2, 7, -1, 200, 40_000, i32::MIN, 1 << 30])
            ),
            1 => format!("(local.get $n{})", self.rng.usize(..NUMBERS)),
            2 => "(global.get $sum)".into(),
            3 | 4 => {
                let operator = self.pick(&["add", "xor", "mul", "lt_s"]);
                format!("(i32.{operator} {} {})", self.number(deeper), self.number(deeper))
            }
            5 | 6 => {
                let kind = self.pick(&Vec::from_iter(Kind::all()));
                let or_null = self.rng.bool();
                dialect.check("test", kind, or_null, &self.reference(Kind::Any, deeper))
            }
            7 => dialect.is_null(&self.reference(Kind::Any, deeper)),
            8 => dialect
                .equal(&self.reference(Kind::Any, deeper), &self.reference(Kind::Any, deeper)),
            9 => dialect.i31_value(&self.present(Kind::I31, deeper), self.rng.bool()),
            10 => dialect.length(&self.accessed(&ARRAYS, deeper).1),
            _ => self
                .read(deeper, |cell| !matches!(cell, Cell::Ref(_)))
                .unwrap_or_else(|| self.number(0)),
        }
    }

    /// A new object of the kind, or of one below it.
    fn fresh(&mut self, kind: Kind, depth: u32) -> String {
        let below: Vec<_> = Kind::all().filter(|&it| it != Kind::Any && it.is(kind)).collect();
        let kind = if kind != Kind::Any && self.rng.bool() { kind } else { self.pick(&below) };
        let (dialect, cells) = (self.dialect, kind.cells());
        let value = |this: &mut Self, cell| match (cell, depth) {
            (Cell::Ref(_), 0) => dialect.null(),
            _ => this.value(cell, depth.saturating_sub(1)),
        };
        match kind {
            Kind::I31 => dialect.new_i31(&value(self, Cell::I32)),
            _ if STRUCTS.contains(&kind) => dialect.new_struct(
                kind,
                &Vec::from_iter(cells.iter().map(|&(cell, _)| value(self, cell))),
            ),
            _ if self.rng.u32(..4) == 0 => {
                dialect.new_fixed_array(kind, [(); 6].map(|()| value(self, cells[0].0)))
            }
            _ => {
                let length =
                    format!("(i32.add (i32.and {} (i32.const 3)) (i32.const 6))", self.number(0));
                dialect.new_array(kind, &value(self, cells[0].0), &length)
            }
        }
    }

    /// A reference that is hardly ever null.
    fn present(&mut self, kind: Kind, depth: u32) -> String {
        let (dialect, deeper) = (self.dialect, depth.saturating_sub(1));
        let local = self.local(|local| !local.is_private && local.kind.is(kind));
        match (self.rng.u32(..6), local) {
            _ if self.is_risky() => {
                dialect.check("cast", kind, self.rng.bool(), &self.reference(Kind::Any, deeper))
            }
            (0..3, Some((name, _))) => format!("(local.get {name})"),
            (0..4, _) if depth > 0 => {
                let (reference, fallback) =
                    (self.reference(Kind::Any, deeper), self.fresh(kind, deeper));
                dialect.cast_or(kind, &reference, &fallback, self.rng.u8(..))
            }
            (4, _) if depth > 0 => {
                dialect.present_or(kind, &self.reference(kind, deeper), &self.fresh(kind, deeper))
            }
            _ => self.fresh(kind, depth),
        }
    }

    /// A call of an earlier function, if there is one.
    fn call(&mut self, depth: u32) -> Option<String> {
        let callees = [self.rng.choice(0..self.index)?, self.rng.usize(..self.index)];
        let arguments = format!("{} {}", self.number(depth), self.reference(Kind::Any, depth));
        let call = match self.rng.u32(..4) {
            0 | 1 => format!("(call $f{} {arguments})", callees[0]),
            style => self.dialect.call_either(callees, &arguments, &self.number(0), style == 2),
        };
        Some(self.dialect.propagating(&call, self.handlers))
    }

    fn reference(&mut self, kind: Kind, depth: u32) -> String {
        let (dialect, deeper) = (self.dialect, depth.saturating_sub(1));
        match self.rng.u32(..12) {
            0 => dialect.null(),
            1 | 2 if kind == Kind::Any => {
                self.pick(&["(local.get $r0)", "(global.get $root)"]).into()
            }
            3..6 if kind == Kind::Any && depth > 0 => {
                self.call(deeper).unwrap_or_else(|| self.present(kind, depth))
            }
            6 | 7 if depth > 0 => {
                let read = self.read(deeper, |cell| matches!(cell, Cell::Ref(it) if it.is(kind)));
                read.unwrap_or_else(|| self.present(kind, deeper))
            }
            8 if depth > 0 => {
                let [first, second] = [(); 2].map(|()| self.reference(kind, deeper));
                format!("(select (result {}) {first} {second} {})", dialect.ty(kind), self.small(1))
            }
            _ => self.present(kind, depth),
        }
    }
}
