//! Finds the hint annotations of a text, and what surrounds each.

use std::borrow::Cow;

use wast::lexer::{Lexer, Token, TokenKind};
use wast::token::Span;

use super::Fault;

/// What the name of every hint annotation starts with.
const HINT_PREFIX: &str = "metadata.code.";
/// One of these opens every hint. A quoted name may hide its letters in escapes.
const HINT_OPENINGS: [&str; 2] = ["(@metadata.code.", "(@\""];

/// A lexer that takes any text the standard allows, bidirectional controls included.
pub(crate) fn lexer(text: &str) -> Lexer<'_> {
    let mut lexer = Lexer::new(text);
    lexer.allow_confusing_unicode(true);
    lexer
}

/// A hint annotation. Keywords are known by their offsets, as in the spans of the syntax tree.
pub(super) struct Annotation<'a> {
    /// The name, without its `@`.
    pub name: Cow<'a, str>,
    /// The offset of the opening parenthesis.
    pub offset: usize,
    /// What stands between the name and the closing parenthesis.
    pub arguments: &'a str,
    /// The offset of `arguments`.
    pub arguments_offset: usize,
    /// The keywords of the forms around the annotation.
    pub scope: Scope,
    /// The keyword that follows, with or without a parenthesis before it.
    pub next_keyword: Option<(usize, &'a str)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Scope {
    /// Zero in a text that leaves out `(module …)`, like the span of such a module.
    pub module: usize,
    pub function: Option<usize>,
}

pub(super) struct Scan<'a> {
    /// The text with spaces in place of the hints, so that all offsets hold.
    pub without_hints: Cow<'a, str>,
    /// The hints, in the order of the text.
    pub annotations: Vec<Annotation<'a>>,
}

impl<'a> Scan<'a> {
    pub fn new(text: &'a str) -> Result<Self, Fault> {
        // Most texts have no hints, and are spared a pass of the lexer and a copy.
        if !HINT_OPENINGS.iter().any(|opening| text.contains(opening)) {
            return Ok(Self { without_hints: text.into(), annotations: Vec::new() });
        }
        let annotations = find_annotations(text)?;
        let mut without_hints = String::with_capacity(text.len());
        for annotation in &annotations {
            let end = annotation.arguments_offset + annotation.arguments.len() + ")".len();
            without_hints.push_str(&text[without_hints.len()..annotation.offset]);
            without_hints.extend(std::iter::repeat_n(' ', end - annotation.offset));
        }
        without_hints.push_str(&text[without_hints.len()..]);
        Ok(Self { without_hints: without_hints.into(), annotations })
    }

    /// The hints within the module that has this span.
    pub fn in_module(&self, module: Span) -> &[Annotation<'a>] {
        let start = self.annotations.partition_point(|a| a.scope.module < module.offset());
        let rest = &self.annotations[start..];
        &rest[..rest.partition_point(|a| a.scope.module == module.offset())]
    }
}

impl Annotation<'_> {
    pub fn fault(&self, problem: impl std::fmt::Display) -> Fault {
        Fault::new(self.offset, format!("@{} annotation: {problem}", self.name))
    }

    pub fn outside_function(&self) -> Fault {
        self.fault("not in a function")
            .with_help("move it into a `(func …)` with a body, before the instruction it is about")
    }
}

fn find_annotations(text: &str) -> Result<Vec<Annotation<'_>>, Fault> {
    let lexer = lexer(text);
    let mut annotations: Vec<Annotation<'_>> = Vec::new();
    // The annotations from this one on have yet to see what follows them.
    let mut first_waiting = 0;
    let mut scope = Scope::default();
    let mut outer_scopes = Vec::new();
    let mut has_module_form = false;
    let mut position = 0;
    while let Some(token) = lexer.parse(&mut position)? {
        let mut next_keyword = None;
        match token.kind {
            TokenKind::Whitespace | TokenKind::LineComment | TokenKind::BlockComment => continue,
            TokenKind::LParen => {
                match lexer.annotation(position)? {
                    Some(name) => {
                        annotations.extend(read_annotation(&lexer, name, scope, &mut position)?);
                    }
                    None => outer_scopes.push(scope),
                }
                continue;
            }
            TokenKind::RParen => scope = outer_scopes.pop().unwrap_or_default(),
            TokenKind::Keyword => {
                let keyword = token.keyword(text);
                next_keyword = Some((token.offset, keyword));
                if keyword == "module" {
                    scope.module = token.offset;
                    has_module_form = true;
                } else if keyword == "func" {
                    scope.function.get_or_insert(token.offset);
                }
            }
            _ => {}
        }
        for annotation in &mut annotations[first_waiting..] {
            annotation.next_keyword = next_keyword;
        }
        first_waiting = annotations.len();
    }
    match annotations.iter().find(|annotation| has_module_form && annotation.scope.module == 0) {
        Some(stray) => Err(stray.outside_function()),
        None => Ok(annotations),
    }
}

/// Moves `position` past the annotation that `name` opens, and returns it if it is a hint.
fn read_annotation<'a>(
    lexer: &Lexer<'a>,
    name: Token,
    scope: Scope,
    position: &mut usize,
) -> Result<Option<Annotation<'a>>, Fault> {
    let text = lexer.input();
    let offset = name.offset - "(".len();
    let mut depth = 1usize;
    while depth > 0 {
        match lexer.parse(position)?.map(|token| token.kind) {
            Some(TokenKind::LParen) => depth += 1,
            Some(TokenKind::RParen) => depth -= 1,
            Some(_) => {}
            None => return Err(Fault::new(offset, "unclosed annotation")),
        }
    }
    let arguments_offset = name.offset + name.src(text).len();
    let arguments = &text[arguments_offset..*position - ")".len()];
    let name = name.annotation(text)?;
    let is_hint = name.starts_with(HINT_PREFIX);
    let next_keyword = None;
    Ok(is_hint.then_some(Annotation {
        name,
        offset,
        arguments,
        arguments_offset,
        scope,
        next_keyword,
    }))
}
