//! What lowering needs to know about each target's instruction set.

use sealift_runtime::abi::Target;

/// The traits of an instruction set on which lowering's choices depend.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// The target.
    pub target: Target,
    /// How many integer registers the allocator hands out.
    pub(crate) registers: u32,
    /// How many bits, with the sign, an integer may have for one instruction to make or use it.
    pub(crate) immediate_bits: u32,
    /// How an access finds its address.
    pub(crate) addressing: Addressing,
    /// Whether a store that faults on its last bytes may still write its first ones.
    pub tears_stores: bool,
}

/// What a load or store can add up by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Addressing {
    /// Two 64-bit registers and a 32-bit displacement. A memory at a constant address then needs
    /// no register, but a 32-bit index must be widened first.
    Displacing,
    /// A 64-bit register, and either a 32-bit one that it extends or a small positive offset.
    Extending,
}

impl Machine {
    /// The description of a target.
    pub const fn of(target: Target) -> Self {
        match target {
            Target::X86_64 => Self {
                target,
                registers: 14,
                immediate_bits: 32,
                addressing: Addressing::Displacing,
                tears_stores: false,
            },
            Target::Aarch64 => Self {
                target,
                registers: 26,
                immediate_bits: 17,
                addressing: Addressing::Extending,
                tears_stores: true,
            },
        }
    }

    /// Whether an integer costs at most one instruction.
    pub(crate) fn is_immediate(self, value: i64) -> bool {
        matches!(value >> (self.immediate_bits - 1), 0 | -1)
    }
}
