//! Finding and naming bodies and the places in them.

use sealift_ir::{Body, Place};
use sealift_passes::Journal;

use super::Explanation;

impl Explanation {
    /// The index of the journal whose code holds this offset in the module's.
    pub(super) fn body_at(&self, offset: u32) -> Option<usize> {
        let extent = |index: usize| &self.journals[index].code.extent;
        let position = self.by_address.partition_point(|&index| extent(index).end <= offset);
        self.by_address.get(position).copied().filter(|&index| extent(index).contains(&offset))
    }

    pub(super) fn body_name(&self, journal: &Journal) -> String {
        format!("{}{}", self.names.of(journal.function), body_suffix(journal.body))
    }

    /// The offset in the module at which a function's body starts.
    pub(super) fn body_start(&self, function: u32) -> u32 {
        self.module.body(function).map_or(0, |body| body.range().start as u32)
    }

    /// The offset in its function's body, as hints count it, of an offset in the module.
    pub(super) fn body_offset(&self, (function, offset): (u32, u32)) -> u32 {
        offset - self.body_start(function)
    }

    /// An instruction's function and offset, as in `main+17`.
    pub(super) fn position(&self, frame: (u32, u32)) -> String {
        format!("{}+{}", self.names.of(frame.0), self.body_offset(frame))
    }

    /// The positions of a place and of the calls that lead to it.
    pub(super) fn path(&self, place: &Place) -> String {
        Vec::from_iter(place.frames.iter().map(|&frame| self.position(frame))).join(" › ")
    }
}

/// What tells a function's further bodies from its main one.
pub(super) fn body_suffix(body: Body) -> &'static str {
    match body {
        Body::Main => "",
        Body::Generic => " (generic)",
        Body::Reentry => " (reentry)",
    }
}
