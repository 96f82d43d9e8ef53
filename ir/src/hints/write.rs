//! Replacing the hint sections of a binary module.

use wasm_encoder::{CustomSection, Encode, Section, SectionId};
use wasmparser::{BinaryReader, Parser};

use super::{HintKind, Hints};

/// The size of the magic number and the version.
const HEADER_SIZE: usize = 8;

/// Bytes that cannot be split into the sections of a module.
#[derive(Clone, Debug, thiserror::Error)]
pub enum UnreadableModule {
    /// The magic number or the version is wrong.
    #[error("not a binary WebAssembly module")]
    Header,
    /// A section's size or name is malformed.
    #[error(transparent)]
    Section(#[from] wasmparser::Error),
}

impl Hints {
    /// A copy of `module` with these hints, just before its code section, in place of its own.
    /// Every other byte stays as it was, so empty hints strip the module.
    pub fn write_into(&self, module: &[u8]) -> Result<Vec<u8>, UnreadableModule> {
        if !Parser::is_core_wasm(module) {
            return Err(UnreadableModule::Header);
        }
        let mut reader = BinaryReader::new(module, 0);
        let mut output = Vec::with_capacity(module.len());
        output.extend_from_slice(reader.read_bytes(HEADER_SIZE)?);
        let mut unwritten = self.encode_sections();
        while !reader.eof() {
            let start = reader.current_position();
            let id = reader.read_u8()?;
            let mut contents = reader.read_reader()?;
            if id == u8::from(SectionId::Custom)
                && Self::is_section(contents.read_unlimited_string()?)
            {
                continue;
            }
            if id == u8::from(SectionId::Code) {
                output.append(&mut unwritten);
            }
            output.extend_from_slice(&module[start..reader.current_position()]);
        }
        output.append(&mut unwritten);
        Ok(output)
    }

    /// One custom section for each kind of hint in use.
    fn encode_sections(&self) -> Vec<u8> {
        let mut sections = Vec::new();
        for kind in HintKind::ALL {
            if let Some(data) = self.encode_section(kind) {
                let section = CustomSection { name: kind.section_name().into(), data: data.into() };
                section.append_to(&mut sections);
            }
        }
        sections
    }

    fn encode_section(&self, kind: HintKind) -> Option<Vec<u8>> {
        let functions: Vec<_> = self
            .functions()
            .map(|(index, hints)| (index, hints.of_kind(kind)))
            .filter(|(_, hints)| !hints.is_empty())
            .collect();
        if functions.is_empty() {
            return None;
        }
        let mut data = Vec::new();
        let mut payload = Vec::new();
        functions.len().encode(&mut data);
        for (index, hints) in functions {
            index.encode(&mut data);
            hints.len().encode(&mut data);
            for (offset, hint) in hints {
                payload.clear();
                hint.encode(&mut payload);
                offset.encode(&mut data);
                payload.as_slice().encode(&mut data);
            }
        }
        Some(data)
    }
}
