//! What a graph is lifted for.

use crate::{RangeBudget, ResumePoint};

/// Where a graph gets `Checkpoint`s. With any, its nodes get their frame states too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checkpoints {
    /// The graph is not for speculating.
    Nowhere,
    /// At loop headers, and where a branch leads to a path that was never seen.
    WhereUnseen,
    /// At loop headers and all branches.
    Everywhere,
}

/// How to lift.
#[derive(Clone, Copy, Debug)]
pub struct LiftOptions<'a> {
    /// Whether rewrite rules apply to the graph's values.
    pub folds: bool,
    /// Whether to heed what hints say about probabilities and frequencies.
    pub trusts_profile: bool,
    /// Whether the graph keeps the [source](crate::Graph::source) of each node.
    pub tracks_sources: bool,
    /// Where the graph can be given guards.
    pub checkpoints: Checkpoints,
    /// Whether to leave exception handlers, and an interpreter's later turns, to the generic body.
    pub is_draft: bool,
    /// The variables that this does not cover live in the stack frame, and rule out frame states.
    pub range_budget: RangeBudget,
    /// If there are any, the graph takes the address of a stored frame as its only parameter, and
    /// resumes at the one of these that the frame names. They are sorted.
    pub entries: &'a [ResumePoint],
    /// The headers of the loops that get a `Reenter`, sorted. This needs `entries`.
    pub reentries: &'a [ResumePoint],
}

impl LiftOptions<'_> {
    /// For a function's main body, without speculation.
    pub const PLAIN: Self = Self {
        folds: true,
        trusts_profile: true,
        tracks_sources: false,
        checkpoints: Checkpoints::Nowhere,
        is_draft: false,
        range_budget: RangeBudget::USUAL,
        entries: &[],
        reentries: &[],
    };

    /// Rules out everything that needs a frame state of the function's own.
    pub(super) fn forbid_exits(&mut self) {
        (self.checkpoints, self.is_draft) = (Checkpoints::Nowhere, false);
    }

    pub(super) fn has_frame_states(&self) -> bool {
        self.checkpoints != Checkpoints::Nowhere || self.is_draft || !self.entries.is_empty()
    }
}
