//! Reads a hints file against a module, and writes its hints into the module.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use sealift_ir::Module;
use sealift_ir::hints::{FunctionHints, HintKind, Hints, Misfit, Site};

use super::attribute::Attribute;
use super::code::{Fingerprint, Instruction, instructions};
use super::line::{Line, lines};
use super::names::Names;
use super::{FORMAT, VERSION, with_hints};
use crate::text::{Error, Fault, Source};

const LINES: &str = "a line is `fn NAME @FINGERPRINT`, `OFFSET INSTRUCTION` or `// a comment`; \
    hints follow their function or instruction on the same line";
const LISTING: &str = "`sealift hints show --function NAME` lists a function's current code, \
    and `--all` that of every function";

/// What becomes of the module's own hints for the functions that a hints file does not cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unmentioned {
    /// They are removed, so the module has the file's hints and no others.
    Remove,
    /// They stay.
    Keep,
}

/// A module with the hints of a hints file.
#[derive(Debug)]
pub struct Applied {
    /// The module's binary.
    pub binary: Vec<u8>,
    /// One report for each function of the file that does not match this build of the module.
    /// None of the hints of such a function was applied.
    pub stale: Vec<Error>,
}

/// Gives `module` the hints of `file`. `path` only labels errors.
pub fn apply(
    module: &Module,
    path: Option<&Path>,
    file: &[u8],
    unmentioned: Unmentioned,
) -> Result<Applied, Error> {
    let source = Source::decode(path, file)?;
    let mut reader =
        Reader { module, names: Names::new(module), functions: BTreeMap::new(), stale: Vec::new() };
    reader.file(source.text()).map_err(|fault| source.error(fault))?;

    let mut hints = match unmentioned {
        Unmentioned::Remove => Hints::default(),
        Unmentioned::Keep => module.hints.clone(),
    };
    for (index, function) in reader.functions {
        *hints.function_mut(index) = function;
    }
    let stale = reader.stale.into_iter().map(|fault| source.error(fault)).collect();
    Ok(Applied { binary: with_hints(module, &hints), stale })
}

/// Why the hints of a function cannot be applied.
enum Obstacle {
    /// The file is wrong for any module.
    Mistake(Fault),
    /// The file may be right for another build of the module.
    Stale(Fault),
}

impl From<Fault> for Obstacle {
    fn from(fault: Fault) -> Self {
        Self::Mistake(fault)
    }
}

struct Reader<'a> {
    module: &'a Module,
    names: Names<'a>,
    functions: BTreeMap<u32, FunctionHints>,
    stale: Vec<Fault>,
}

/// The hints read so far for one function.
#[derive(Default)]
struct Draft {
    hints: FunctionHints,
    taken: HashSet<(u32, HintKind)>,
}

