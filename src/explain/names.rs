//! What functions are called in explanations.

use sealift_ir::Module;
use wasmparser::{ExternalKind, TypeRef};

use crate::Printable;
use crate::hints::UnknownFunction;

/// A name is repeated at each call, and those of templates run to many thousands of characters.
const MAX_CHARACTERS: usize = 200;

/// For each function its own name, or else the one that it is imported or exported under. The
/// names are [`Printable`] already.
pub(super) struct Names(Vec<String>);

impl Names {
    pub fn new(module: &Module) -> Self {
        let indices = 0..module.functions.len() as u32;
        let mut names: Vec<_> = indices.map(|index| module.function_name(index)).collect();
        let imports = module.imports.iter().filter(|it| matches!(it.ty, TypeRef::Func(_)));
        let imported = (0..).zip(imports.map(|import| import.name.as_str()));
        for (index, name) in imported.chain(exports(module)) {
            names[index as usize].get_or_insert(name);
        }
        let show = |(index, name): (usize, Option<&str>)| match name.map(str::trim) {
            None | Some("") => format!("func[{index}]"),
            Some(name) => match name.char_indices().nth(MAX_CHARACTERS) {
                Some((end, _)) => format!("{}…", Printable(&name[..end])),
                None => Printable(name).to_string(),
            },
        };
        Self(names.into_iter().enumerate().map(show).collect())
    }

    pub fn of(&self, function: u32) -> &str {
        &self.0[function as usize]
    }

    /// The defined functions that have this name or index, or are exported or shown under it.
    pub fn find(&self, module: &Module, wanted: &str) -> Result<Vec<u32>, UnknownFunction> {
        let exported = exports(module).find(|&(_, name)| name == wanted).map(|(index, _)| index);
        let matches = |&index: &u32| {
            [module.function_name(index), Some(self.of(index))].contains(&Some(wanted))
                || [exported, wanted.parse().ok()].contains(&Some(index))
        };
        let defined = module.imported_functions..module.functions.len() as u32;
        let found: Vec<_> = defined.filter(matches).collect();
        if found.is_empty() { Err(UnknownFunction(wanted.to_owned())) } else { Ok(found) }
    }
}

fn exports(module: &Module) -> impl Iterator<Item = (u32, &str)> {
    let functions = module.exports.iter().filter(|export| export.kind == ExternalKind::Func);
    functions.map(|export| (export.index, export.name.as_str()))
}
