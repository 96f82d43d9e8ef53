//! The functions that a user asks for by name.

use sealift_ir::Module;
use wasmparser::ExternalKind;

/// A name or an index that belongs to no function with a body.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the module defines no function with the name or index {0:?}")]
pub struct UnknownFunction(pub String);

/// The functions with a body that have this name or index, or are exported under it.
pub(crate) fn defined_functions(
    module: &Module,
    wanted: &str,
) -> Result<Vec<u32>, UnknownFunction> {
    let export =
        module.exports.iter().find(|it| it.kind == ExternalKind::Func && it.name == wanted);
    let numbered = [export.map(|export| export.index), wanted.parse().ok()];
    let is_meant = |&index: &u32| {
        module.function_name(index) == Some(wanted) || numbered.contains(&Some(index))
    };
    let defined = module.imported_functions..module.functions.len() as u32;
    let found: Vec<_> = defined.filter(is_meant).collect();
    if found.is_empty() { Err(UnknownFunction(wanted.to_owned())) } else { Ok(found) }
}
