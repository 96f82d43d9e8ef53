//! The host's control over what a store's guests may use.

use super::Store;
use crate::StoreLimits;

impl<T> Store<T> {
    /// Bounds what guests may use from now on. What they already have counts, but stays theirs.
    pub fn set_limits(&mut self, limits: StoreLimits) {
        self.budget.limits.set(limits);
    }

    /// The limits that were last set.
    pub fn limits(&self) -> StoreLimits {
        self.budget.limits.get()
    }
}
