//! Disassembles a body's machine code.

use std::fmt::Display;
use std::ops::Range;

use sealift_passes::Journal;
use yaxpeax_arch::{Decoder, LengthedInstruction, U8Reader};

use super::Explanation;
use crate::Target;

/// The size of a jump table's entries, and of an aarch64 instruction.
const WORD: usize = 4;

/// An instruction, or a word of data.
pub(super) struct Line {
    /// Its bytes, counted from the body's start.
    pub bytes: Range<u32>,
    /// The location of the Cranelift instruction that it is for.
    pub location: Option<u32>,
    pub text: String,
}

pub(super) fn disassemble(explanation: &Explanation, journal: &Journal) -> Vec<Line> {
    let (map, target) = (&journal.code, explanation.options.target);
    let code = &explanation.code[map.extent.start as usize..map.extent.end as usize];
    let mut lines = Vec::new();
    let mut add = |piece: Range<u32>, location, mut is_data: bool| {
        let mut start = piece.start;
        while start < piece.end {
            let bytes = &code[start as usize..piece.end as usize];
            let decoded = if is_data { None } else { decode(target, bytes) };
            let (length, text) = decoded.unwrap_or_else(|| data(bytes));
            let end = start + length as u32;
            // A jump table follows its jump, within the same piece.
            is_data |= text.starts_with("jmp r") || text.starts_with("br x");
            let base = if target == Target::X86_64 { end } else { start };
            let text = name_target(explanation, journal, base, &text).unwrap_or(text);
            lines.push(Line { bytes: start..end, location, text });
            start = end;
        }
    };
    let mut done = 0;
    for (piece, location) in &map.pieces {
        add(done..piece.start, None, false);
        add(piece.clone(), Some(*location), false);
        done = piece.end;
    }
    // The constants come last.
    add(done..code.len() as u32, None, true);
    lines
}

fn decode(target: Target, bytes: &[u8]) -> Option<(usize, String)> {
    fn show(length: usize, instruction: impl Display) -> (usize, String) {
        (length, instruction.to_string())
    }
    match target {
        Target::X86_64 => {
            let instruction =
                yaxpeax_x86::amd64::InstDecoder::default().decode_slice(bytes).ok()?;
            Some(show(instruction.len().to_const() as usize, instruction))
        }
        Target::Aarch64 => {
            let decoder = yaxpeax_arm::armv8::a64::InstDecoder::default();
            Some(show(WORD, decoder.decode(&mut U8Reader::new(bytes)).ok()?))
        }
    }
}

fn data(bytes: &[u8]) -> (usize, String) {
    match bytes.first_chunk::<WORD>() {
        Some(&word) => (WORD, format!(".long {:#010x}", u32::from_le_bytes(word))),
        None => (1, format!(".byte {:#04x}", bytes[0])),
    }
}

/// Replaces a distance from `base`, as in `jmp $+0x10`, by an offset in the body or another's name.
fn name_target(
    explanation: &Explanation,
    journal: &Journal,
    base: u32,
    text: &str,
) -> Option<String> {
    let (operation, distance) = text.split_once('$')?;
    let distance = i32::from_str_radix(&distance.replace("0x", ""), 16).ok()?;
    let extent = &journal.code.extent;
    let address = (extent.start + base).checked_add_signed(distance)?;
    let target = if extent.contains(&address) && !["call ", "bl "].contains(&operation) {
        format!("@{:x}", address - extent.start)
    } else {
        explanation.body_at(address).map_or_else(
            || format!("<import or table at {address:#x}>"),
            |index| format!("<{}>", explanation.body_name(&explanation.journals[index])),
        )
    };
    Some(format!("{operation}{target}"))
}
