//! Bounds on work, counted in steps so that the outcome never depends on a clock.

use std::cell::Cell;

/// Code that is added goes through all later passes and Cranelift, so it costs this many steps for
/// each unit of [size](crate::Graph::size).
const STEPS_PER_GROWTH: usize = 16;

/// The steps that some work may still take. One step looks at one node, block or edge.
///
/// Once a budget has refused a payment it refuses all others.
pub struct Budget {
    left: Cell<Option<usize>>,
}

impl Budget {
    /// A budget of this many steps.
    pub fn new(steps: usize) -> Self {
        Self { left: Cell::new(Some(steps)) }
    }

    /// A budget for work that has to be done.
    pub(crate) fn unlimited() -> Self {
        Self::new(usize::MAX)
    }

    pub(crate) fn steps_left(&self) -> usize {
        self.left.get().unwrap_or(0)
    }

    /// Gives up what is left, for work that turned out to need more.
    pub(crate) fn exhaust(&self) {
        self.left.set(None);
    }

    /// Pays for some steps, and says whether that was possible.
    #[inline]
    #[must_use]
    pub fn pay(&self, steps: usize) -> bool {
        self.left.set(self.left.get().and_then(|left| left.checked_sub(steps)));
        !self.has_run_out()
    }

    /// Pays for making a graph larger by `size`, and says whether that was possible.
    #[inline]
    #[must_use]
    pub fn pay_for_growth(&self, size: usize) -> bool {
        self.pay(size.saturating_mul(STEPS_PER_GROWTH))
    }

    /// As many of `items` as can be paid for, at one step each.
    pub fn ration<I: IntoIterator>(&self, items: I) -> impl Iterator<Item = I::Item> {
        items.into_iter().take_while(|_| self.pay(1))
    }

    /// Whether a payment was refused.
    #[inline]
    pub fn has_run_out(&self) -> bool {
        self.left.get().is_none()
    }
}
