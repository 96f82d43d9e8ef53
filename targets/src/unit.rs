//! The pieces in which a module is compiled.

use sealift_ir::{Body, Module};
use sealift_lower::Symbol;

/// A piece of code that is compiled by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Unit {
    /// A body of a defined function, or an imported one's thunk.
    Function(u32, Body),
    /// The entry thunk of a canonical type.
    EntryThunk(u32),
}

impl Unit {
    /// The symbol by which other code refers to the unit; only the host calls an entry thunk.
    pub fn symbol(self) -> Option<Symbol> {
        match self {
            Self::Function(index, body) => Some(Symbol::Function(index, body)),
            Self::EntryThunk(_) => None,
        }
    }

    pub fn is_generic(self) -> bool {
        matches!(self, Self::Function(_, Body::Generic))
    }

    /// The size of the unit's Wasm code, which predicts the time to compile it.
    pub fn body_size(self, module: &Module) -> usize {
        match self {
            Self::Function(index, _) => module.body(index).map_or(0, |body| body.as_bytes().len()),
            Self::EntryThunk(_) => 0,
        }
    }

    /// The unit as an error message names it.
    pub fn describe(self, module: &Module) -> String {
        match self {
            Self::Function(index, _) => match module.function_name(index) {
                Some(name) => format!("function {index} ({name:?})"),
                None => format!("function {index}"),
            },
            Self::EntryThunk(index) => format!("the entry thunk of type {index}"),
        }
    }
}
