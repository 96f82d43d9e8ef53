//! What a pass decided about one instruction.

use sealift_ir::{Graph, NodeId, Place};

use crate::pipeline::Subject;

/// One decision of a pass.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    /// The call, loop or branch.
    pub place: Place,
    /// How often it runs in each call of the function that is compiled.
    pub frequency: f64,
    /// What was decided.
    pub verdict: Verdict,
}

/// What was done, or why it was not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// A side of a branch was moved out of line.
    Deferred,
}

impl Subject<'_> {
    /// Notes a decision about `node`, if the module is being explained.
    #[inline]
    pub fn remark(self, graph: &Graph, node: NodeId, frequency: f64, verdict: Verdict) {
        if let Some(remarks) = self.remarks
            && let Some(place) = graph.place(node)
        {
            remarks.borrow_mut().push(Remark { place, frequency, verdict });
        }
    }
}
