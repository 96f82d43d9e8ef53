//! The WebAssembly text format, with hints.
//!
//! The `wast` crate knows branch hints only, and drops other annotations silently. So all hint
//! annotations are cut out of the text before it is parsed (`scan`), read on their own
//! (`arguments`), and given to the assembled instructions that followed them (`attach`).

mod arguments;
mod attach;
mod scan;
mod source;

use std::path::Path;

use wast::parser::{Parse, ParseBuffer};
use wast::token::Span;
use wast::{QuoteWat, QuoteWatTest, Wat};

use scan::Scan;
pub(crate) use scan::lexer;
pub use source::Error;
pub(crate) use source::{Fault, Source};

/// Translates a module from the text format to the binary format, with its hint annotations as
/// hint sections. The module is not validated. `path` only labels errors.
pub fn assemble(path: Option<&Path>, source: &[u8]) -> Result<Vec<u8>, Error> {
    let document = Document::new(path, source)?;
    let buffer = document.buffer()?;
    document.encode(&mut document.parse(&buffer)?)
}

/// A text that holds modules: a `.wat` file or a `.wast` script.
///
/// ```
/// use sealift::text::Document;
/// use wast::{Wast, WastDirective};
///
/// let document = Document::new(None, b"(module (func)) (module quote \"(func)\")")?;
/// let buffer = document.buffer()?;
/// for directive in document.parse::<Wast>(&buffer)?.directives {
///     if let WastDirective::Module(mut module) = directive {
///         assert!(document.encode_quoted(&mut module)?.starts_with(b"\0asm"));
///     }
/// }
/// # Ok::<(), sealift::text::Error>(())
/// ```
pub struct Document<'a> {
    source: Source<'a>,
    scan: Scan<'a>,
}

impl<'a> Document<'a> {
    /// Decodes `bytes` and finds their hints. A mistake in a hint is reported only when its module
    /// is encoded, so that a script can expect it. `path` only labels errors.
    pub fn new(path: Option<&'a Path>, bytes: &'a [u8]) -> Result<Self, Error> {
        let source = Source::decode(path, bytes)?;
        let scan = Scan::new(source.text()).map_err(|fault| source.error(fault))?;
        Ok(Self { source, scan })
    }

    /// The line of a parsed item, counted from 1.
    pub fn line(&self, span: Span) -> usize {
        self.source.line(span.offset())
    }

    /// The storage that parsed items borrow from.
    pub fn buffer(&self) -> Result<ParseBuffer<'_>, Error> {
        let lexer = lexer(&self.scan.without_hints);
        let mut buffer = ParseBuffer::new_with_lexer(lexer).map_err(|error| self.locate(error))?;
        buffer.track_instr_spans(!self.scan.annotations.is_empty());
        Ok(buffer)
    }

    /// Parses this document's [`buffer`](Self::buffer) as a [`Wat`] or a [`Wast`](wast::Wast).
    pub fn parse<'b, T: Parse<'b>>(&self, buffer: &'b ParseBuffer<'b>) -> Result<T, Error> {
        wast::parser::parse(buffer).map_err(|error| self.locate(error))
    }

    /// Encodes a module that was parsed from this document, with its hints.
    pub fn encode(&self, wat: &mut Wat<'_>) -> Result<Vec<u8>, Error> {
        let binary = wat.encode().map_err(|error| self.locate(error))?;
        let annotations = self.scan.in_module(wat.span());
        match wat {
            Wat::Module(module) if !annotations.is_empty() => {
                attach::attach(module, &binary, annotations).map_err(|f| self.source.error(f))
            }
            _ => Ok(binary),
        }
    }

    /// Like [`encode`](Self::encode), for a module of a script that may be quoted.
    /// Errors in a quoted module are located within the quotation.
    pub fn encode_quoted(&self, module: &mut QuoteWat<'_>) -> Result<Vec<u8>, Error> {
        if let QuoteWat::Wat(wat) = module {
            return self.encode(wat);
        }
        match module.to_test().map_err(|error| self.locate(error))? {
            QuoteWatTest::Text(text) => assemble(None, &text),
            QuoteWatTest::Binary(binary) => Ok(binary),
        }
    }

    fn locate(&self, error: wast::Error) -> Error {
        self.source.error(error.into())
    }
}
