//! Reads the arguments of a hint annotation.

use sealift_ir::hints::{CallTarget, Frequency, Hint, HintKind, Priority};
use wast::core::Names;
use wast::parser::{self, Parse, ParseBuffer, Parser};
use wast::token::{F64, Index, Span};

use super::Fault;
use super::scan::{self, Annotation};

mod keyword {
    wast::custom_keyword!(always_opt);
    wast::custom_keyword!(compilation);
    wast::custom_keyword!(freq);
    wast::custom_keyword!(never_opt);
    wast::custom_keyword!(optimization);
    wast::custom_keyword!(run_once);
    wast::custom_keyword!(target);
}

/// The hint that `annotation` gives, in a module whose functions have these `names`.
pub(super) fn read(annotation: &Annotation<'_>, names: &Names<'_>) -> Result<Hint, Fault> {
    let Some(kind) = HintKind::from_section_name(&annotation.name) else {
        let known = HintKind::ALL.map(HintKind::section_name).join(", ");
        return Err(annotation.fault("unknown hint").with_help(format!("the hints are {known}")));
    };
    read_as(kind, annotation.arguments, names).map_err(|error| {
        let offset = annotation.arguments_offset + error.span().offset();
        Fault { offset, ..annotation.fault(error.message()) }.with_help(usage(kind))
    })
}

fn usage(kind: HintKind) -> &'static str {
    match kind {
        HintKind::Branch => r#"write "\01" if the condition is likely true, "\00" if likely false"#,
        HintKind::Frequency => {
            "write `(freq 16)` for 16 executions per call, `(never_opt)` or `(always_opt)`"
        }
        HintKind::CallTargets => {
            "write `(target $f 0.73) (target $g 0.21)`, with shares that add up to at most 1"
        }
        HintKind::Priority => {
            "write `(compilation 1)`, then optionally `(optimization 10)` or `(run_once)`"
        }
        HintKind::Counts => "write a string that holds a vector of LEB128 counts",
    }
}

fn read_as(kind: HintKind, arguments: &str, names: &Names<'_>) -> parser::Result<Hint> {
    let buffer = || ParseBuffer::new_with_lexer(scan::lexer(arguments));
    let raw = parser::parse::<Raw>(&buffer()?);
    match (raw, kind) {
        (Ok(Raw { span, payload }), _) => {
            Hint::decode(kind, &payload).map_err(|cause| wast::Error::new(span, cause.to_string()))
        }
        (Err(error), HintKind::Branch | HintKind::Counts) => Err(error),
        (_, HintKind::Frequency) => parser::parse(&buffer()?).map(|Text(f)| Hint::Frequency(f)),
        (_, HintKind::Priority) => parser::parse(&buffer()?).map(|Text(p)| Hint::Priority(p)),
        (_, HintKind::CallTargets) => {
            parser::parse::<Targets<'_>>(&buffer()?)?.resolve(names).map(Hint::CallTargets)
        }
    }
}

/// `"\01"`: the payload itself, in one string or several.
struct Raw {
    span: Span,
    payload: Vec<u8>,
}

impl Parse<'_> for Raw {
    fn parse(parser: Parser<'_>) -> parser::Result<Self> {
        let span = parser.cur_span();
        let mut payload = parser.parse::<&[u8]>()?.to_vec();
        while !parser.is_empty() {
            payload.extend(parser.parse::<&[u8]>()?);
        }
        Ok(Self { span, payload })
    }
}

/// The text form of a `T`.
struct Text<T>(T);

/// `(freq 16)`, `(never_opt)` or `(always_opt)`.
impl Parse<'_> for Text<Frequency> {
    fn parse(parser: Parser<'_>) -> parser::Result<Self> {
        parser.parens(|parser| {
            let mut next = parser.lookahead1();
            if next.peek::<keyword::freq>()? {
                parser.parse::<keyword::freq>()?;
                let ratio = |ratio: f64| ratio.is_finite().then(|| Frequency::from_ratio(ratio));
                number(parser, ratio, "a frequency must be finite").map(Self)
            } else if next.peek::<keyword::never_opt>()? {
                parser.parse::<keyword::never_opt>().map(|_| Self(Frequency::NeverOptimize))
            } else if next.peek::<keyword::always_opt>()? {
                parser.parse::<keyword::always_opt>().map(|_| Self(Frequency::AlwaysOptimize))
            } else {
                Err(next.error())
            }
        })
    }
}

/// `(compilation 1)`, then perhaps `(optimization 10)` or `(run_once)`.
impl Parse<'_> for Text<Priority> {
    fn parse(parser: Parser<'_>) -> parser::Result<Self> {
        let compilation = parser.parens(|parser| {
            parser.parse::<keyword::compilation>()?;
            parser.parse()
        })?;
        let optimization = if parser.is_empty() { None } else { Some(parser.parens(hotness)?) };
        Ok(Self(Priority { compilation, optimization }))
    }
}

fn hotness(parser: Parser<'_>) -> parser::Result<u32> {
    let mut next = parser.lookahead1();
    if next.peek::<keyword::optimization>()? {
        parser.parse::<keyword::optimization>()?;
        parser.parse()
    } else if next.peek::<keyword::run_once>()? {
        parser.parse::<keyword::run_once>().map(|_| Priority::RUN_ONCE)
    } else {
        Err(next.error())
    }
}

/// `(target $f 0.73)`, once or more, as callees and percents.
struct Targets<'a>(Vec<(Index<'a>, u8)>);

impl<'a> Parse<'a> for Targets<'a> {
    fn parse(parser: Parser<'a>) -> parser::Result<Self> {
        let mut targets = Vec::new();
        while targets.is_empty() || !parser.is_empty() {
            targets.push(parser.parens(|parser| {
                parser.parse::<keyword::target>()?;
                let callee = parser.parse()?;
                let rule = "a share must be from 0 to 1";
                Ok((callee, number(parser, CallTarget::nearest_percent, rule)?))
            })?);
        }
        Ok(Self(targets))
    }
}

impl<'a> Targets<'a> {
    fn resolve(self, names: &Names<'a>) -> parser::Result<Vec<CallTarget>> {
        let resolve = |(mut callee, percent)| {
            names.resolve_func(&mut callee)?;
            let Index::Num(function, _) = callee else { unreachable!("the name was resolved") };
            Ok(CallTarget { function, percent })
        };
        self.0.into_iter().map(resolve).collect()
    }
}

/// Parses a number and converts it, or fails with the `rule` that it breaks.
fn number<T>(
    parser: Parser<'_>,
    convert: impl Fn(f64) -> Option<T>,
    rule: &str,
) -> parser::Result<T> {
    let span = parser.cur_span();
    let value = f64::from_bits(parser.parse::<F64>()?.bits);
    convert(value).ok_or_else(|| parser.error_at(span, rule))
}
