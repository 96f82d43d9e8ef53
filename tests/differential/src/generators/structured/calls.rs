//! Calls: to earlier functions, to the function itself, through tables and to the host.

use super::LEAVES;
use super::body::{Body, Signature, Type};

/// The most statements that one call site may cause to run, per call of its function.
const MAX_CALL_COST: u64 = 20_000;

/// Both bounds recursion and masks the parameter that counts it down.
const MAX_DEPTH: u32 = 3;

const MAX_SELF_CALLS: u32 = 2;

impl Body<'_> {
    /// The most times that the function runs when it is called once.
    pub fn activations(&self) -> u64 {
        (0..=MAX_DEPTH).map(|depth| u64::from(self.self_calls).pow(depth)).sum()
    }

    /// Accounts for a call, unless it would take too long.
    fn afford(&mut self, cost: u64) -> Option<()> {
        let cost = cost * self.repeats;
        (cost <= MAX_CALL_COST).then(|| self.cost += cost)
    }

    /// Constant arguments give an inlined callee something to fold.
    fn arguments(&mut self, types: &[Type]) -> String {
        let argument =
            |&ty: &Type| if self.one_in(3) { ty.constant(self.rng) } else { self.value(ty, 1) };
        types.iter().map(argument).collect()
    }

    pub fn keep(&mut self, types: &[Type]) -> String {
        types.iter().rev().map(|&ty| format!(" (local.set {})", self.variable(ty))).collect()
    }

    fn keep_results(&mut self, types: &[Type]) -> String {
        self.propagate() + &self.keep(types)
    }

    pub fn direct_call(&mut self) -> Option<String> {
        if self.signature.is_recursive && self.repeats == 1 && self.self_calls < MAX_SELF_CALLS {
            return Some(self.self_call("call"));
        }
        let index = self.rng.choice(0..self.callees.len())?;
        let callee = &self.callees[index];
        self.afford(callee.cost)?;
        let arguments = self.arguments(&callee.signature.params);
        Some(format!(
            "(call $f{index} {arguments}){}",
            self.keep_results(&callee.signature.results)
        ))
    }

    /// A tail call, to the function itself or to one with the same results.
    pub fn tail_call(&mut self) -> Option<String> {
        if self.signature.is_recursive && self.self_calls < MAX_SELF_CALLS {
            return Some(self.self_call("return_call"));
        }
        if self.signature.results == Signature::leaf().results && self.rng.bool() {
            return self.call_leaf("return_call_indirect");
        }
        let index = self.rng.choice(0..self.callees.len())?;
        let callee = Some(&self.callees[index])
            .filter(|callee| callee.signature.results == self.signature.results)?;
        self.afford(callee.cost)?;
        Some(format!("(return_call $f{index} {})", self.arguments(&callee.signature.params)))
    }

    fn self_call(&mut self, instruction: &str) -> String {
        self.self_calls += 1;
        let Signature { params, results, .. } = self.signature.clone();
        let (index, depth) =
            (self.callees.len(), format!("(i32.and (local.get 0) (i32.const {MAX_DEPTH}))"));
        let (arguments, keep) = (self.arguments(&params[1..]), self.keep_results(&results));
        format!(
            "(if {depth} (then ({instruction} $f{index} (i32.sub {depth} (i32.const 1)) {arguments}){keep}))"
        )
    }

    fn table_index(&mut self) -> String {
        match self.rng.u8(..4) {
            _ if self.takes_risk() => self.masked(2 * LEAVES - 1),
            0 => format!("(i32.const {})", self.rng.usize(..LEAVES)),
            _ => self.masked(LEAVES - 1),
        }
    }

    pub fn indirect_call(&mut self) -> Option<String> {
        self.call_leaf("call_indirect")
    }

    fn call_leaf(&mut self, instruction: &str) -> Option<String> {
        // The leaves themselves make no indirect calls, which could recurse without end.
        let leaves = self.callees.get(..LEAVES)?;
        self.afford(leaves.iter().map(|leaf| leaf.cost).max()?)?;
        let Signature { params, results, .. } = Signature::leaf();
        let table = self.pick(&["$constant", "$mutable"]);
        let (arguments, index) = (self.arguments(&params), self.table_index());
        let keep = self.keep_results(&results);
        Some(format!("({instruction} {table} (type $leaf) {arguments} {index}){keep}"))
    }

    pub fn host_call_or_table_write(&mut self) -> String {
        if self.rng.bool() {
            let argument = self.value(Type::I32, 1);
            return format!("(call $host {argument}){}", self.keep_results(&[Type::I32]));
        }
        let leaf = self.rng.usize(..LEAVES);
        format!("(table.set $mutable {} (ref.func $f{leaf}))", self.table_index())
    }
}
