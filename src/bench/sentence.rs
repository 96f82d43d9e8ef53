//! Prose that mentions users' text, which each output format must quote in its own way.

use serde::{Serialize, Serializer};

const PLACEHOLDER: char = '@';

#[derive(Clone, Debug)]
pub struct Sentence {
    words: String,
    names: Vec<String>,
}

impl Sentence {
    /// Each `@` in `words` stands for the next of the `names`. Users' text goes only in those.
    pub fn new(words: impl Into<String>, names: &[&str]) -> Self {
        let words = words.into();
        debug_assert_eq!(words.matches(PLACEHOLDER).count(), names.len());
        Self { words, names: names.iter().map(|&name| name.into()).collect() }
    }

    /// Each stretch of words, and the name that follows it.
    pub fn parts(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let mut names = self.names.iter();
        self.words.split(PLACEHOLDER).map(move |words| (words, names.next().map(String::as_str)))
    }

    pub fn show(&self, quote: impl Fn(&str) -> String) -> String {
        self.parts()
            .flat_map(|(words, name)| [words.into(), name.map_or_else(String::new, &quote)])
            .collect()
    }
}

impl Serialize for Sentence {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.show(str::to_owned))
    }
}
