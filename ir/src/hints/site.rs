//! Which hints make sense where. Hints in text are held to these rules; in a binary, a hint that
//! breaks them is ignored.

use rustc_hash::FxHashSet;
use wasmparser::Operator;

use super::{CallTarget, Hint, HintKind};

/// A place for hints, classified by the hints that it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// The function as a whole, at offset 0.
    Function,
    /// A two-way branch.
    Branch,
    /// A `br_table`, or an instruction that declares exception handlers.
    Switch {
        /// Its entries and one for the default, or its handlers.
        cases: usize,
    },
    /// A call or tail call through a table or a reference.
    IndirectCall,
    /// Any other instruction.
    Plain,
}

impl Site {
    /// The site that an instruction is.
    pub fn of(operator: &Operator<'_>) -> Self {
        use Operator::*;
        match operator {
            If { .. }
            | BrIf { .. }
            | BrOnNull { .. }
            | BrOnNonNull { .. }
            | BrOnCast { .. }
            | BrOnCastFail { .. } => Self::Branch,
            BrTable { targets } => Self::Switch { cases: targets.len() as usize + 1 },
            TryTable { try_table } => Self::Switch { cases: try_table.catches.len() },
            Catch { .. } | CatchAll => Self::Switch { cases: 1 },
            CallIndirect { .. }
            | ReturnCallIndirect { .. }
            | CallRef { .. }
            | ReturnCallRef { .. } => Self::IndirectCall,
            _ => Self::Plain,
        }
    }

    /// Whether hints of this kind belong here.
    pub fn takes(self, kind: HintKind) -> bool {
        match kind {
            HintKind::Branch => self == Self::Branch,
            HintKind::Frequency => true,
            HintKind::CallTargets => self == Self::IndirectCall,
            HintKind::Priority => self == Self::Function,
            HintKind::Counts => self != Self::Plain,
        }
    }

    /// Checks that `hint` makes sense here, in a module with `functions` functions.
    pub fn check(self, hint: &Hint, functions: usize) -> Result<(), Misfit> {
        if !self.takes(hint.kind()) {
            return Err(Misfit::Site(hint.kind()));
        }
        match (hint, self) {
            (Hint::CallTargets(targets), _) => check_targets(targets, functions),
            (Hint::Counts(counts), Self::Function) => check_length(counts, 1),
            (Hint::Counts(counts), Self::Branch) => check_length(counts, 2),
            (Hint::Counts(counts), Self::Switch { cases }) => check_length(counts, cases),
            (Hint::Counts(counts), Self::IndirectCall) => {
                check_length(counts, counts.len().next_multiple_of(2))?;
                check_callees(counts.iter().copied().step_by(2), functions)
            }
            _ => Ok(()),
        }
    }
}

/// Why a hint makes no sense at its site. The messages say what would.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Misfit {
    /// The site does not take this kind of hint.
    #[error("{}", where_it_belongs(*.0))]
    Site(HintKind),
    /// A callee does not exist.
    #[error("there is no function {index}: indices must be below {functions}")]
    UnknownCallee {
        /// The callee's index.
        index: u64,
        /// How many functions the module has.
        functions: usize,
    },
    /// A callee is listed twice.
    #[error("function {0} is listed twice: each callee may appear once")]
    RepeatedCallee(u64),
    /// The shares of the call targets are too large.
    #[error("the shares, rounded to whole percents, add up to {0}%: the limit is 100%")]
    Shares(u64),
    /// There are too many counts or too few.
    #[error("the number of counts here must be {expected}, not {found}")]
    CountLength {
        /// How many the site takes.
        expected: usize,
        /// How many there are.
        found: usize,
    },
}

fn where_it_belongs(kind: HintKind) -> &'static str {
    match kind {
        HintKind::Branch => "a branch hint belongs on `if`, `br_if` or `br_on_*`",
        HintKind::Frequency => "a frequency belongs on an instruction or a function",
        HintKind::CallTargets => {
            "call targets belong on `call_indirect`, `call_ref` or their `return_` forms"
        }
        HintKind::Priority => "a priority belongs on a function",
        HintKind::Counts => {
            "counts belong on a function, a conditional branch, a handler or an indirect call"
        }
    }
}

fn check_targets(targets: &[CallTarget], functions: usize) -> Result<(), Misfit> {
    check_callees(targets.iter().map(|target| target.function.into()), functions)?;
    match targets.iter().map(|target| u64::from(target.percent)).sum() {
        0..=100 => Ok(()),
        total => Err(Misfit::Shares(total)),
    }
}

fn check_callees(callees: impl Iterator<Item = u64>, functions: usize) -> Result<(), Misfit> {
    let mut seen = FxHashSet::default();
    for index in callees {
        if index >= functions as u64 {
            return Err(Misfit::UnknownCallee { index, functions });
        }
        if !seen.insert(index) {
            return Err(Misfit::RepeatedCallee(index));
        }
    }
    Ok(())
}

fn check_length(counts: &[u64], expected: usize) -> Result<(), Misfit> {
    let found = counts.len();
    if found == expected { Ok(()) } else { Err(Misfit::CountLength { expected, found }) }
}
