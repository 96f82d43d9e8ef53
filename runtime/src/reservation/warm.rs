//! The pages that a region's instances tend to use.
//!
//! Writing a page's first contents back takes a twentieth of the time that discarding it and
//! faulting it in again does. So the pages that earlier instances touched stay resident.

use std::ops::Range;

use crate::sys::{self, Mapping};

/// The most that an idle region keeps resident.
const MOST_BYTES: usize = 512 << 10;

/// Overwriting this much takes about as long as the system call that would discard it.
const BRIDGED_GAP: usize = 8 << 10;

/// After this many uses the pages are chosen afresh, since one that is kept always looks used.
const USES_PER_CHOICE: u32 = 1024;

/// A guess, which affects only speed.
#[derive(Default)]
pub(super) struct WarmPages {
    runs: Vec<Range<usize>>,
    uses: u32,
}

impl WarmPages {
    /// Ranges of the mapping, in order and apart. Each lies within one of the parts.
    pub(super) fn runs(&self) -> &[Range<usize>] {
        &self.runs
    }

    /// Counts an instance that has just ended. Asking which pages of the `parts` it touched costs
    /// several instantiations, so that is done ever more rarely.
    pub(super) fn note_use(&mut self, mapping: &Mapping, parts: [Range<usize>; 2]) {
        self.uses += 1;
        if self.uses == USES_PER_CHOICE {
            *self = Self::default();
        } else if self.uses.is_power_of_two() {
            let pages = parts.map(|part| mapping.resident_pages(part).unwrap_or_default());
            self.runs = choose(&pages, sys::page_size());
        }
    }
}

/// Covers as much of each part's resident pages as fits. Pages that a file backs come last: the
/// kernel maps many at each fault, so most were never used.
fn choose(parts: &[Vec<sys::ResidentPage>], page_size: usize) -> Vec<Range<usize>> {
    let cover = |with_shared: bool| {
        let runs_of = |pages: &Vec<sys::ResidentPage>| {
            let pages = pages.iter().filter(|page| with_shared || !page.is_shared);
            let offsets: Vec<_> = pages.map(|page| page.offset).collect();
            let runs = offsets.chunk_by(|low, high| high - low <= page_size + BRIDGED_GAP);
            runs.map(|run| run[0]..run[run.len() - 1] + page_size).collect::<Vec<_>>()
        };
        parts.iter().flat_map(runs_of).collect::<Vec<_>>()
    };
    let all = cover(true);
    if all.iter().map(Range::len).sum::<usize>() <= MOST_BYTES {
        return all;
    }
    let mut room = MOST_BYTES;
    let shorten = |run: Range<usize>| {
        let length = run.len().min(room);
        room -= length;
        (length > 0).then_some(run.start..run.start + length)
    };
    cover(false).into_iter().map_while(shorten).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: usize = 4096;

    fn pages(numbers: impl IntoIterator<Item = usize>, is_shared: bool) -> Vec<sys::ResidentPage> {
        let page = |number| sys::ResidentPage { offset: number * PAGE, is_shared };
        numbers.into_iter().map(page).collect()
    }

    #[test]
    fn bridges_small_gaps_but_not_between_parts() {
        let runs = choose(&[pages([0, 3, 7], false), pages([8, 9], true)], PAGE);
        assert_eq!(runs, [0..4 * PAGE, 7 * PAGE..8 * PAGE, 8 * PAGE..10 * PAGE]);
    }

    #[test]
    fn keeps_within_its_bound_and_prefers_written_pages() {
        let parts = [pages([0], false), pages(10..500, true), pages(1000..2000, false)];
        let rest = 1000 * PAGE..999 * PAGE + MOST_BYTES;
        assert_eq!(choose(&parts, PAGE), [0..PAGE, rest]);
    }
}
