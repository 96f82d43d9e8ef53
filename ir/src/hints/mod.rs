//! Compilation hints, and the `metadata.code.*` custom sections that carry them.
//!
//! A hint is addressed by a function index, which counts imports, and a byte offset from the
//! start of that function's local declarations. Offset 0 means the function itself.
//!
//! Hints are advice from an untrusted source. Reading does not check them against the code, so
//! their users must expect any hint at any offset, and callees that do not exist; see [`Site`].

mod hint;
mod payload;
mod read;
mod site;
#[cfg(test)]
mod tests;
mod write;

use std::collections::BTreeMap;

pub use hint::{CallTarget, Frequency, Hint, HintKind, Priority};
pub use payload::InvalidPayload;
pub use read::MalformedHints;
pub use site::{Misfit, Site};
pub use write::UnreadableModule;

/// The hints of a whole module.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    functions: BTreeMap<u32, FunctionHints>,
}

impl Hints {
    /// Whether the custom section called `name` holds hints.
    pub fn is_section(name: &str) -> bool {
        HintKind::from_section_name(name).is_some()
    }

    /// Whether no function has a hint.
    pub fn is_empty(&self) -> bool {
        self.functions().next().is_none()
    }

    /// The hints of the function at `index`, which are empty if it has none.
    pub fn function(&self, index: u32) -> &FunctionHints {
        static NONE: FunctionHints = FunctionHints::new();
        self.functions.get(&index).unwrap_or(&NONE)
    }

    /// The hints of the function at `index`, for editing.
    pub fn function_mut(&mut self, index: u32) -> &mut FunctionHints {
        self.functions.entry(index).or_default()
    }

    /// The functions that have hints, by rising index.
    pub fn functions(&self) -> impl Iterator<Item = (u32, &FunctionHints)> {
        let all = self.functions.iter().map(|(&index, hints)| (index, hints));
        all.filter(|(_, hints)| !hints.is_empty())
    }

    /// Sets each of the [directives](Frequency::is_directive) that `source` has.
    pub fn copy_directives(&mut self, source: &Self) {
        for (index, hints) in source.functions() {
            let directives = hints.frequencies.iter().filter(|(_, hint)| hint.is_directive());
            self.function_mut(index).frequencies.extend(directives);
        }
    }
}

impl PartialEq for Hints {
    fn eq(&self, other: &Self) -> bool {
        self.functions().eq(other.functions())
    }
}

impl Eq for Hints {}

/// The hints of one function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionHints {
    /// How early and how thoroughly to compile the function.
    pub priority: Option<Priority>,
    branches: BTreeMap<u32, bool>,
    frequencies: BTreeMap<u32, Frequency>,
    call_targets: BTreeMap<u32, Vec<CallTarget>>,
    counts: BTreeMap<u32, Vec<u64>>,
}

impl FunctionHints {
    /// No hints.
    pub const fn new() -> Self {
        Self {
            priority: None,
            branches: BTreeMap::new(),
            frequencies: BTreeMap::new(),
            call_targets: BTreeMap::new(),
            counts: BTreeMap::new(),
        }
    }

    /// Whether there is no hint of any kind.
    pub fn is_empty(&self) -> bool {
        *self == Self::new()
    }

    /// The likely value of the condition of the branch at `offset`.
    pub fn branch(&self, offset: u32) -> Option<bool> {
        self.branches.get(&offset).copied()
    }

    /// The frequency given at exactly `offset`. It holds until the next control instruction.
    pub fn frequency(&self, offset: u32) -> Option<Frequency> {
        self.frequencies.get(&offset).copied()
    }

    /// The likely callees of the indirect call at `offset`.
    pub fn call_targets(&self, offset: u32) -> &[CallTarget] {
        self.call_targets.get(&offset).map_or(&[], Vec::as_slice)
    }

    /// The raw profile counts at `offset`, laid out as [`Hint::Counts`] describes.
    pub fn counts(&self, offset: u32) -> Option<&[u64]> {
        self.counts.get(&offset).map(Vec::as_slice)
    }

    /// The sum of all the function's counts, which tells how hot it is.
    pub fn total_count(&self) -> f64 {
        self.counts.values().flatten().map(|&count| count as f64).sum()
    }

    /// Copies of the hints at exactly `offset`.
    pub fn at(&self, offset: u32) -> Vec<Hint> {
        let hints = [
            self.branch(offset).map(Hint::Branch),
            self.frequency(offset).map(Hint::Frequency),
            self.call_targets.get(&offset).cloned().map(Hint::CallTargets),
            self.priority.filter(|_| offset == 0).map(Hint::Priority),
            self.counts.get(&offset).cloned().map(Hint::Counts),
        ];
        hints.into_iter().flatten().collect()
    }

    /// Sets the likely value of the condition of the branch at `offset`.
    pub fn set_branch(&mut self, offset: u32, likely: bool) {
        self.branches.insert(offset, likely);
    }

    /// Sets the frequency at `offset`.
    pub fn set_frequency(&mut self, offset: u32, frequency: Frequency) {
        self.frequencies.insert(offset, frequency);
    }

    /// Sets the likely callees at `offset`. Their shares must not exceed 100 percent in all.
    pub fn set_call_targets(&mut self, offset: u32, targets: impl Into<Vec<CallTarget>>) {
        self.call_targets.insert(offset, targets.into());
    }

    /// Sets the raw profile counts at `offset`.
    pub fn set_counts(&mut self, offset: u32, counts: impl Into<Vec<u64>>) {
        self.counts.insert(offset, counts.into());
    }

    /// Sets a hint of any kind. A priority goes to the function, whatever the offset.
    pub fn set(&mut self, offset: u32, hint: Hint) {
        match hint {
            Hint::Branch(likely) => self.set_branch(offset, likely),
            Hint::Frequency(frequency) => self.set_frequency(offset, frequency),
            Hint::CallTargets(targets) => self.set_call_targets(offset, targets),
            Hint::Priority(priority) => self.priority = Some(priority),
            Hint::Counts(counts) => self.set_counts(offset, counts),
        }
    }

    /// Copies of all hints with their offsets, kind by kind.
    pub fn all(&self) -> impl Iterator<Item = (u32, Hint)> {
        HintKind::ALL.into_iter().flat_map(|kind| self.of_kind(kind))
    }

    /// Copies of the hints of one kind, by rising offset.
    pub fn of_kind(&self, kind: HintKind) -> Vec<(u32, Hint)> {
        fn list<T: Clone>(hints: &BTreeMap<u32, T>, wrap: fn(T) -> Hint) -> Vec<(u32, Hint)> {
            hints.iter().map(|(&offset, value)| (offset, wrap(value.clone()))).collect()
        }
        match kind {
            HintKind::Branch => list(&self.branches, Hint::Branch),
            HintKind::Frequency => list(&self.frequencies, Hint::Frequency),
            HintKind::CallTargets => list(&self.call_targets, Hint::CallTargets),
            HintKind::Priority => Vec::from_iter(self.priority.map(|p| (0, Hint::Priority(p)))),
            HintKind::Counts => list(&self.counts, Hint::Counts),
        }
    }
}
