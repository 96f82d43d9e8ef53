//! One function: its variables, its bounds on size and running time, and its plain statements.

use std::fmt;

use super::control::Machine;
use super::exceptions::Exceptions;
use super::expression::Comparison;
use crate::random::Rng;
use crate::values::{float, integer, pick};

/// Variables of each type. Few, so that they meet often.
const VARIABLES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    I32,
    I64,
    F64,
}

impl Type {
    pub const ALL: [Self; 3] = [Self::I32, Self::I64, Self::F64];

    pub fn random(rng: &mut Rng) -> Self {
        if rng.u8(..10) == 0 { Self::F64 } else { Self::integer(rng) }
    }

    pub fn integer(rng: &mut Rng) -> Self {
        pick(rng, &[Self::I32, Self::I32, Self::I64])
    }

    /// Each type after a space.
    pub fn list(types: &[Self]) -> String {
        types.iter().map(|ty| format!(" {ty}")).collect()
    }

    pub fn width(self) -> u32 {
        if self == Self::I32 { 32 } else { 64 }
    }

    pub fn constant(self, rng: &mut Rng) -> String {
        match self {
            Self::F64 => format!("(f64.const {:?})", float(rng)),
            _ => format!("({self}.const {})", integer(self.width(), rng)),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["i32", "i64", "f64"][*self as usize])
    }
}

#[derive(Clone)]
pub struct Signature {
    pub params: Vec<Type>,
    pub results: Vec<Type>,
    /// Whether the first parameter bounds the depth to which the function calls itself.
    pub is_recursive: bool,
}

impl Signature {
    pub fn leaf() -> Self {
        Self { params: vec![Type::I32; 2], results: vec![Type::I32], is_recursive: false }
    }

    pub fn random(rng: &mut Rng) -> Self {
        let (params, results) = (pick(rng, &[0, 1, 2, 3, 9]), pick(rng, &[0, 1, 1, 1, 2, 3, 10]));
        let mut types = |count| (0..count).map(|_| Type::random(rng)).collect();
        let params = [vec![Type::I32], types(params)].concat();
        Self { params, results: types(results), is_recursive: rng.u8(..4) == 0 }
    }
}

/// A finished function, which later ones may call.
pub struct Callee {
    pub signature: Signature,
    /// The most statements that a call executes.
    pub cost: u64,
}

/// The state of a function that is being written.
pub struct Body<'a> {
    pub rng: &'a mut Rng,
    pub callees: &'a [Callee],
    pub signature: Signature,
    /// The chance that an operation which can trap is left unguarded.
    risk: f64,
    locals: String,
    names: usize,
    pub statements_left: usize,
    /// The most times per call that the current statement runs.
    pub repeats: u64,
    pub cost: u64,
    pub self_calls: u32,
    /// The enclosing blocks that take no values.
    pub exits: Vec<String>,
    pub machines: Vec<Machine>,
    pub exceptions: Exceptions,
    /// Where the enclosing `try`s go on with an emulated exception.
    pub handlers: Vec<String>,
    /// Locals that control enclosing loops, and so are only read.
    pub counters: Vec<(Type, String)>,
    /// Counters that stay near zero.
    pub indices: Vec<String>,
    pub earlier_values: Vec<(Type, String)>,
    pub earlier_comparisons: Vec<Comparison>,
}

impl<'a> Body<'a> {
    pub fn new(
        rng: &'a mut Rng,
        callees: &'a [Callee],
        signature: Signature,
        risk: f64,
        exceptions: Exceptions,
    ) -> Self {
        Self {
            rng,
            callees,
            signature,
            risk,
            locals: String::new(),
            names: 0,
            statements_left: 0,
            repeats: 1,
            cost: 1,
            self_calls: 0,
            exits: Vec::new(),
            machines: Vec::new(),
            exceptions,
            handlers: Vec::new(),
            counters: Vec::new(),
            indices: Vec::new(),
            earlier_values: Vec::new(),
            earlier_comparisons: Vec::new(),
        }
    }

    /// The text of the function after its name, with about this many statements.
    pub fn finish(mut self, statements: usize) -> (String, Callee) {
        self.statements_left = statements;
        let mut code = self.initialize_variables() + &self.initialize_pointers();
        while self.statements_left > 0 {
            code += &self.statement();
        }
        code += &self.results();

        let (params, results) =
            (Type::list(&self.signature.params), Type::list(&self.signature.results));
        let text = format!("(param{params}) (result{results})\n{}\n{code}", self.locals);
        (text, Callee { cost: self.cost * self.activations(), signature: self.signature })
    }

