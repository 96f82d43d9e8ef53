//! How passes note their decisions. Unless the module is being explained, nothing is noted.

use sealift_ir::{Frequencies, Graph, NodeId, NodeMap, Place};

use crate::Verdict;
use crate::pipeline::Subject;

/// One decision of a pass.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    /// The call, loop, branch or block.
    pub place: Place,
    /// For a call or a loop, how often it runs in each call of the function that is compiled.
    pub frequency: Option<f64>,
    /// What was decided.
    pub verdict: Verdict,
}

impl Subject<'_> {
    /// Whether remarks are kept.
    pub fn is_explained(self) -> bool {
        self.remarks.is_some()
    }

    /// Notes a decision about a branch or a block.
    #[inline]
    pub fn remark(self, graph: &Graph, node: NodeId, verdict: Verdict) {
        self.note(graph, node, None, verdict);
    }

    /// Notes a decision about a call or a loop that runs `frequency` times per call.
    #[inline]
    pub fn remark_hot(self, graph: &Graph, node: NodeId, frequency: f64, verdict: Verdict) {
        self.note(graph, node, Some(frequency), verdict);
    }

    #[inline]
    fn note(self, graph: &Graph, node: NodeId, frequency: Option<f64>, verdict: Verdict) {
        if let Some(remarks) = self.remarks
            && let Some(place) = graph.place(node)
        {
            remarks.borrow_mut().push(Remark { place, frequency, verdict });
        }
    }

    /// Makes a change that may fail as a whole, in which case its remarks are withdrawn.
    pub fn attempt<T>(self, change: impl FnOnce() -> Option<T>) -> Option<T> {
        let count = self.remarks.map_or(0, |remarks| remarks.borrow().len());
        let outcome = change();
        if let (None, Some(remarks)) = (&outcome, self.remarks) {
            remarks.borrow_mut().truncate(count);
        }
        outcome
    }

    /// Takes over the remarks about a callee that is inlined at `call`.
    pub fn adopt(self, graph: &Graph, call: NodeId, frequency: f64, inlined: &[Remark]) {
        let Some(remarks) = self.remarks else { return };
        let site = graph.place(call).unwrap_or_default();
        remarks.borrow_mut().extend(inlined.iter().map(|remark| Remark {
            place: Place { frames: [&site.frames[..], &remark.place.frames].concat() },
            frequency: remark.frequency.map(|own| own * frequency),
            verdict: remark.verdict,
        }));
    }

    /// The frequency of each fixed node, for a pass that needs them only for its remarks.
    pub fn frequencies_for_remarks(self, graph: &Graph) -> NodeMap<f64> {
        let mut per_call = NodeMap::new();
        if self.is_explained() {
            let cfg = graph.cfg();
            let frequencies = Frequencies::new(graph, &cfg);
            for &block in cfg.order() {
                graph.chain(cfg.first(block)).for_each(|node| per_call[node] = frequencies[block]);
            }
        }
        per_call
    }
}
