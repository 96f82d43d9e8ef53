//! Where frames hold references during calls.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// For each call, the places in its frame that hold references which are used after it. A place
/// is a distance below the frame pointer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StackMaps {
    /// The code offset of a return address, and a place. They are sorted by the first.
    pub entries: Vec<(u32, u32)>,
    /// The code of a function, and the adjacent places that hold references at all of its calls.
    /// They are sorted by the first.
    pub areas: Vec<(Range<u32>, Range<u32>)>,
}

impl StackMaps {
    /// Adds the maps of code that lies at `start`, after all the rest.
    pub fn append(&mut self, other: Self, start: u32) {
        self.entries.extend(other.entries.into_iter().map(|(site, place)| (start + site, place)));
        let shift =
            |(code, places): (Range<u32>, _)| (start + code.start..start + code.end, places);
        self.areas.extend(other.areas.into_iter().map(shift));
    }

    /// The places of the references in a frame that is to return to `offset`.
    pub(crate) fn at(&self, offset: u32) -> impl Iterator<Item = u32> {
        let rest = &self.entries[self.entries.partition_point(|&(site, _)| site < offset)..];
        let listed = rest.iter().take_while(move |&&(site, _)| site == offset);
        // A return address may be the end of its function, but not the start.
        let area = self.areas.get(self.areas.partition_point(|(code, _)| code.end < offset));
        let area = area.filter(|(code, _)| code.start < offset).map_or(0..0, |(_, it)| it.clone());
        listed.map(|&(_, place)| place).chain(area.step_by(size_of::<u64>()))
    }
}
