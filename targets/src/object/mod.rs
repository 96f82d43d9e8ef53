//! Writes a position-independent ELF object, and the C header that goes with it.
//!
//! The object refers to nothing outside itself. Its one global symbol is an [`ObjectFile`], which
//! the header's inline functions hand to the runtime.

mod header;
mod names;

use object::write::{self, Relocation, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationEncoding, RelocationFlags, RelocationKind,
    SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};
use sealift_runtime::abi::Target;
use sealift_runtime::artifact::Artifact;
use sealift_runtime::{ObjectFile, stored};

use self::header::Header;
use crate::CodeSymbol;

/// The unit in which aarch64 code counts the distance to its tables, whatever the system's page.
const CODE_ALIGNMENT: u64 = 4 << 10;

/// A module as a C compiler and a linker take it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkableObject {
    /// The contents of `NAME.o`.
    pub elf: Vec<u8>,
    /// The contents of `NAME.h`.
    pub header: String,
}

impl LinkableObject {
    /// What every header starts with, so that it can be told from one that a person wrote.
    pub const HEADER_MARK: &str = "/* Made by `sealift compile --emit obj`.";
}

/// Makes an object whose identifiers start with `name`, as far as C allows that.
pub fn write(name: &str, artifact: &Artifact, symbols: &[CodeSymbol]) -> LinkableObject {
    let prefix = &names::prefix(name);
    let header = Header { prefix, info: &artifact.info };
    let elf = elf(prefix, header.interface(), artifact, symbols);
    LinkableObject { elf: elf.expect("ELF can express all of it"), header: header.to_string() }
}

fn elf(
    prefix: &str,
    interface: u64,
    artifact: &Artifact,
    symbols: &[CodeSymbol],
) -> write::Result<Vec<u8>> {
    let architecture = match artifact.info.target {
        Target::X86_64 => Architecture::X86_64,
        Target::Aarch64 => Architecture::Aarch64,
    };
    let mut file = write::Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
    let description = stored::describe(artifact);
    let record = ObjectFile::encode(interface, artifact.code.len(), description.len());
    let [text, rodata, data] =
        [StandardSection::Text, StandardSection::ReadOnlyData, StandardSection::Data]
            .map(|section| file.section_id(section));
    file.set_section_data(text, &artifact.code, CODE_ALIGNMENT);
    file.set_section_data(rodata, description, 1);
    file.set_section_data(data, record, align_of::<ObjectFile>() as u64);
    // Without this note, linkers make the program's stack executable.
    file.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);

    for (offset, section) in
        [(ObjectFile::CODE_ADDRESS, text), (ObjectFile::DESCRIPTION_ADDRESS, rodata)]
    {
        let (kind, encoding) = (RelocationKind::Absolute, RelocationEncoding::Generic);
        let flags = RelocationFlags::Generic { kind, encoding, size: 64 };
        let symbol = file.section_symbol(section);
        file.add_relocation(data, Relocation { offset: offset as u64, symbol, addend: 0, flags })?;
    }

    let record = Symbol {
        name: format!("{prefix}_object").into(),
        value: 0,
        size: size_of::<ObjectFile>() as u64,
        kind: SymbolKind::Data,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Section(data),
        flags: SymbolFlags::None,
    };
    for CodeSymbol { name, extent } in symbols {
        file.add_symbol(Symbol {
            // The program and its other modules may well have a `malloc` of their own.
            name: format!("{prefix}::{name}").into(),
            value: extent.start.into(),
            size: extent.len() as u64,
            kind: SymbolKind::Text,
            scope: SymbolScope::Compilation,
            section: SymbolSection::Section(text),
            ..record
        });
    }
    file.add_symbol(record);
    file.write()
}
