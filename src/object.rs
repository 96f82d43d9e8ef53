//! Object files, for linking a module into a program.

use sealift_targets::object::{self, LinkableObject};

use crate::Compilation;

impl Compilation {
    /// A position-independent ELF object and its C header, whose identifiers start with `name`. A
    /// Rust program uses the object through an [`ObjectFile`](crate::ObjectFile).
    pub fn object(&self, name: &str) -> LinkableObject {
        object::write(name, self.artifact(), &self.symbols())
    }
}
