//! What functions are called in explanations.

use sealift_ir::Module;

use crate::Printable;
use crate::hints::{UnknownFunction, defined_functions};

/// A name is repeated at each call, and those of templates run to many thousands of characters.
const MAX_CHARACTERS: usize = 200;

/// A name for each function, which is [`Printable`] already.
pub(super) struct Names(Vec<String>);

impl Names {
    pub fn new(module: &Module) -> Self {
        let show = |index| match module.function_name(index).map(str::trim) {
            None | Some("") => format!("func[{index}]"),
            Some(name) => match name.char_indices().nth(MAX_CHARACTERS) {
                Some((end, _)) => format!("{}…", Printable(&name[..end])),
                None => Printable(name).to_string(),
            },
        };
        Self((0..module.functions.len() as u32).map(show).collect())
    }

    pub fn of(&self, function: u32) -> &str {
        &self.0[function as usize]
    }

    /// The functions that a user means by `wanted`, which may also be a name as it is shown.
    pub fn find(&self, module: &Module, wanted: &str) -> Result<Vec<u32>, UnknownFunction> {
        defined_functions(module, wanted).or_else(|unknown| {
            let shown = self.0.iter().position(|name| name == wanted);
            shown
                .and_then(|index| defined_functions(module, &index.to_string()).ok())
                .ok_or(unknown)
        })
    }
}
