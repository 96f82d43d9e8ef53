//! The tables that lie beside the code.

use super::{Handler, SourceMap, StackMaps};

/// What traps, exceptions and the collector need to know about some code.
#[derive(Default)]
pub struct CodeMap {
    /// The way back to the module.
    pub source_map: SourceMap,
    /// The calls that catch exceptions, by rising return address.
    pub handlers: Vec<Handler>,
    /// Where frames hold references.
    pub stack_maps: StackMaps,
}
