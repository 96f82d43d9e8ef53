//! Lists of lists, stored flat.

/// For each small integer key, a list of items.
#[derive(Clone, Debug)]
pub struct Groups<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Groups<T> {
    /// Groups `pairs` by their keys, which are below `keys`, keeping their order.
    pub fn new(keys: usize, pairs: &[(u32, T)]) -> Self {
        let mut starts = vec![0; keys + 2];
        for &(key, _) in pairs {
            starts[key as usize + 2] += 1;
        }
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs {
            let next = &mut starts[key as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        }
        Self { starts, items }
    }

    /// Whether `key` is below the bound on keys.
    pub fn has(&self, key: u32) -> bool {
        key as usize + 2 < self.starts.len()
    }

    /// The items with this key.
    #[inline]
    pub fn get(&self, key: u32) -> &[T] {
        self.span(key, key)
    }

    /// The items with the keys from `first` to `last`.
    #[inline]
    pub fn span(&self, first: u32, last: u32) -> &[T] {
        &self.items[self.starts[first as usize] as usize..self.starts[last as usize + 1] as usize]
    }
}
