//! Names for the pieces of a module's code, by which profilers and debuggers show them.

use std::ops::Range;

use rustc_hash::FxHashMap;
use sealift_ir::{Body, Module};
use sealift_runtime::Printable;
use sealift_runtime::artifact::Artifact;

use crate::unit::Unit;

/// A function's body or a thunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeSymbol {
    /// Never empty, and without control characters, which tools would pass on to a terminal.
    pub name: String,
    /// Its part of the code.
    pub extent: Range<u32>,
}

/// Where each unit of a module lies in its code. Most loads never ask for their names.
#[derive(Clone, Debug)]
pub struct CodeLayout {
    pub(crate) extents: FxHashMap<Unit, Range<u32>>,
    pub(crate) imported_functions: u32,
}

impl CodeLayout {
    /// The symbols of the artifact that was compiled with this layout, in the order of their code.
    pub fn symbols(&self, artifact: &Artifact) -> Vec<CodeSymbol> {
        let function_name = |index| artifact.source_map.functions[index as usize].name.as_deref();
        let symbol = |(&unit, extent): (_, &Range<u32>)| CodeSymbol {
            name: name(unit, self.imported_functions, function_name),
            extent: extent.clone(),
        };
        let mut symbols: Vec<_> = self.extents.iter().map(symbol).collect();
        symbols.sort_by_key(|symbol| symbol.extent.start);
        symbols
    }
}

pub(crate) fn of_unit(module: &Module, unit: Unit, extent: Range<u32>) -> CodeSymbol {
    let name = name(unit, module.imported_functions, |index| module.function_name(index));
    CodeSymbol { name, extent }
}

fn name<'a>(
    unit: Unit,
    imported_functions: u32,
    function_name: impl Fn(u32) -> Option<&'a str>,
) -> String {
    let (index, suffix) = match unit {
        Unit::EntryThunk(ty) => return format!("type_{ty}.entry"),
        Unit::Function(index, _) if index < imported_functions => (index, ".import"),
        Unit::Function(index, Body::Main) => (index, ""),
        Unit::Function(index, Body::Generic) => (index, ".generic"),
        Unit::Function(index, Body::Reentry) => (index, ".reentry"),
    };
    // Tools take a leading `$` or `.` for an assembler's marker, and hide the symbol.
    match function_name(index).map(|name| name.trim_start_matches(['$', '.'])) {
        None | Some("") => format!("function_{index}{suffix}"),
        Some(name) => format!("{}{suffix}", Printable(name)),
    }
}
