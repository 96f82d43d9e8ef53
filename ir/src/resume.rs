//! The vocabulary of deoptimization: a function's bodies, and how a frame passes between them.

use crate::Type;

/// One of the bodies that are compiled for a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Body {
    /// The one that callers call. Only this one has the function's parameters; the others take the
    /// address of a stored frame.
    Main,
    /// The one that ignores the profile and never speculates. It resumes wherever a guard failed.
    Generic,
    /// A speculative one that starts at the header of a long loop, to take over from the generic.
    Reentry,
}

/// A place at which a body can take up a stored frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ResumePoint {
    /// For the frame of a caller, the inlined function whose frame is stored next. That is run to
    /// its end first, and its results complete this frame.
    pub callee: Option<u32>,
    /// The lifter's number for the block at whose start the frame's values are live.
    pub block: u32,
}

impl ResumePoint {
    /// The function's start, at which the frame holds the parameters.
    pub const START: Self = Self { callee: None, block: 0 };

    /// The number with which a stored frame begins. Ids are ordered as their points are.
    pub fn id(self) -> i64 {
        self.callee.map_or(0, |callee| i64::from(callee) + 1) << 32 | i64::from(self.block)
    }
}

/// Deals out the offsets of a stored frame's values, which follow its [id](ResumePoint::id).
#[derive(Clone, Copy, Debug)]
pub struct FrameLayout {
    end: i32,
}

impl FrameLayout {
    /// The most locals and operands that a function with frame states has.
    pub const MAX_VALUES: u32 = 512;
    /// The size of the largest frame.
    pub const MAX_BYTES: u32 =
        size_of::<i64>() as u32 + Self::MAX_VALUES * size_of::<u128>() as u32;

    /// The layout of a frame that starts at `offset`.
    pub fn at(offset: i32) -> Self {
        Self { end: offset + size_of::<i64>() as i32 }
    }

    /// The offset of the next value.
    pub fn push(&mut self, ty: Type) -> i32 {
        let offset = self.end;
        self.end += i32::from(ty.bytes());
        offset
    }

    /// The offset of the next frame.
    pub fn end(self) -> i32 {
        self.end
    }
}
