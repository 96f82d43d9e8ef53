//! The way back from machine code to the module.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::abi::TrapKind;

/// Maps the places where code can stop to positions in the module.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    /// Sorted by code offset. A call's return address can equal the offset of the trapping
    /// instruction after it; the two sites may come in either order.
    pub sites: Vec<Site>,
    /// The positions that sites and other positions refer to by index.
    pub positions: Vec<Position>,
    /// The symbol of each function, by function index.
    pub functions: Vec<FunctionSymbol>,
}

/// An instruction that can trap, or the return address of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// The offset of the instruction or return address in the code.
    pub code_offset: u32,
    /// What a fault here means, or `None` for a return address.
    pub trap: Option<TrapKind>,
    /// An index into [`SourceMap::positions`], or `None` in a thunk.
    pub position: Option<u32>,
}

/// An instruction of the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Position {
    /// The index of the function that holds it.
    pub function: u32,
    /// Its byte offset in the module.
    pub offset: u32,
    /// The index of the position of the call through which the function was inlined.
    pub caller: Option<u32>,
}

/// The name and extent of a function's code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionSymbol {
    /// The name that the module gives it.
    pub name: Option<String>,
    /// Its part of the code.
    pub code: Range<u32>,
}
