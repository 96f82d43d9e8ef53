//! Makes an instruction refer to a place in the same code.

use cranelift_codegen::binemit::Reloc;

/// aarch64 takes an address in units of 4 KiB whatever the system's page size is, so such a
/// reference is right wherever the code starts at a multiple of that.
const PAGE_BITS: u32 = 12;

/// The bits of an aarch64 call that hold its signed distance, in instructions.
const CALL_BITS: u32 = 26;

/// How far away, in bytes, the target of a reference may be.
pub(crate) fn reach(kind: Reloc) -> u32 {
    match kind {
        Reloc::Arm64Call => (4 << (CALL_BITS - 1)) - 4,
        _ => i32::MAX as u32,
    }
}

/// What the four bytes at `offset`, which were emitted as `blank`, become for `target`. That must
/// be within [reach].
pub(crate) fn aim(blank: u32, kind: Reloc, offset: u32, target: u32) -> u32 {
    let distance = target.wrapping_sub(offset);
    match kind {
        Reloc::X86CallPCRel4 | Reloc::X86PCRel4 => distance,
        Reloc::Arm64Call => blank | ((distance >> 2) % (1 << CALL_BITS)),
        // `adrp` holds a signed distance of 21 bits, with the lowest two apart from the rest.
        Reloc::Aarch64AdrPrelPgHi21 => {
            let pages = (target >> PAGE_BITS).wrapping_sub(offset >> PAGE_BITS);
            blank | (pages & 0b11) << 29 | (pages >> 2 & 0x7_ffff) << 5
        }
        Reloc::Aarch64AddAbsLo12Nc => blank | (target % (1 << PAGE_BITS)) << 10,
        _ => unreachable!("references to colocated symbols are relative, and {kind} is not"),
    }
}

/// The four bytes at `offset` in `code`.
pub(crate) fn field(code: &mut [u8], offset: u32) -> &mut [u8; 4] {
    code[offset as usize..].first_chunk_mut().expect("a relocation lies in its code")
}
