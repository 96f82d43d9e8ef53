//! Writes a module's hints as a hints file.

use std::collections::{BTreeMap, BTreeSet};

use sealift_ir::Module;
use sealift_ir::hints::{Hint, Site};

use super::code::{Fingerprint, Instruction, instructions};
use super::names::Key;
use super::{Attributes, FORMAT, UnknownFunction, VERSION, defined_functions};

const LEGEND: &str = "\
// A line names a function, or an instruction by its byte offset. Hints follow on the same line:
// likely, unlikely, freq = 16, never_opt, always_opt or targets(f: 0.73), each within #[ ].
";

/// What a [`Listing`] covers.
#[derive(Clone, Copy, Debug)]
pub enum Selection<'a> {
    /// The functions and instructions that have hints.
    Hinted,
    /// The functions with these names, exports or indices, and each instruction worth a hint.
    Functions(&'a [String]),
    /// Every function, and every instruction worth a hint.
    All,
}

/// A module's hints as text.
#[derive(Debug)]
pub struct Listing {
    /// The hints file.
    pub text: String,
    /// The hints that were left out, because they do not fit the code.
    pub omissions: Vec<Omission>,
}

/// A hint in a binary that a hints file cannot hold, and that the compiler cannot use.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("left out a hint at offset {offset} of function {function}: {reason}")]
pub struct Omission {
    /// The function's index.
    pub function: u32,
    /// The offset in its body.
    pub offset: u32,
    /// Why the hint does not fit.
    pub reason: String,
}

/// Writes the selected hints of `module` as a hints file.
pub fn show(module: &Module, selection: Selection<'_>) -> Result<Listing, UnknownFunction> {
    let mut printer = Printer {
        module,
        attributes: Attributes::new(module),
        lists_unhinted: !matches!(selection, Selection::Hinted),
        listing: Listing { text: format!("{FORMAT} {VERSION}\n{LEGEND}"), omissions: Vec::new() },
    };
    for index in printer.select(selection)? {
        printer.function(index);
    }
    Ok(printer.listing)
}

struct Printer<'a> {
    module: &'a Module,
    attributes: Attributes<'a>,
    lists_unhinted: bool,
    listing: Listing,
}

/// The hints of one function that have yet to be printed, by offset.
struct Pending {
    function: u32,
    hints: BTreeMap<u32, Vec<Hint>>,
}

impl Printer<'_> {
    fn select(&self, selection: Selection<'_>) -> Result<BTreeSet<u32>, UnknownFunction> {
        let defined = self.module.imported_functions..self.module.functions.len() as u32;
        let hinted = self.module.hints.functions().map(|(index, _)| index);
        match selection {
            Selection::Hinted => Ok(hinted.collect()),
            Selection::All => Ok(hinted.chain(defined).collect()),
            Selection::Functions(wanted) => {
                let found = wanted.iter().map(|name| defined_functions(self.module, name));
                Ok(found.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
            }
        }
    }

    fn function(&mut self, index: u32) {
        let mut pending = Pending { function: index, hints: BTreeMap::new() };
        for (offset, hint) in self.module.hints.function(index).all() {
            pending.hints.entry(offset).or_default().push(hint);
        }
        let exists = (index as usize) < self.module.functions.len();
        let Some(body) = exists.then(|| self.module.body(index)).flatten() else {
            return self.omit_rest(pending, "the module defines no such function");
        };

        let key = self.attributes.names.key(index);
        let attributes = self.attributes(&mut pending, 0, Site::Function);
        let shared_name = match (&key, self.module.function_name(index)) {
            (Key::Index(_), Some(name)) => format!(" // {}", Key::Name(name)),
            _ => String::new(),
        };
        let fingerprint = Fingerprint::of(&body);
        self.listing.text += &format!("\nfn {key} {fingerprint}{attributes}{shared_name}\n");

        let mut previous = None;
        for instruction in &instructions(&body) {
            let attributes = self.attributes(&mut pending, instruction.offset, instruction.site());
            if !attributes.is_empty()
                || self.lists_unhinted && instruction.is_worth_hinting(previous)
            {
                self.instruction(instruction, &attributes);
            }
            previous = Some(instruction);
        }
        self.omit_rest(pending, "no instruction starts there");
    }

    fn instruction(&mut self, instruction: &Instruction<'_>, attributes: &str) {
        let (offset, mnemonic) = (instruction.offset, instruction.mnemonic());
        let callee =
            instruction.callee().map(|index| format!(" {}", self.attributes.names.key(index)));
        let callee = callee.unwrap_or_default();
        self.listing.text += &format!("{offset:6} {mnemonic}{callee}{attributes}\n");
    }

    /// Takes the hints at `offset`, and prints each after a space.
    fn attributes(&mut self, pending: &mut Pending, offset: u32, site: Site) -> String {
        let mut text = String::new();
        for hint in pending.hints.remove(&offset).unwrap_or_default() {
            match self.attributes.print(&hint, site) {
                Ok(attribute) => text += &format!(" {attribute}"),
                Err(misfit) => self.omit(pending.function, offset, misfit.to_string()),
            }
        }
        text
    }

    fn omit_rest(&mut self, pending: Pending, reason: &str) {
        for offset in pending.hints.into_keys() {
            self.omit(pending.function, offset, reason.to_owned());
        }
    }

    fn omit(&mut self, function: u32, offset: u32, reason: String) {
        self.listing.omissions.push(Omission { function, offset, reason });
    }
}
