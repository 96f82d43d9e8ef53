//! Which bodies an explanation goes into.

use super::heat::Heat;
use super::{Error, Explanation};
use crate::Compilation;

/// Hot bodies beyond the first may have this much machine code, which keeps a page quick to open.
const DEFAULT_CODE_BYTES: usize = 100_000;

impl Explanation {
    /// Asks for a function or, if it has no code, for the hottest one that inlines it.
    pub(super) fn request(&mut self, mut function: u32) -> Result<(), Error> {
        if self.journals.iter().all(|journal| journal.function != function) {
            let copy = Heat::new(self).inlined_copies(self).remove(&function);
            let (_, link) = copy.ok_or_else(|| Error::NoCode(self.names.of(function).into()))?;
            let host = self.journals[link.0].function;
            self.inlined_requests.push((std::mem::replace(&mut function, host), link));
        }
        self.requested.insert(function);
        Ok(())
    }

    /// Sentences that say why other functions are shown than were asked for.
    pub(super) fn stand_in_notes(&self) -> impl Iterator<Item = String> {
        self.inlined_requests.iter().map(|(function, (_, call))| {
            let (name, call) = (self.names.of(*function), self.path(call));
            format!("{name} has no code of its own, so it is shown as it is inlined at {call}.")
        })
    }

    /// The indices of the journals of the requested functions.
    pub(super) fn requested_bodies(&self) -> Vec<usize> {
        let is_requested = |&index: &usize| self.requested.contains(&self.journals[index].function);
        (0..self.journals.len()).filter(is_requested).collect()
    }

    /// Chooses the requested bodies or else up to `count` hot ones, and gets their snapshots.
    pub(super) fn detail(&mut self, count: usize) -> Result<Vec<usize>, Error> {
        let mut shown = self.requested_bodies();
        if shown.is_empty() {
            let mut hottest = Heat::new(self).hottest_bodies(self).into_iter().take(count);
            shown.extend(hottest.next());
            let mut room = DEFAULT_CODE_BYTES;
            shown.extend(hottest.filter(|&index| {
                let left = room.checked_sub(self.journals[index].code.extent.len());
                left.inspect(|&left| room = left).is_some()
            }));
        }
        let functions: Vec<_> = shown.iter().map(|&index| self.journals[index].function).collect();
        let detailed = &mut self.options.passes.detailed_functions;
        if !functions.iter().all(|function| detailed.contains(function)) {
            *detailed = functions;
            // The compiler is deterministic, so it takes the same steps.
            let again = Compilation::new(&self.module, &self.options)?.journals;
            let steps = self.journals.iter_mut().flat_map(|journal| &mut journal.steps);
            for (step, same) in steps.zip(again.into_iter().flat_map(|journal| journal.steps)) {
                step.snapshot = same.snapshot;
            }
        }
        Ok(shown)
    }
}
