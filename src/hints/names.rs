//! How a hints file refers to functions: by name where that is unique, otherwise by index.

use std::collections::HashMap;
use std::fmt::{self, Write};

use sealift_ir::Module;

/// A reference to a function.
pub(super) enum Key<S> {
    Name(S),
    Index(u32),
}

/// Prints a name bare if it reads back as the same name, and otherwise as a quoted string.
impl<S: AsRef<str>> fmt::Display for Key<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Name(name) => name.as_ref(),
            Self::Index(index) => return write!(f, "{index}"),
        };
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_.$-".contains(c);
        if name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_plain) {
            return f.write_str(name);
        }
        f.write_char('"')?;
        for character in name.chars() {
            match character {
                '\0' => f.write_str(r"\00")?,
                '\'' => f.write_char(character)?,
                _ => write!(f, "{}", character.escape_debug())?,
            }
        }
        f.write_char('"')
    }
}

pub(super) struct Names<'a> {
    module: &'a Module,
    bearers: HashMap<&'a str, Vec<u32>>,
}

impl<'a> Names<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut bearers = HashMap::<_, Vec<_>>::new();
        for index in 0..module.functions.len() as u32 {
            if let Some(name) = module.function_name(index) {
                bearers.entry(name).or_default().push(index);
            }
        }
        Self { module, bearers }
    }

    /// The key of a function that exists.
    pub fn key(&self, index: u32) -> Key<&'a str> {
        let unique = self.module.function_name(index).filter(|name| self.bearers(name).len() == 1);
        unique.map_or(Key::Index(index), Key::Name)
    }

    /// The functions called `name`.
    fn bearers(&self, name: &str) -> &[u32] {
        self.bearers.get(name).map_or(&[], Vec::as_slice)
    }

    /// The one function that `key` refers to, or why there is none.
    pub fn find(&self, key: &Key<String>) -> Result<u32, String> {
        let candidates = match key {
            Key::Name(name) => self.bearers(name),
            Key::Index(index) if (*index as usize) < self.module.functions.len() => &[*index],
            Key::Index(_) => &[],
        };
        match candidates {
            [] => Err(format!("the module has no function `{key}`")),
            [index] => Ok(*index),
            [first, second, ..] => {
                Err(format!("`{key}` is ambiguous: functions {first} and {second} share the name"))
            }
        }
    }
}
