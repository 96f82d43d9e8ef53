//! Random choices that a fuzzer can steer.

use std::ops::RangeBounds;
use std::sync::Arc;

/// A source of choices. Each takes two bytes of a script, so that a small change to the script is
/// a small change to what is generated. Once the script has run out, they are pseudo-random.
#[derive(Clone, Debug)]
pub struct Rng {
    script: Arc<[u8]>,
    used: usize,
    rest: fastrand::Rng,
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        pub(crate) fn $ty(&mut self, range: impl RangeBounds<$ty>) -> $ty {
            self.draw().$ty(range)
        }
    )*};
}

impl Rng {
    /// Choices that depend only on `seed`.
    pub fn with_seed(seed: u64) -> Self {
        Self { script: Arc::default(), used: 0, rest: fastrand::Rng::with_seed(seed) }
    }

    /// Choices that follow `script`.
    pub fn with_script(script: &[u8]) -> Self {
        Self { script: script.into(), ..Self::with_seed(0) }
    }

    /// The generator of one choice.
    pub(crate) fn draw(&mut self) -> fastrand::Rng {
        let Some(&bytes) = self.script[self.used..].first_chunk() else { return self.rest.fork() };
        self.used += bytes.len();
        fastrand::Rng::with_seed(u16::from_le_bytes(bytes).into())
    }

    /// Further choices that, however many they are, count as one here.
    pub(crate) fn fork(&mut self) -> Self {
        Self::with_seed(self.u64(..))
    }

    /// Fills `bytes` with the script itself, as far as it goes.
    pub fn fill(&mut self, bytes: &mut [u8]) {
        let script = &self.script[self.used..];
        let (scripted, rest) = bytes.split_at_mut(script.len().min(bytes.len()));
        scripted.copy_from_slice(&script[..scripted.len()]);
        self.used += scripted.len();
        self.rest.fill(rest);
    }

    integers!(u8 u32 u64 u128 usize i32 i64);

    pub(crate) fn bool(&mut self) -> bool {
        self.draw().bool()
    }

    pub(crate) fn f64(&mut self) -> f64 {
        self.draw().f64()
    }

    pub(crate) fn choice<I>(&mut self, items: I) -> Option<I::Item>
    where
        I: IntoIterator<IntoIter: ExactSizeIterator>,
    {
        self.draw().choice(items)
    }

    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        self.draw().shuffle(items);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_of_the_script_changes_one_choice() {
        let choices = |script| {
            let mut rng = Rng::with_script(script);
            [(); 4].map(|()| rng.u64(..))
        };
        let (old, new) = (choices(b"aabbcc"), choices(b"aabxcc"));
        assert_eq!([0, 1, 2, 3].map(|index| old[index] == new[index]), [true, false, true, true]);
    }
}
