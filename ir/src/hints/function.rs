//! The hints of one function, by their offsets.

use std::collections::BTreeMap;

use super::{CallTarget, Frequency, Hint, HintKind, Priority};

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

    /// Sets each of the [directives](Frequency::is_directive) that `source` has.
    pub(super) fn copy_directives(&mut self, source: &Self) {
        self.frequencies.extend(source.frequencies.iter().filter(|(_, hint)| hint.is_directive()));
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
