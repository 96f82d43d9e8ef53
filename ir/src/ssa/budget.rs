//! Bounds the total size of a function's live ranges.
//!
//! Many variables that are each live in many blocks cost their product, here and again in the
//! register allocator. Those that the budget does not cover *sprawl*, and live in the stack frame.

/// A step is one edge along which one variable is live. So many take a tenth of a second to compile.
const BASE_STEPS: usize = 1 << 21;
/// What each read or write adds, both to the common budget and to that of its own variable.
const STEPS_PER_ACCESS: usize = 32;
/// A phi's input takes about as long to compile as this many steps.
pub(super) const STEPS_PER_PHI_INPUT: usize = 8;
/// Removing a phi takes time for each other one at its merge.
const MAX_PHIS_PER_MERGE: u32 = 2048;
/// The register allocator clears a table as large as the longest range again for each other range.
const MAX_BLOCKS_OF_VALUE: usize = 50_000;
/// It tries to give a chain of phis one register, and for each input may look at all the others.
const MAX_PHI_INPUTS: usize = 4000;

/// The steps that live ranges may still take.
#[derive(Clone, Copy, Debug)]
pub struct RangeBudget {
    steps: usize,
    per_access: usize,
    blocks_of_value: usize,
    phi_inputs: usize,
    pub(super) phis_per_merge: u32,
}

impl RangeBudget {
    /// Linear in the function's size, and enough for nearly all that compilers emit.
    pub const USUAL: Self = Self {
        steps: BASE_STEPS,
        per_access: STEPS_PER_ACCESS,
        blocks_of_value: MAX_BLOCKS_OF_VALUE,
        phi_inputs: MAX_PHI_INPUTS,
        phis_per_merge: MAX_PHIS_PER_MERGE,
    };
    /// For ranges that are known to be small enough.
    pub const UNLIMITED: Self = Self::of(usize::MAX);

    /// A fixed number of steps. Tests use a small one to make any function sprawl.
    pub const fn of(steps: usize) -> Self {
        Self {
            steps,
            per_access: 0,
            blocks_of_value: steps,
            phi_inputs: steps,
            phis_per_merge: u32::MAX,
        }
    }

    /// The budget for steps that each cost `factor` times as much.
    pub fn divided_by(self, factor: usize) -> Self {
        Self { steps: self.steps / factor, per_access: self.per_access / factor, ..self }
    }

    /// Whether one value may stay in a register across so many blocks.
    pub fn allows_value_across(self, blocks: usize) -> bool {
        blocks <= self.blocks_of_value
    }

    /// Whether a chain of phis with so many inputs in all may stay in a register.
    pub fn allows_phis_of(self, inputs: usize) -> bool {
        inputs <= self.phi_inputs
    }

    /// The steps that are left.
    pub fn steps(self) -> usize {
        self.steps
    }

    pub(super) fn earn(&mut self, accesses: usize) {
        self.steps += accesses * self.per_access;
    }

    /// Fails, leaving nothing, if fewer steps are left.
    pub(super) fn spend(&mut self, steps: usize) -> Option<()> {
        let left = self.steps.checked_sub(steps);
        self.steps = left.unwrap_or(0);
        left.map(drop)
    }
}

impl Default for RangeBudget {
    fn default() -> Self {
        Self::USUAL
    }
}
