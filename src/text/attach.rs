//! Gives each annotation of a module the byte offset of its instruction, and writes the sections.

use std::collections::{HashMap, HashSet};

use sealift_ir::hints::{FunctionHints, HintKind, Hints, Misfit, Site};
use wasmparser::{FunctionBody, Parser, Payload, TypeRef};
use wast::core::{FuncKind, Module, ModuleField, ModuleKind, Names};
use wast::token::Span;

use super::scan::Annotation;
use super::{Fault, arguments};

/// Adds `annotations`, which stand in `module`, to `binary`, which was encoded from it.
pub(super) fn attach(
    module: &mut Module<'_>,
    binary: &[u8],
    annotations: &[Annotation<'_>],
) -> Result<Vec<u8>, Fault> {
    let names = module.resolve()?;
    let definitions = definitions(module);
    let Code { imported, bodies, mut hints } =
        Code::read(binary).map_err(|error| invalid(module.span.offset(), &error))?;
    let context = Context { names, functions: imported + bodies.len() };

    for group in annotations.chunk_by(|a, b| a.scope.function == b.scope.function) {
        let (keyword, definition) = (group[0].scope.function)
            .and_then(|keyword| Some((keyword, definitions.get(&keyword)?)))
            .ok_or_else(|| group[0].outside_function())?;
        let layout = Layout::new(definition.spans, &bodies[definition.number])
            .map_err(|error| invalid(keyword, &error))?;
        let index = (imported + definition.number) as u32;
        context.attach_to_function(group, &layout, hints.function_mut(index))?;
    }
    hints.write_into(binary).map_err(|error| Fault::new(module.span.offset(), error))
}

fn invalid(offset: usize, error: &wasmparser::Error) -> Fault {
    Fault::new(offset, error.message())
}

/// A function with a body, as it is written.
struct Definition<'a> {
    /// Its position in the code section.
    number: usize,
    /// The keywords of its instructions, in the order of the binary.
    spans: &'a [Span],
}

/// The module's definitions, by the offsets of their `func` keywords.
fn definitions<'a>(module: &'a Module<'_>) -> HashMap<usize, Definition<'a>> {
    let mut definitions = HashMap::new();
    if let ModuleKind::Text(fields) = &module.kind {
        for field in fields {
            if let ModuleField::Func(function) = field
                && let FuncKind::Inline { expression, .. } = &function.kind
            {
                let spans = expression.instr_spans.as_deref().unwrap_or_default();
                let number = definitions.len();
                definitions.insert(function.span.offset(), Definition { number, spans });
            }
        }
    }
    definitions
}

/// What matters here of a binary that need not be valid.
#[derive(Default)]
struct Code<'a> {
    imported: usize,
    bodies: Vec<FunctionBody<'a>>,
    /// The hints that the text spelled out as `@custom` sections.
    hints: Hints,
}

impl<'a> Code<'a> {
    fn read(binary: &'a [u8]) -> wasmparser::Result<Self> {
        let mut code = Self::default();
        for payload in Parser::new(0).parse_all(binary) {
            match payload? {
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        let is_function =
                            matches!(import?.ty, TypeRef::Func(_) | TypeRef::FuncExact(_));
                        code.imported += usize::from(is_function);
                    }
                }
                Payload::CodeSectionEntry(body) => code.bodies.push(body),
                Payload::CustomSection(section) if Hints::is_section(section.name()) => {
                    // A malformed section holds no hints, here as in any binary.
                    _ = code.hints.read_section(section.name(), section.data(), 0);
                }
                _ => {}
            }
        }
        Ok(code)
    }
}

/// Where the instructions of one function went.
struct Layout {
    /// The offset in the body and the site of each instruction, by the offset of its keyword.
    instructions: HashMap<usize, (u32, Site)>,
    /// Where in the text the function's header ends and its instructions begin.
    header_end: usize,
}

impl Layout {
    fn new(spans: &[Span], body: &FunctionBody<'_>) -> wasmparser::Result<Self> {
        let mut instructions = HashMap::with_capacity(spans.len());
        let mut operators = body.get_operators_reader()?;
        for span in spans {
            let (operator, position) = operators.read_with_offset()?;
            let offset = (position - body.range().start) as u32;
            instructions.insert(span.offset(), (offset, Site::of(&operator)));
        }
        let header_end = spans.iter().map(Span::offset).min().unwrap_or(usize::MAX);
        Ok(Self { instructions, header_end })
    }

    /// The offset and the site that an annotation is about: the next instruction, or the function
    /// if the annotation is in its header.
    fn target(&self, annotation: &Annotation<'_>, kind: HintKind) -> Option<(u32, Site)> {
        let function = (annotation.offset < self.header_end).then_some((0, Site::Function));
        let next =
            annotation.next_keyword.and_then(|(key, _)| self.instructions.get(&key).copied());
        if kind == HintKind::Priority { function.or(next) } else { next.or(function) }
    }
}

/// What the hints of all functions may refer to.
struct Context<'a> {
    names: Names<'a>,
    functions: usize,
}

impl Context<'_> {
    fn attach_to_function(
        &self,
        annotations: &[Annotation<'_>],
        layout: &Layout,
        hints: &mut FunctionHints,
    ) -> Result<(), Fault> {
        let mut taken = HashSet::new();
        for annotation in annotations {
            let hint = arguments::read(annotation, &self.names)?;
            let kind = hint.kind();
            let Some((offset, site)) = layout.target(annotation, kind) else {
                return Err(misplaced(annotation, kind, "no instruction follows"));
            };
            site.check(&hint, self.functions).map_err(|misfit| {
                match (misfit, annotation.next_keyword) {
                    (Misfit::Site(_), Some((_, keyword))) if site != Site::Function => {
                        misplaced(annotation, kind, &format!("the next instruction is `{keyword}`"))
                    }
                    (Misfit::Site(_), _) => misplaced(annotation, kind, "no instruction follows"),
                    (misfit, _) => annotation.fault(misfit),
                }
            })?;
            if !taken.insert((offset, kind)) {
                let help = "keep one hint of each kind per instruction or function";
                return Err(annotation.fault("duplicate annotation").with_help(help));
            }
            hints.set(offset, hint);
        }
        Ok(())
    }
}

fn misplaced(annotation: &Annotation<'_>, kind: HintKind, reason: &str) -> Fault {
    let place = match kind {
        HintKind::Priority => "before the first instruction",
        _ => "directly before the instruction, or before its `(` if it is folded",
    };
    let help = format!("{}; put it {place}", Misfit::Site(kind));
    annotation.fault(format!("invalid target: {reason}")).with_help(help)
}
