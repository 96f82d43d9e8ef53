//! Splits a hints file into lines, and reads the tokens of a line.

use std::str::FromStr;

use wast::parser::ParseBuffer;

use super::names::Key;
use crate::text::{self, Fault};

const COMMENT: &str = "//";
/// The characters that end a word, besides white space.
const PUNCTUATION: &str = "#[](),:=@\"/";

/// The lines of `text` that are neither blank nor comments.
pub(super) fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut end = 0;
    let all = text.split_inclusive(['\r', '\n']).map(move |line| {
        let content = line.trim_end();
        let content_end = end + content.len();
        end += line.len();
        Line { rest: content.trim_start(), end: content_end }
    });
    all.filter(|line| !line.is_done())
}

/// What is left of a line. It never starts with white space.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    rest: &'a str,
    /// The offset in the file at which `rest` ends.
    end: usize,
}

impl<'a> Line<'a> {
    /// The offset in the file of the next token.
    pub fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty() || self.rest.starts_with(COMMENT)
    }

    /// Whether only attributes remain, if anything.
    pub fn is_at_attributes(&self) -> bool {
        self.is_done() || self.rest.starts_with('#')
    }

    /// Consumes `punctuation` if it comes next.
    pub fn eat(&mut self, punctuation: &str) -> bool {
        let found = !self.is_done() && self.rest.starts_with(punctuation);
        if found {
            self.take(punctuation.len());
        }
        found
    }

    pub fn expect(&mut self, punctuation: &str) -> Result<(), Fault> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{punctuation}`"))) }
    }

    /// Consumes `keyword` if it comes next.
    pub fn eat_word(&mut self, keyword: &str) -> bool {
        self.word("", |word| (word == keyword).then_some(())).is_ok()
    }

    /// Consumes the next word if `convert` accepts it, and otherwise says `what` was expected.
    pub fn word<T>(
        &mut self,
        what: &str,
        convert: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T, Fault> {
        let word = self.next_word();
        let value = Some(word).filter(|word| !word.is_empty()).and_then(convert);
        let value = value.ok_or_else(|| self.expected(what))?;
        self.take(word.len());
        Ok(value)
    }

    pub fn number<T: FromStr>(&mut self, what: &str) -> Result<T, Fault> {
        self.word(what, |word| word.parse().ok())
    }

    /// Consumes a function's index, or its name, bare or quoted.
    pub fn key(&mut self) -> Result<Key<String>, Fault> {
        if self.rest.starts_with('"') {
            return self.string().map(Key::Name);
        }
        self.word("a function's name or index", |word| {
            Some(word.parse().map_or_else(|_| Key::Name(word.to_owned()), Key::Index))
        })
    }

    /// Consumes `(item, item, …)`.
    pub fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let mut items = Vec::new();
        self.expect("(")?;
        while !self.eat(")") {
            items.push(item(self)?);
            if !self.eat(",") && !self.rest.starts_with(')') {
                return Err(self.expected("`,` or `)`"));
            }
        }
        Ok(items)
    }

    /// Says that the next token should have been `what`.
    pub fn expected(&self, what: &str) -> Fault {
        let found = match (self.next_word(), self.rest.chars().next()) {
            ("", Some(punctuation)) if !self.is_done() => format!("`{punctuation}`"),
            ("", _) => "the end of the line".to_owned(),
            (word, _) => format!("`{word}`"),
        };
        Fault::new(self.offset(), format!("expected {what}, found {found}"))
    }

    /// Consumes a string, which has the escapes of the WebAssembly text format.
    fn string(&mut self) -> Result<String, Fault> {
        let start = self.offset();
        let mut escaped = false;
        let closing_quote = self.rest[1..].find(|character| {
            let closes = character == '"' && !escaped;
            escaped = character == '\\' && !escaped;
            closes
        });
        let length =
            closing_quote.ok_or_else(|| Fault::new(start, "the name lacks its closing `\"`"))?;
        ParseBuffer::new_with_lexer(text::lexer(self.take(length + 2)))
            .and_then(|buffer| wast::parser::parse(&buffer))
            .map_err(|error| Fault::new(start + error.span().offset(), error.message()))
    }

    fn next_word(&self) -> &'a str {
        let ends_word = |c: char| c.is_whitespace() || PUNCTUATION.contains(c);
        &self.rest[..self.rest.find(ends_word).unwrap_or(self.rest.len())]
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        token
    }
}
