//! Functions' Wasm code as text.

use std::collections::HashMap;
use std::sync::OnceLock;

use sealift_ir::Module;
use sealift_ir::hints::Site;
use wasm_encoder::{CodeSection, FunctionSection, TypeSection};
use wasmparser::{FunctionBody, Operator};

use super::Explanation;
use crate::hints::instructions;

/// The listing of each function, made when it is first needed.
pub(super) struct Wasm(Vec<OnceLock<Vec<Line>>>);

/// An instruction, or at offset 0 the function itself.
pub(super) struct Line {
    /// The offset in the body.
    pub offset: u32,
    /// How many blocks are open around it.
    pub depth: usize,
    pub text: String,
    pub site: Site,
    pub kind: Kind,
}

/// What an instruction means for the flow of control.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Call,
    Loop,
    /// A two-way branch or a switch.
    Branch,
    /// Something else after which the code may run more or less often than before.
    Boundary,
    Plain,
}

impl Wasm {
    pub fn new(module: &Module) -> Self {
        Self(module.functions.iter().map(|_| OnceLock::new()).collect())
    }
}

impl Explanation {
    /// The lines of a defined function.
    pub(super) fn lines(&self, function: u32) -> &[Line] {
        self.wasm.0[function as usize].get_or_init(|| self.list(function))
    }

    /// The line at an offset in a function's body.
    pub(super) fn line(&self, function: u32, offset: u32) -> Option<&Line> {
        let lines = self.lines(function);
        Some(&lines[lines.binary_search_by_key(&offset, |line| line.offset).ok()?])
    }

    fn list(&self, function: u32) -> Vec<Line> {
        let body = self.module.body(function).expect("the function is defined");
        let mut printed = print(&body);
        let mut lines = vec![Line {
            offset: 0,
            depth: 0,
            text: format!("{} {}", self.names.of(function), self.module.function_type(function)),
            site: Site::Function,
            kind: Kind::Plain,
        }];
        let mut depth = 1_usize;
        for instruction in instructions(&body) {
            use Operator::*;
            let (offset, site) = (instruction.offset, instruction.site());
            let text = match (instruction.callee(), printed.remove(&offset)) {
                (Some(callee), _) => {
                    format!("{} {}", instruction.mnemonic(), self.names.of(callee))
                }
                (None, Some(text)) if instruction.operator != End => {
                    text.replace(" ;; label =", "")
                }
                _ => instruction.mnemonic(),
            };
            let (closes, opens) = match instruction.operator {
                Block { .. } | Loop { .. } | If { .. } | Try { .. } | TryTable { .. } => (0, 1),
                Else | Catch { .. } | CatchAll => (1, 1),
                End | Delegate { .. } => (1, 0),
                _ => (0, 0),
            };
            let kind = match instruction.operator {
                Loop { .. } => Kind::Loop,
                BrTable { .. } => Kind::Branch,
                _ if site == Site::Branch => Kind::Branch,
                _ if site == Site::IndirectCall || instruction.callee().is_some() => Kind::Call,
                _ if closes > 0 => Kind::Boundary,
                _ => Kind::Plain,
            };
            lines.push(Line { offset, depth: depth - closes, text, site, kind });
            depth = depth - closes + opens;
        }
        lines
    }
}

/// The text at each offset in a body. The printer takes only whole modules, so it gets one with
/// nothing else in it, which it does not validate.
fn print(body: &FunctionBody<'_>) -> HashMap<u32, String> {
    let (mut module, mut types) = (wasm_encoder::Module::new(), TypeSection::new());
    types.ty().function([], []);
    module.section(&types).section(FunctionSection::new().function(0));
    module.section(CodeSection::new().raw(body.as_bytes()));
    let start = (module.len() - body.as_bytes().len()) as u64;

    let (mut printer, mut text) = (wasmprinter::Config::new(), String::new());
    let lines = printer.indent_text("").offsets_and_lines(module.as_slice(), &mut text);
    let line = |(offset, line): (Option<u64>, &str)| {
        Some((offset?.checked_sub(start)? as u32, line.trim().to_owned()))
    };
    lines.expect("the body was validated").filter_map(line).collect()
}
