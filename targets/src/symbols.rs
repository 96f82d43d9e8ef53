//! Names for the pieces of a module's code, by which profilers and debuggers show them.

use std::ops::Range;

use sealift_ir::{Body, Module};
use sealift_runtime::Printable;

use crate::unit::Unit;

/// A function's body or a thunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeSymbol {
    /// Never empty, and without control characters, which tools would pass on to a terminal.
    pub name: String,
    /// Its part of the code.
    pub extent: Range<u32>,
}

/// The symbols of linked units, in the order of their code.
pub(crate) fn of_units<'a>(
    module: &Module,
    extents: impl IntoIterator<Item = (&'a Unit, &'a Range<u32>)>,
) -> Vec<CodeSymbol> {
    let symbol = |(&unit, extent): (_, &Range<u32>)| CodeSymbol {
        name: name(module, unit),
        extent: extent.clone(),
    };
    let mut symbols: Vec<_> = extents.into_iter().map(symbol).collect();
    symbols.sort_by_key(|symbol| symbol.extent.start);
    symbols
}

fn name(module: &Module, unit: Unit) -> String {
    let (index, suffix) = match unit {
        Unit::EntryThunk(ty) => return format!("type_{ty}.entry"),
        Unit::Function(index, _) if index < module.imported_functions => (index, ".import"),
        Unit::Function(index, Body::Main) => (index, ""),
        Unit::Function(index, Body::Generic) => (index, ".generic"),
        Unit::Function(index, Body::Reentry) => (index, ".reentry"),
    };
    // Tools take a leading `$` or `.` for an assembler's marker, and hide the symbol.
    match module.function_name(index).map(|name| name.trim_start_matches(['$', '.'])) {
        None | Some("") => format!("function_{index}{suffix}"),
        Some(name) => format!("{}{suffix}", Printable(name)),
    }
}
