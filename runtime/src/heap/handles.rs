//! The references that the host holds.

/// Names one entry of [`Handles`]. No other entry ever has the same serial number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct HandleKey {
    pub(crate) index: u32,
    pub(crate) serial: u64,
}

/// Roots that the host adds and removes.
#[derive(Default)]
pub(crate) struct Handles {
    /// A reference and its serial number, or null.
    entries: Vec<(u64, u64)>,
    free: Vec<u32>,
    issued: u64,
}

impl Handles {
    pub(crate) fn insert(&mut self, reference: u64) -> HandleKey {
        let index = self.free.pop().unwrap_or_else(|| {
            self.entries.push((0, 0));
            u32::try_from(self.entries.len() - 1).expect("memory runs out before indices do")
        });
        self.issued += 1;
        self.entries[index as usize] = (reference, self.issued);
        HandleKey { index, serial: self.issued }
    }

    /// Where the object is now, unless the entry was removed.
    pub(crate) fn get(&self, key: HandleKey) -> Option<u64> {
        let &(reference, serial) = self.entries.get(key.index as usize)?;
        (reference != 0 && serial == key.serial).then_some(reference)
    }

    pub(crate) fn remove(&mut self, key: HandleKey) {
        if self.get(key).is_some() {
            self.entries[key.index as usize].0 = 0;
            self.free.push(key.index);
        }
    }

    pub(super) fn references(&mut self) -> impl Iterator<Item = &mut u64> {
        self.entries.iter_mut().map(|(reference, _)| reference)
    }
}
