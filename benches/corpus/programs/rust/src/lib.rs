//! Deterministic input data and a checksum, shared by the benchmark programs in Rust.

/// A run's source of data, and the checksum of its results.
pub struct Workload {
    /// How many rounds to run.
    pub rounds: u32,
    random_state: u64,
    checksum: u64,
}

impl Workload {
    /// Seeds the data from the `train` or `ref` argument.
    pub fn start() -> Self {
        let train = std::env::args().nth(1).is_some_and(|argument| argument == "train");
        let (rounds, random_state) =
            if train { (1, 0x123_4567) } else { (4, 0x9e37_79b9_7f4a_7c15) };
        Self { rounds, random_state, checksum: 0xcbf2_9ce4_8422_2325 }
    }

    /// A random number below `limit`.
    pub fn below(&mut self, limit: u32) -> u32 {
        self.random_state ^= self.random_state << 13;
        self.random_state ^= self.random_state >> 7;
        self.random_state ^= self.random_state << 17;
        (self.random_state >> 32) as u32 % limit
    }

    /// From one to `most` random words, with spaces between them.
    pub fn words(&mut self, most: u32) -> String {
        let mut text = String::new();
        for _ in 0..=self.below(most) {
            for _ in 0..2 + self.below(8) {
                text.push(char::from(b'a' + self.below(26) as u8));
            }
            text.push(' ');
        }
        text.pop();
        text
    }

    /// Adds a value to the checksum.
    pub fn mix(&mut self, value: u64) {
        self.checksum = (self.checksum ^ value).wrapping_mul(0x100_0000_01b3);
    }

    /// Adds a sample of the text's bytes to the checksum.
    pub fn mix_text(&mut self, text: &str) {
        text.bytes().step_by(61).for_each(|byte| self.mix(byte.into()));
    }

    /// Prints the checksum.
    pub fn finish(self) {
        println!("{:016x}", self.checksum);
    }
}
