//! The outer format of a precompiled module, which every release reads.
//!
//! ```text
//! | magic | version | checksum | abi | sizes | target | options | wasm | description | 0… | code |
//! ```
//!
//! All numbers are little-endian `u64`s. The checksum is the XXH3 of all that follows it. There are
//! five sizes, one for each part, and the code starts at a multiple of 64 KiB. What the description
//! and the code mean depends on `abi`; nothing else does.

use std::ops::Range;

use sealift_runtime::stored::PAGE_ALIGNMENT;
use twox_hash::XxHash3_64;

use super::Defect;

pub(super) const MAGIC: [u8; 8] = *b"\0sealift";
pub(super) const VERSION: u64 = 1;

const WORD: usize = size_of::<u64>();
const CHECKSUM: Range<usize> = 2 * WORD..3 * WORD;
const PARTS: usize = 5;
const HEADER_SIZE: usize = (4 + PARTS) * WORD;
const CODE_ALIGNMENT: usize = 64 << 10;
const _: () = assert!(CODE_ALIGNMENT.is_multiple_of(PAGE_ALIGNMENT));

/// What a file holds. A part is given by its bytes or by its range in the file.
pub(super) struct Container<Part> {
    /// Identifies the compiler and runtime that made the description and the code.
    pub abi: u64,
    /// The triple of the system that the code is for.
    pub target: Part,
    /// What [`super::options`] wrote.
    pub options: Part,
    /// The module in the binary format.
    pub wasm: Part,
    pub description: Part,
    pub code: Part,
}

impl Container<&[u8]> {
    pub fn write(&self) -> Vec<u8> {
        let parts = [self.target, self.options, self.wasm, self.description, self.code];
        let ranges = lay_out(parts.map(<[u8]>::len)).expect("the parts are all in memory");
        let sizes = parts.map(|part| part.len() as u64);
        let words = [u64::from_le_bytes(MAGIC), VERSION, 0, self.abi].into_iter().chain(sizes);

        let mut file = Vec::with_capacity(ranges[PARTS - 1].end);
        file.extend(words.flat_map(u64::to_le_bytes));
        for (part, range) in parts.into_iter().zip(ranges) {
            file.resize(range.start, 0);
            file.extend_from_slice(part);
        }
        let checksum = checksum_of(&file);
        file[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
        file
    }
}

impl Container<Range<usize>> {
    /// Finds the parts of a file, and checks that it is whole and unaltered.
    pub fn read(file: &[u8]) -> Result<Self, Defect> {
        if !file.starts_with(&MAGIC[..file.len().clamp(1, WORD)]) {
            return Err(Defect::OtherFormat);
        }
        let Some(&header) = file.as_chunks::<WORD>().0.first_chunk::<{ HEADER_SIZE / WORD }>()
        else {
            return Err(Defect::Truncated { found: file.len(), expected: HEADER_SIZE });
        };
        let [_, version, checksum, abi, sizes @ ..] = header.map(u64::from_le_bytes);
        if version != VERSION {
            return Err(Defect::Version(version));
        }
        let [target, options, wasm, description, code] =
            lay_out(sizes.map(|size| size as usize)).ok_or(Defect::Altered)?;
        if file.len() < code.end {
            return Err(Defect::Truncated { found: file.len(), expected: code.end });
        }
        if file.len() > code.end || checksum != checksum_of(file) {
            return Err(Defect::Altered);
        }
        Ok(Self { abi, target, options, wasm, description, code })
    }
}

/// Where parts of these sizes lie, unless that overflows.
fn lay_out(sizes: [usize; PARTS]) -> Option<[Range<usize>; PARTS]> {
    let mut ranges = [const { 0..0 }; PARTS];
    let mut end = HEADER_SIZE;
    for (index, size) in sizes.into_iter().enumerate() {
        let alignment = if index == PARTS - 1 { CODE_ALIGNMENT } else { 1 };
        let start = end.checked_next_multiple_of(alignment)?;
        end = start.checked_add(size)?;
        ranges[index] = start..end;
    }
    Some(ranges)
}

fn checksum_of(file: &[u8]) -> u64 {
    XxHash3_64::oneshot(&file[CHECKSUM.end..])
}
