//! Reading a hint section: `vec(funcidx, vec(offset, size, payload))`.

use wasmparser::BinaryReader;

use super::{Hint, HintKind, Hints};

/// A hint section that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed hint section {section:?} at offset {offset:#x}: {cause}")]
pub struct MalformedHints {
    /// The name of the section.
    pub section: String,
    /// Where in the module the fault is.
    pub offset: u64,
    /// What is wrong there.
    pub cause: String,
}

impl Hints {
    /// Adds the hints of the custom section `name`, whose contents `data` start at
    /// `offset_in_module`. If any part of it is malformed, none is added.
    pub fn read_section(
        &mut self,
        name: &str,
        data: &[u8],
        offset_in_module: u64,
    ) -> Result<(), MalformedHints> {
        let entries = HintKind::from_section_name(name)
            .ok_or_else(|| Fault::new(offset_in_module, "no kind of hint has this name"))
            .and_then(|kind| read_any_layout(kind, BinaryReader::new(data, offset_in_module)))
            .map_err(|Fault { offset, cause }| MalformedHints {
                section: name.to_owned(),
                offset,
                cause,
            })?;
        for Entry { function, offset, hint } in entries {
            self.function_mut(function).set(offset, hint);
        }
        Ok(())
    }
}

struct Entry {
    function: u32,
    offset: u32,
    hint: Hint,
}

/// A [`MalformedHints`] that has yet to learn its section.
struct Fault {
    offset: u64,
    cause: String,
}

impl Fault {
    fn new(offset: u64, cause: impl ToString) -> Self {
        Self { offset, cause: cause.to_string() }
    }
}

impl From<wasmparser::Error> for Fault {
    fn from(error: wasmparser::Error) -> Self {
        Self::new(error.offset(), error.message())
    }
}

#[derive(Clone, Copy)]
enum Layout {
    /// Each function has a vector of hints.
    Counted,
    /// Each function has one hint and no count, which is how V8 writes priorities.
    Single,
}

fn read_any_layout(kind: HintKind, reader: BinaryReader<'_>) -> Result<Vec<Entry>, Fault> {
    if kind != HintKind::Priority {
        return read_entries(kind, Layout::Counted, reader);
    }
    // One layout has the offset 0 where the other has the count 1, so the wrong one fails at
    // once, and the fault that lies further in is the real one.
    read_entries(kind, Layout::Single, reader.clone()).or_else(|single| {
        read_entries(kind, Layout::Counted, reader)
            .map_err(|counted| if single.offset > counted.offset { single } else { counted })
    })
}

fn read_entries(
    kind: HintKind,
    layout: Layout,
    mut reader: BinaryReader<'_>,
) -> Result<Vec<Entry>, Fault> {
    let mut entries = Vec::new();
    let mut last_function = None;
    for _ in 0..reader.read_var_u32()? {
        let function = read_rising(&mut reader, &mut last_function, "function index")?;
        let count = match layout {
            Layout::Counted => reader.read_var_u32()?,
            Layout::Single => 1,
        };
        let mut last_offset = None;
        for _ in 0..count {
            let start = reader.original_position();
            let offset = read_rising(&mut reader, &mut last_offset, "instruction offset")?;
            if kind == HintKind::Priority && offset != 0 {
                return Err(Fault::new(start, "a priority must have the instruction offset 0"));
            }
            entries.push(Entry { function, offset, hint: read_hint(kind, &mut reader)? });
        }
    }
    if !reader.eof() {
        return Err(Fault::new(reader.original_position(), "unexpected bytes after the last hint"));
    }
    Ok(entries)
}

/// Reads a key of a list that must be sorted and free of duplicates.
fn read_rising(
    reader: &mut BinaryReader<'_>,
    last: &mut Option<u32>,
    what: &str,
) -> Result<u32, Fault> {
    let start = reader.original_position();
    let key = reader.read_var_u32()?;
    if last.replace(key) >= Some(key) {
        return Err(Fault::new(start, format!("{what} {key} is repeated or out of order")));
    }
    Ok(key)
}

fn read_hint(kind: HintKind, reader: &mut BinaryReader<'_>) -> Result<Hint, Fault> {
    let size = reader.read_var_u32()?;
    let start = reader.original_position();
    Hint::decode(kind, reader.read_bytes(size as usize)?).map_err(|cause| Fault::new(start, cause))
}
