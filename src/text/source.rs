//! Text files, and errors that point into them.

use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

use sealift_runtime::Printable;
use unicode_width::UnicodeWidthStr;

/// How many characters of a long line an excerpt keeps on either side of the fault.
const EXCERPT_REACH: usize = 80;

/// The text of a file, without its byte-order mark.
pub(crate) struct Source<'a> {
    path: Option<&'a Path>,
    text: &'a str,
    line_starts: OnceLock<Vec<usize>>,
}

impl<'a> Source<'a> {
    pub(crate) fn decode(path: Option<&'a Path>, bytes: &'a [u8]) -> Result<Self, Error> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let valid_start = |_| bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let text = str::from_utf8(bytes).unwrap_or_else(valid_start);
        let source = Self { path, text, line_starts: OnceLock::new() };
        match bytes.get(text.len()) {
            None => Ok(source),
            Some(byte) => {
                let fault =
                    Fault::new(text.len(), format!("malformed UTF-8 encoding: byte {byte:#04x}"));
                Err(source.error(fault.with_help("text files must be saved as UTF-8")))
            }
        }
    }

    pub(crate) fn text(&self) -> &'a str {
        self.text
    }

    /// The line, counted from 1, that holds the byte at `offset`.
    pub(crate) fn line(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| line_starts(self.text))
    }

    /// Gives a fault its line, column and excerpt.
    pub(crate) fn error(&self, fault: Fault) -> Error {
        let offset = self.text.floor_char_boundary(fault.offset);
        let line = self.line(offset);
        let before = &self.text[self.line_starts()[line - 1]..offset];
        let after = self.text[offset..].split(['\r', '\n']).next().unwrap_or_default();

        let column = before.chars().count() + 1;
        let hidden = (column - 1).saturating_sub(EXCERPT_REACH);
        let place = Place {
            path: self.path.map(|path| printable(path.to_string_lossy().chars())),
            line,
            column,
            before: printable(before.chars().skip(hidden)),
            after: printable(after.chars().take(EXCERPT_REACH)),
        };
        let help = fault.help.map(|help| printable(help.chars()));
        Error { message: printable(fault.message.chars()), help, place: Box::new(place) }
    }
}

/// A line ends with LF, CRLF or CR, as in the text format.
fn line_starts(text: &str) -> Vec<usize> {
    let ends = text.match_indices(['\r', '\n']).map(|(index, _)| index);
    let ends = ends.filter(|&index| !text[index..].starts_with("\r\n"));
    std::iter::once(0).chain(ends.map(|index| index + 1)).collect()
}

fn printable(characters: impl Iterator<Item = char>) -> String {
    Printable(&characters.collect::<String>().replace('\t', " ")).to_string()
}

/// Something wrong at a byte offset of a [`Source`].
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) offset: usize,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
}

impl Fault {
    pub(crate) fn new(offset: usize, message: impl ToString) -> Self {
        Self { offset, message: message.to_string(), help: None }
    }

    /// Adds what would be right.
    pub(crate) fn with_help(self, help: impl ToString) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }
}

impl From<wast::Error> for Fault {
    fn from(error: wast::Error) -> Self {
        Self::new(error.span().offset(), error.message())
    }
}

/// A mistake in a text file. It prints with its place, an excerpt and what would be right, and
/// with the file's control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
    help: Option<String>,
    place: Box<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Place {
    path: Option<String>,
    line: usize,
    column: usize,
    /// The excerpt, up to the fault.
    before: String,
    /// The excerpt, from the fault on.
    after: String,
}

impl Error {
    /// What is wrong, on one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line of the mistake, counted from 1.
    pub fn line(&self) -> usize {
        self.place.line
    }

    /// The column of the mistake, in characters counted from 1.
    pub fn column(&self) -> usize {
        self.place.column
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Place { path, line, column, before, after } = &*self.place;
        let path = path.as_deref().unwrap_or("<text>");
        let gutter = " ".repeat(line.to_string().len());
        writeln!(f, "{}", self.message)?;
        writeln!(f, "{gutter}--> {path}:{line}:{column}")?;
        writeln!(f, "{line} | {before}{after}")?;
        write!(f, "{gutter} | {}^", " ".repeat(before.width()))?;
        self.help.iter().try_for_each(|help| write!(f, "\n{gutter} = help: {help}"))
    }
}

impl std::error::Error for Error {}
