//! Branches, counted loops and state machines.

use super::body::{Body, Type};

/// No statement runs more often than this in one call.
const MAX_REPEATS: u64 = 600;

/// A loop around a `br_table`, which is how Go's compiler writes `goto`. Jumps may land anywhere,
/// so the cycles among the states overlap and have several entries.
#[derive(Clone)]
pub struct Machine {
    state: String,
    /// How many more jumps may go backwards.
    fuel: String,
    dispatch: String,
    exit: String,
    states: usize,
    /// The state that is being written.
    current: usize,
}

impl Body<'_> {
    /// Statements in a block that they may leave.
    fn block(&mut self) -> String {
        let label = self.fresh_name("block");
        self.exits.push(label.clone());
        let statements = self.statements();
        self.exits.pop();
        format!("(block {label}\n{statements})")
    }

    /// Writes code that runs up to `times` times, and may leave through `exit`.
    fn repeated(&mut self, times: u64, exit: &str, write: impl Fn(&mut Self) -> String) -> String {
        self.repeats *= times;
        self.exits.push(exit.into());
        let code = write(self);
        self.exits.pop();
        self.repeats /= times;
        code
    }

    pub fn conditional(&mut self) -> String {
        let (condition, yes) = (self.condition(2), self.statements());
        let no = if self.rng.bool() { self.block() } else { String::new() };
        format!("(if {condition} (then\n{yes}) (else {no}))")
    }

    pub fn switch(&mut self) -> String {
        let cases: Vec<_> = (0..self.rng.u8(2..6)).map(|_| self.fresh_name("case")).collect();
        let targets = [&cases[..], &cases, &self.exits].concat();
        let table: Vec<_> = (0..self.rng.u8(1..10)).map(|_| self.pick(&targets)).collect();
        let index = if self.one_in(4) { self.value(Type::I32, 1) } else { self.masked(7) };
        let mut code = format!("(br_table {} {index})", table.join(" "));
        for case in cases {
            code = format!("(block {case} {code})\n{}", self.statements());
        }
        code
    }

    /// The counter reaches its limit exactly, so the loop ends even if the counter wraps.
    pub fn counted_loop(&mut self) -> Option<String> {
        let most = self.pick(&[1, 2, 3, 4, 4, 8, 8, 16, 21]);
        if self.repeats * most > MAX_REPEATS {
            return None;
        }
        let ty = self.pick(&[Type::I32, Type::I32, Type::I32, Type::I64]);
        let (counter, limit) = (self.fresh_local("counter", ty), self.fresh_local("limit", ty));
        let step = self.pick(&[1, 1, 1, 2, 3, 4, -1, -1, -2]);
        let is_index = ty == Type::I32 && !self.one_in(3) && (step > 0 || most <= 8);
        let start = match self.rng.u8(..4) {
            _ if is_index => format!("(i32.const {})", self.pick(&[0, 0, 1, 8])),
            0 => self.value(ty, 1),
            _ => ty.constant(self.rng),
        };
        let trips = if most.is_power_of_two() && self.rng.bool() {
            let value = self.value(ty, 1);
            format!("({ty}.add ({ty}.and {value} ({ty}.const {})) ({ty}.const 1))", most - 1)
        } else {
            format!("({ty}.const {most})")
        };
        let span = format!("({ty}.mul {trips} ({ty}.const {step}))");
        let setup = format!("(local.set {limit} ({ty}.add (local.tee {counter} {start}) {span}))");

        let (exit, head) = (self.fresh_name("exit"), self.fresh_name("loop"));
        let outer = (self.counters.len(), self.indices.len());
        self.counters.push((ty, counter.clone()));
        self.indices.extend(is_index.then(|| counter.clone()));
        let body = self.repeated(most, &exit, Self::block);
        // The final count often stays in use after the loop.
        self.counters.truncate(outer.0 + self.rng.usize(..2));
        self.indices.truncate(outer.1);

        let goes_on =
            self.pick(if step > 0 { &["ne", "lt_s", "lt_u"] } else { &["ne", "gt_s", "gt_u"] });
        let goes_on = format!("({ty}.{goes_on} (local.get {counter}) (local.get {limit}))");
        let advance =
            format!("(local.set {counter} ({ty}.add (local.get {counter}) ({ty}.const {step})))");
        let iteration = if self.one_in(3) {
            format!("(br_if {exit} (i32.eqz {goes_on})) {body} {advance} (br {head})")
        } else {
            format!("{body} {advance} (br_if {head} {goes_on})")
        };
        Some(format!("{setup}\n(block {exit} (loop {head}\n{iteration}))"))
    }

    pub fn state_machine(&mut self) -> Option<String> {
        let rounds = self.rng.u64(2..10);
        if self.repeats * rounds > MAX_REPEATS {
            return None;
        }
        let machine = Machine {
            state: self.fresh_local("state", Type::I32),
            fuel: self.fresh_local("fuel", Type::I32),
            dispatch: self.fresh_name("dispatch"),
            exit: self.fresh_name("exit"),
            states: self.rng.usize(2..8),
            current: 0,
        };
        let entry = if self.one_in(3) { self.masked(3) } else { "(i32.const 0)".into() };
        self.counters.push((Type::I32, machine.state.clone()));
        let code = self.repeated(rounds, &machine.exit, |body| body.states(&machine));
        let Machine { state, fuel, dispatch, exit, .. } = machine;
        Some(format!(
            "(local.set {state} {entry}) (local.set {fuel} (i32.const {rounds}))
            (block {exit} (loop {dispatch}\n{code}))"
        ))
    }

    fn states(&mut self, machine: &Machine) -> String {
        let labels: Vec<_> = (0..machine.states).map(|_| self.fresh_name("state_block")).collect();
        let (table, Machine { exit, state, .. }) = (labels.join(" "), machine);
        // An interpreter does some work before each dispatch.
        let fetch = match self.rng.u8(..6) {
            0 => self.store(),
            1 | 2 => self.assignment(),
            _ => String::new(),
        };
        let mut code = format!("{fetch} (br_table {table} {exit} (local.get {state}))");
        for (current, label) in labels.iter().enumerate() {
            let machine = Machine { current, ..machine.clone() };
            self.machines.push(machine.clone());
            let statements = self.statements();
            self.machines.pop();
            let end = match self.rng.u8(..5) {
                0 => String::new(),
                1 => self.goto(&machine),
                _ => format!("(if {} (then {}))", self.condition(1), self.goto(&machine)),
            };
            code = format!("(block {label} {code})\n{statements}{end}\n");
        }
        code
    }

    fn goto(&mut self, machine: &Machine) -> String {
        let Machine { state, fuel, dispatch, exit, states, current } = machine;
        let (target, other) = (self.rng.usize(..=*states), self.rng.usize(..*states));
        let constant = |state| format!("(i32.const {state})");
        let (next, is_forward) = match self.rng.u8(..10) {
            0 => (self.masked(7), false),
            1 => {
                let condition = self.condition(1);
                (format!("(select {} {} {condition})", constant(target), constant(other)), false)
            }
            _ => (constant(target), target > *current),
        };
        let spend = format!("(local.tee {fuel} (i32.sub (local.get {fuel}) (i32.const 1)))");
        let check = if is_forward { "" } else { &format!("(br_if {exit} (i32.eqz {spend}))") };
        format!("{check} (local.set {state} {next}) (br {dispatch})")
    }

    /// A conditional way out of the enclosing code.
    pub fn jump(&mut self) -> Option<String> {
        if self.takes_risk() {
            return Some(format!("(if (i32.eqz {}) (then unreachable))", self.masked(15)));
        }
        let machine = self.rng.choice(&self.machines).cloned();
        let jump = match (self.rng.u8(..8), machine) {
            (0, _) => self.tail_call().unwrap_or_else(|| format!("(return {})", self.results())),
            (1..5, Some(machine)) => self.goto(&machine),
            (kind, _) => {
                let exit = self.rng.choice(&self.exits)?.clone();
                if kind % 2 == 1 {
                    return Some(format!("(br_if {exit} {})", self.condition(1)));
                }
                format!("{} (br {exit})", self.statements())
            }
        };
        Some(format!("(if {} (then {jump}))", self.condition(1)))
    }
}
