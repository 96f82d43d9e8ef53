//! Fills in the two instructions with which aarch64 code takes a symbol's address.
//!
//! Cranelift's linker knows only calls. These count in units of 4 KiB whatever the system's page
//! size is, so they are right wherever the image starts at a multiple of that.

use cranelift_codegen::binemit::Reloc;

const PAGE_BITS: u32 = 12;

/// Makes the instruction at `offset` in `code` refer to the place `target` in it.
pub(crate) fn patch(code: &mut [u8], offset: u32, kind: Reloc, target: u32) {
    let fields = match kind {
        // `adrp` holds a signed distance of 21 bits, with the lowest two apart from the rest.
        Reloc::Aarch64AdrPrelPgHi21 => {
            let pages = (target >> PAGE_BITS).wrapping_sub(offset >> PAGE_BITS);
            (pages & 0b11) << 29 | (pages >> 2 & 0x7_ffff) << 5
        }
        Reloc::Aarch64AddAbsLo12Nc => (target % (1 << PAGE_BITS)) << 10,
        _ => unreachable!("references to colocated symbols are relative, and {kind} is not"),
    };
    let instruction = code[offset as usize..].first_chunk_mut().expect("it lies in the code");
    *instruction = (u32::from_le_bytes(*instruction) | fields).to_le_bytes();
}
