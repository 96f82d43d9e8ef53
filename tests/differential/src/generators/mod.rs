//! The writers of random modules.

mod counted;
mod objects;
mod relaxed;
mod smith;
mod structured;

pub(crate) use smith::REFUEL;

use crate::random::Rng;
use crate::values::pick;

/// A kind of random module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Generator {
    /// From wasm-smith, with every instruction that wasmi has.
    Smith,
    /// The shapes that compilers emit and optimizers rewrite.
    Structured,
    /// The same, with throws and handlers.
    Exceptions,
    /// Structs, arrays and casts, with exceptions that carry them.
    Objects,
    /// Counted loops over arrays.
    Counted,
    /// Relaxed vector instructions.
    Relaxed,
}

/// How much code a module has. Small ones try more shapes and options in the same time, and large
/// ones reach deep inlining, spills and the passes' budgets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Size {
    /// One or two short functions, and their callees.
    Small,
    /// About four times as much.
    Large,
}

impl Size {
    /// Mostly small, so that both sizes get a fair share of the time.
    pub fn random(rng: &mut Rng) -> Self {
        if rng.u8(..12) == 0 { Self::Large } else { Self::Small }
    }

    fn either<T>(self, small: T, large: T) -> T {
        if self == Self::Small { small } else { large }
    }
}

impl Generator {
    /// Any generator. That of relaxed instructions has little to vary, so it comes seldom.
    pub fn random(rng: &mut Rng) -> Self {
        use Generator::{Counted, Exceptions, Objects, Relaxed, Smith, Structured};
        match rng.u8(..100) {
            0 => Relaxed,
            _ => pick(rng, &[Smith, Structured, Exceptions, Objects, Counted]),
        }
    }

    /// A module in the text format.
    pub fn generate(self, size: Size, rng: &mut Rng) -> String {
        match self {
            Self::Smith => smith::generate(size, rng),
            Self::Structured => structured::generate(size, rng),
            Self::Exceptions => structured::with_exceptions(size, rng),
            Self::Objects => objects::generate(size, rng),
            Self::Counted => counted::generate(size, rng),
            Self::Relaxed => relaxed::generate(rng),
        }
    }

    /// If wasmi cannot run what [`Self::generate`] makes of these choices, an equivalent module.
    pub(crate) fn emulate(self, size: Size, rng: &mut Rng) -> Option<String> {
        match self {
            Self::Smith | Self::Structured | Self::Counted => None,
            Self::Exceptions => Some(structured::with_emulated_exceptions(size, rng)),
            Self::Objects => Some(objects::model(size, rng)),
            Self::Relaxed => Some(relaxed::generate_strict(rng)),
        }
    }
}
