//! What users may change about the pipeline.

use std::num::NonZeroU32;

use sealift_ir::{Module, RangeBudget};

use crate::pipeline::{CHECK_PROFILE, SPECULATE, STAGES, pass_names};

/// An interpreter that has taken this many turns, in some milliseconds, is worth optimizing at once.
const TURNS_IN_A_DRAFT: NonZeroU32 = NonZeroU32::new(1 << 21).unwrap();

/// Which passes run, and what is recorded about them.
#[derive(Clone, Debug, Default)]
pub struct Options {
    disabled: Vec<&'static str>,
    dumped: Vec<&'static str>,
    is_for_drafts: bool,
    /// Limits dumps to the function with this name or index.
    pub dump_function: Option<String>,
    /// Whether each body's [journal](crate::Journal) gets times, remarks and a map of its code.
    pub explains: bool,
    /// The functions whose journals keep a snapshot of every step.
    pub detailed_functions: Vec<u32>,
    /// For testing deoptimization: puts guards everywhere, and makes one in so many fail.
    pub failing_guards: Option<NonZeroU32>,
    /// For testing what huge functions fall back on: how far values may stay in registers.
    pub range_budget: RangeBudget,
    /// For testing passes that stop early: the steps that each may take, whatever its graph's size.
    pub pass_budget: Option<usize>,
}

/// A name that is not in the table of passes.
#[derive(Debug, thiserror::Error)]
#[error("there is no pass named {name:?}; choose from {}", known.join(", "))]
pub struct UnknownPass {
    name: String,
    known: Vec<&'static str>,
}

impl Options {
    /// What [`Self::disable`] takes.
    pub fn names_to_disable() -> Vec<&'static str> {
        pass_names().chain([SPECULATE, CHECK_PROFILE]).collect()
    }

    /// What [`Self::dump_after`] takes.
    pub fn names_to_dump() -> Vec<&'static str> {
        pass_names().chain(STAGES).collect()
    }

    /// Turns a pass off.
    pub fn disable(&mut self, name: &str) -> Result<(), UnknownPass> {
        self.disabled.push(find(name, Self::names_to_disable())?);
        Ok(())
    }

    /// Asks for the graph's text after each run of a pass, or after one of the [`STAGES`].
    pub fn dump_after(&mut self, name: &str) -> Result<(), UnknownPass> {
        self.dumped.push(find(name, Self::names_to_dump())?);
        Ok(())
    }

    /// The passes that were turned off.
    pub fn disabled(&self) -> &[&'static str] {
        &self.disabled
    }

    /// The options for code that is wanted quickly: only folding pays for itself at once.
    pub fn for_drafts(&self) -> Self {
        Self {
            disabled: [&self.disabled[..], &[SPECULATE]].concat(),
            is_for_drafts: true,
            failing_guards: Some(TURNS_IN_A_DRAFT),
            range_budget: self.range_budget,
            ..Self::default()
        }
    }

    /// Whether these options come from [`Self::for_drafts`], so that no pass runs.
    pub fn is_for_drafts(&self) -> bool {
        self.is_for_drafts
    }

    /// Whether any dumps were asked for.
    pub fn has_dumps(&self) -> bool {
        !self.dumped.is_empty()
    }

    /// Whether the pass runs.
    pub fn is_enabled(&self, name: &str) -> bool {
        !self.disabled.contains(&name)
    }

    pub(crate) fn dumped_steps(&self, module: &Module, function: u32) -> &[&'static str] {
        let is_wanted = self.dump_function.as_deref().is_none_or(|wanted| {
            module.function_name(function) == Some(wanted) || wanted.parse() == Ok(function)
        });
        if is_wanted { &self.dumped } else { &[] }
    }
}

fn find(name: &str, known: Vec<&'static str>) -> Result<&'static str, UnknownPass> {
    let found = known.iter().copied().find(|known| known.eq_ignore_ascii_case(name));
    found.ok_or_else(|| UnknownPass { name: name.to_owned(), known })
}