impl Reader<'_> {
    fn file(&mut self, text: &str) -> Result<(), Fault> {
        let lines: Vec<_> = lines(text).collect();
        let help = || format!("a hints file starts with the line `{FORMAT} {VERSION}`");
        let Some((&first, rest)) = lines.split_first() else {
            return Err(Fault::new(0, "the hints file is empty").with_help(help()));
        };
        read_version(first).map_err(|fault| fault.with_help(help()))?;

        for block in rest.chunk_by(|_, &(mut line)| !line.eat_word("fn")) {
            match self.function(block[0], &block[1..]) {
                Ok(()) => {}
                Err(Obstacle::Stale(fault)) => self.stale.push(fault.with_help(LISTING)),
                Err(Obstacle::Mistake(fault)) => return Err(fault),
            }
        }
        Ok(())
    }

    fn function(&mut self, mut header: Line<'_>, lines: &[Line<'_>]) -> Result<(), Obstacle> {
        if !header.eat_word("fn") {
            return Err(header.expected("`fn`").with_help(LINES).into());
        }
        let start = header.offset();
        let fault = |message| Fault::new(start, message);
        let key = header.key()?;
        let written = read_fingerprint(&mut header)?;
        if !header.is_at_attributes() {
            let help = r#"put a name with spaces or punctuation in quotes: `fn "a::b"`"#;
            return Err(header.expected("a fingerprint or a hint").with_help(help).into());
        }

        let index = self.names.find(&key).map_err(|reason| Obstacle::Stale(fault(reason)))?;
        let Some(body) = self.module.body(index) else {
            return Err(Obstacle::Stale(fault(format!("`{key}` is imported, so it has no code"))));
        };
        let actual = Fingerprint::of(&body);
        if written.is_some_and(|written| written != actual) {
            let message = format!("these hints were made for another build of `{key}`");
            return Err(Obstacle::Stale(fault(message)));
        }
        if written.is_none() && !lines.is_empty() {
            let help = format!("if the offsets are those of this build, write `fn {key} {actual}`");
            let message = "hints on instructions need their function's fingerprint";
            return Err(fault(message.to_owned()).with_help(help).into());
        }
        if self.functions.contains_key(&index) {
            let help = "put all its hints under one `fn` line";
            return Err(fault(format!("`{key}` appears twice")).with_help(help).into());
        }

        let mut draft = Draft::default();
        self.attributes(header, None, &mut draft)?;
        let code = instructions(&body);
        for &(mut line) in lines {
            let instruction = self.instruction(&mut line, &code)?;
            self.attributes(line, Some(instruction), &mut draft)?;
        }
        self.functions.insert(index, draft.hints);
        Ok(())
    }

    /// Consumes an offset, a mnemonic and perhaps a callee, all of which must match the code.
    fn instruction<'c>(
        &self,
        line: &mut Line<'_>,
        code: &'c [Instruction<'c>],
    ) -> Result<&'c Instruction<'c>, Obstacle> {
        let start = line.offset();
        let offset: u32 = line.number("`fn` or an offset").map_err(|f| f.with_help(LINES))?;
        let at_or_after = code.partition_point(|instruction| instruction.offset < offset);
        let nearest = &code[at_or_after.min(code.len() - 1)];
        let mnemonic = nearest.mnemonic();
        if nearest.offset != offset {
            let fault = Fault::new(start, format!("no instruction starts at offset {offset}"));
            let help = format!("a nearby one is `{} {mnemonic}`; {LISTING}", nearest.offset);
            return Err(fault.with_help(help).into());
        }
        if !line.eat_word(&mnemonic) {
            let expected = format!("`{mnemonic}`, the instruction at offset {offset}");
            return Err(line.expected(&expected).with_help(LISTING).into());
        }
        if let Some(callee) = nearest.callee()
            && !line.is_at_attributes()
        {
            let start = line.offset();
            let written = line.key()?;
            if self.names.find(&written) != Ok(callee) {
                let actual = self.names.key(callee);
                let message = format!("in this build the call is to `{actual}`, not `{written}`");
                return Err(Obstacle::Stale(Fault::new(start, message)));
            }
        }
        Ok(nearest)
    }

    /// Reads the rest of a line as the hints of an instruction, or else of the function.
    fn attributes(
        &self,
        mut line: Line<'_>,
        instruction: Option<&Instruction<'_>>,
        draft: &mut Draft,
    ) -> Result<(), Obstacle> {
        let (offset, site) = instruction.map_or((0, Site::Function), |i| (i.offset, i.site()));
        while !line.is_done() {
            let start = line.offset();
            let hint =
                Attribute::parse(&mut line, site)?.resolve(&self.names).map_err(Obstacle::Stale)?;
            site.check(&hint, self.module.functions.len()).map_err(|misfit| match misfit {
                Misfit::Site(_) => {
                    let place = instruction.map_or("fn".to_owned(), Instruction::mnemonic);
                    Fault::new(start, format!("this hint does not go on `{place}`"))
                        .with_help(misfit)
                }
                _ => Fault::new(start, misfit),
            })?;
            if !draft.taken.insert((offset, hint.kind())) {
                let fault = Fault::new(start, "this hint repeats or contradicts an earlier one");
                return Err(fault
                    .with_help("keep one hint of each kind per instruction or function")
                    .into());
            }
            draft.hints.set(offset, hint);
        }
        Ok(())
    }
}

fn read_version(mut line: Line<'_>) -> Result<(), Fault> {
    if !line.eat_word(FORMAT) {
        return Err(line.expected(&format!("`{FORMAT}`")));
    }
    let supported = format!("version {VERSION}, which this Sealift reads");
    line.word(&supported, |word| (word.parse() == Ok(VERSION)).then_some(()))?;
    if line.is_done() { Ok(()) } else { Err(line.expected("the end of the line")) }
}

fn read_fingerprint(line: &mut Line<'_>) -> Result<Option<Fingerprint>, Fault> {
    line.eat("@")
        .then(|| line.word("a fingerprint of 16 hex digits", Fingerprint::parse))
        .transpose()
}
