//! Compilation hints, and the `metadata.code.*` custom sections that carry them.
//!
//! A hint is addressed by a function index, which counts imports, and a byte offset from the
//! start of that function's local declarations. Offset 0 means the function itself.
//!
//! Hints are advice from an untrusted source. Reading does not check them against the code, so
//! their users must expect any hint at any offset, and callees that do not exist; see [`Site`].

mod function;
mod hint;
mod payload;
mod read;
mod site;
#[cfg(test)]
mod tests;
mod write;

use std::collections::BTreeMap;

pub use function::FunctionHints;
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
            self.function_mut(index).copy_directives(hints);
        }
    }
}

impl PartialEq for Hints {
    fn eq(&self, other: &Self) -> bool {
        self.functions().eq(other.functions())
    }
}

impl Eq for Hints {}
