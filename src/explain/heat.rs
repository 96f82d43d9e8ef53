//! How hot each function is, by the best evidence there is.

use std::cmp::Reverse;
use std::collections::HashMap;

use sealift_passes::{Journal, Remark, Verdict};

use super::{Explanation, Link, Run};

/// Fewer samples than this say less than a profile or an estimate.
const MIN_SAMPLES: u32 = 10;

/// What the heat is measured in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    /// A run's samples.
    Samples,
    /// The branches and calls that the module's profile counted.
    Counts,
    /// The instructions that the compiler expects one call to run.
    Estimates,
}

pub(super) struct Heat {
    pub evidence: Evidence,
    /// For each function that of its own instructions, wherever they were inlined.
    pub own: Vec<f64>,
    /// For each journal that of its code, with all that was inlined into it.
    pub bodies: Vec<f64>,
    pub total: f64,
}

impl Heat {
    pub fn new(explanation: &Explanation) -> Self {
        let run = explanation.run.as_ref().filter(|run| run.sample_count() >= MIN_SAMPLES);
        run.map(|run| Self::sampled(explanation, run))
            .or_else(|| Self::counted(explanation))
            .unwrap_or_else(|| Self::estimated(explanation))
    }

    fn sampled(explanation: &Explanation, run: &Run) -> Self {
        let mut own = vec![0.0; explanation.module.functions.len()];
        let mut bodies = vec![0.0; explanation.journals.len()];
        for &(offset, count) in &run.samples.in_code {
            let Some(index) = explanation.body_at(offset) else { continue };
            let Journal { function, code, .. } = &explanation.journals[index];
            let place = code.location_at(offset - code.extent.start).and_then(|it| code.place(it));
            let innermost = place.and_then(|place| Some(place.frames.last()?.0));
            own[innermost.unwrap_or(*function) as usize] += f64::from(count);
            bodies[index] += f64::from(count);
        }
        Self { evidence: Evidence::Samples, own, bodies, total: run.sample_count().into() }
    }

    fn counted(explanation: &Explanation) -> Option<Self> {
        let module = &explanation.module;
        let own: Vec<_> = (0..module.functions.len() as u32)
            .map(|function| module.hints.function(function).total_count())
            .collect();
        let total = Some(own.iter().sum()).filter(|&total: &f64| total > 0.0)?;
        let bodies = explanation.journals.iter().map(|journal| match journal.body {
            sealift_ir::Body::Main => own[journal.function as usize],
            _ => 0.0,
        });
        Some(Self { evidence: Evidence::Counts, bodies: bodies.collect(), own, total })
    }

    fn estimated(explanation: &Explanation) -> Self {
        let mut own = vec![0.0; explanation.module.functions.len()];
        let bodies: Vec<_> = explanation.journals.iter().map(|journal| journal.work).collect();
        for journal in explanation.journals.iter().rev() {
            own[journal.function as usize] = journal.work;
        }
        Self { evidence: Evidence::Estimates, total: bodies.iter().sum(), own, bodies }
    }

    /// The indices of all journals: the hottest first, and among equals the largest.
    pub fn hottest_bodies(&self, explanation: &Explanation) -> Vec<usize> {
        let mut indices: Vec<_> = (0..self.bodies.len()).collect();
        indices.sort_by_key(|&index| Reverse(explanation.journals[index].code.extent.len()));
        indices.sort_by(|&a, &b| self.bodies[b].total_cmp(&self.bodies[a]));
        indices
    }

    /// For each function that was inlined, how often, and a call of it in the hottest such body.
    pub fn inlined_copies(&self, explanation: &Explanation) -> HashMap<u32, (usize, Link)> {
        let mut copies = HashMap::new();
        for index in self.hottest_bodies(explanation) {
            for Remark { place, verdict, .. } in &explanation.journals[index].remarks {
                if let Verdict::Inlined { callee, .. } = *verdict {
                    copies.entry(callee).or_insert_with(|| (0, (index, place.clone()))).0 += 1;
                }
            }
        }
        copies
    }
}
