//! Writes a standalone executable: the launcher, with an artifact in two more loadable segments.
//!
//! ```text
//! | launcher | payload (read-only) | code (executable) | symbols |
//! ```
//!
//! The launcher has no room for more program headers, and `strip` breaks a file whose table of them
//! has moved. So the new ones replace two that the launcher can spare. In the added part each
//! address equals its file offset.

mod sections;

use std::ops::Range;

use object::elf::{self, FileHeader64, ProgramFlags, ProgramHeader64, ProgramType};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian as LE, U32, pod};
use sealift_runtime::abi::Target;
use sealift_runtime::artifact::Artifact;
use sealift_runtime::command::Bounds;
use sealift_runtime::stored::PAGE_ALIGNMENT;
use sealift_runtime::{standalone, wasi};

use self::sections::word;
use crate::CodeSymbol;

/// Tools find the notes by their sections too, and the launcher never unwinds.
const SPARE_SEGMENTS: [ProgramType; 2] = [elf::PT_NOTE, elf::PT_GNU_EH_FRAME];

/// Why an executable could not be made.
#[derive(Debug, thiserror::Error)]
pub enum ExecutableError {
    /// The launcher cannot be read as ELF.
    #[error("the launcher is not a 64-bit ELF file: {0}")]
    NotElf(#[from] object::Error),
    /// The launcher is another kind of ELF file.
    #[error("the launcher has no program headers to spare")]
    NoRoom,
    /// The launcher is for another target than the code.
    #[error("the launcher is not for {0}")]
    ForeignLauncher(Target),
    /// The artifact or the configuration cannot be encoded.
    #[error(transparent)]
    Payload(#[from] sealift_runtime::Error),
}

/// The bytes of an executable that runs `artifact` as a WASI command with what `config` grants.
pub fn write(
    launcher: &[u8],
    artifact: &Artifact,
    symbols: &[CodeSymbol],
    config: &wasi::Config,
    bounds: Bounds,
) -> Result<Vec<u8>, ExecutableError> {
    let header = FileHeader64::<LE>::parse(launcher)?;
    if header.e_machine(LE) != elf_machine(artifact.info.target) {
        return Err(ExecutableError::ForeignLauncher(artifact.info.target));
    }
    let mut segments = header.program_headers(LE, launcher)?.to_vec();
    for spare in SPARE_SEGMENTS {
        let index = segments.iter().rposition(|segment| segment.p_type(LE) == spare);
        segments.remove(index.ok_or(ExecutableError::NoRoom)?);
    }
    let payload = standalone::payload(artifact, config, bounds)?;

    let ends = segments.iter().map(|segment| (segment.p_vaddr(LE) + segment.p_memsz(LE)) as usize);
    let after = |end: usize, bytes: &[u8]| {
        let start = end.next_multiple_of(PAGE_ALIGNMENT);
        start..start + bytes.len()
    };
    let payload_range = after(ends.fold(launcher.len(), usize::max), &payload);
    let code_range = after(payload_range.end, &artifact.code);
    segments.push(loadable(&payload_range, elf::PF_R));
    segments.push(loadable(&code_range, elf::PF_R | elf::PF_X));

    let mut file = vec![0; code_range.end];
    for (start, bytes) in [
        (0, launcher),
        (header.e_phoff(LE) as usize, pod::bytes_of_slice(&segments)),
        (payload_range.start, &payload),
        (code_range.start, &artifact.code),
    ] {
        file[start..][..bytes.len()].copy_from_slice(bytes);
    }
    sections::append(&mut file, payload_range, code_range, symbols)?;
    Ok(file)
}

/// The number by which ELF files name a target's architecture.
fn elf_machine(target: Target) -> elf::Machine {
    match target {
        Target::X86_64 => elf::EM_X86_64,
        Target::Aarch64 => elf::EM_AARCH64,
    }
}

fn loadable(range: &Range<usize>, flags: ProgramFlags) -> ProgramHeader64<LE> {
    ProgramHeader64 {
        p_type: U32::new(LE, elf::PT_LOAD),
        p_flags: U32::new(LE, flags),
        p_offset: word(range.start),
        p_vaddr: word(range.start),
        p_paddr: word(range.start),
        p_filesz: word(range.len()),
        p_memsz: word(range.len()),
        p_align: word(PAGE_ALIGNMENT),
    }
}