    fn initialize_variables(&mut self) -> String {
        let mut code = String::new();
        for ty in Type::ALL {
            for number in 0..VARIABLES {
                self.declare(&format!("${ty}_{number}"), ty);
                let global = self.global(ty);
                let value = if self.one_in(3) {
                    ty.constant(self.rng)
                } else {
                    format!("(global.get {global})")
                };
                code += &format!("(local.set ${ty}_{number} {value})\n");
            }
        }
        for (index, ty) in self.signature.params.iter().enumerate() {
            code += &format!("(local.set ${ty}_{} (local.get {index}))\n", index % VARIABLES);
        }
        code
    }

    /// The function's results. Each depends on several variables, which keeps those alive.
    pub fn results(&mut self) -> String {
        let types = self.signature.results.clone();
        let result = |ty| {
            let mut value = self.value(ty, 1);
            for _ in 0..if ty == Type::F64 { 0 } else { self.rng.u8(..5) } {
                let from = Type::random(self.rng);
                let variable = format!("(local.get {})", self.variable(from));
                let operator = self.pick(&["add", "xor", "sub"]);
                value = format!("({ty}.{operator} {value} {})", reinterpret(from, ty, &variable));
            }
            value
        };
        types.into_iter().map(result).collect()
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(self.rng, choices)
    }

    pub fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    pub fn takes_risk(&mut self) -> bool {
        self.rng.f64() < self.risk
    }

    pub fn fresh_name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("${stem}{}", self.names)
    }

    pub fn declare(&mut self, name: &str, ty: impl fmt::Display) {
        self.locals += &format!("(local {name} {ty})");
    }

    pub fn fresh_local(&mut self, stem: &str, ty: Type) -> String {
        let name = self.fresh_name(stem);
        self.declare(&name, ty);
        name
    }

    pub fn variable(&mut self, ty: Type) -> String {
        format!("${ty}_{}", self.rng.usize(..VARIABLES))
    }

    /// A mutable global.
    pub fn global(&mut self, ty: Type) -> String {
        format!("${}_{ty}", self.pick(&["shown", "hidden"]))
    }

    /// A few statements, as far as the function has room.
    pub fn statements(&mut self) -> String {
        let count = self.rng.usize(1..5);
        (0..count).map_while(|_| (self.statements_left > 0).then(|| self.statement())).collect()
    }

    fn statement(&mut self) -> String {
        self.statements_left -= 1;
        self.cost += self.repeats;
        let statement = match self.rng.u8(..40) {
            0..8 => Some(self.store()),
            8 => Some(self.bulk_operation()),
            9 => Some(self.move_pointer()),
            10..15 => Some(self.conditional()),
            15..19 => self.counted_loop(),
            19 | 20 => self.state_machine(),
            21 => Some(self.switch()),
            22..26 => self.jump(),
            26..29 => self.direct_call(),
            29 | 30 => self.indirect_call(),
            31 => Some(self.host_call_or_table_write()),
            32 => Some(self.swap()),
            33 | 34 if self.exceptions != Exceptions::Absent => Some(self.throw()),
            35..39 if self.exceptions != Exceptions::Absent => Some(self.attempt()),
            39 => Some(self.bracketed()),
            _ => None,
        };
        statement.unwrap_or_else(|| self.assignment()) + "\n"
    }

    pub fn assignment(&mut self) -> String {
        let ty = Type::random(self.rng);
        let (space, name) =
            if self.one_in(4) { ("global", self.global(ty)) } else { ("local", self.variable(ty)) };
        let mut value = self.value(ty, 3);
        if ty != Type::F64 && self.rng.bool() {
            value = format!("({ty}.{} ({space}.get {name}) {value})", self.pick(&["add", "xor"]));
        }
        format!("({space}.set {name} {value})")
    }

    /// Code between two writes of one global, like those of a shadow stack's pointer.
    fn bracketed(&mut self) -> String {
        let ty = Type::integer(self.rng);
        let (global, first, last) = (self.global(ty), self.value(ty, 1), self.variable(ty));
        let inside = if self.rng.bool() { self.conditional() } else { self.statements() };
        format!("(global.set {global} {first}) {inside} (global.set {global} (local.get {last}))")
    }

    /// Passes two values through a block, which may exchange them.
    fn swap(&mut self) -> String {
        let ty = Type::random(self.rng);
        let (first, second, condition) = (self.variable(ty), self.variable(ty), self.condition(1));
        format!(
            "(local.get {first}) (local.get {second})
            (block (param {ty} {ty}) (result {ty} {ty})
              (br_if 0 {condition}) (drop) (drop) (local.get {second}) (local.get {first}))
            (local.set {first}) (local.set {second})"
        )
    }
}

/// The bits of `value` as an integer of type `to`.
fn reinterpret(from: Type, to: Type, value: &str) -> String {
    match (from, to) {
        (Type::F64, _) => reinterpret(Type::I64, to, &format!("(i64.reinterpret_f64 {value})")),
        (Type::I64, Type::I32) => format!("(i32.wrap_i64 {value})"),
        (Type::I32, Type::I64) => format!("(i64.extend_i32_u {value})"),
        _ => value.into(),
    }
}
