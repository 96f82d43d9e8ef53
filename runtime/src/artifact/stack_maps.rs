//! Where frames hold references during calls.

use serde::{Deserialize, Serialize};

/// For each call, the places in its frame that hold references which are used after it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StackMaps {
    /// The code offset of a return address, and how far below the frame pointer a reference lies.
    /// They are sorted by the first.
    pub entries: Vec<(u32, u32)>,
}

impl StackMaps {
    /// The places of the references in a frame that is to return to `offset`.
    pub(crate) fn at(&self, offset: u32) -> impl Iterator<Item = u32> {
        let rest = &self.entries[self.entries.partition_point(|&(site, _)| site < offset)..];
        rest.iter().take_while(move |&&(site, _)| site == offset).map(|&(_, distance)| distance)
    }
}
