//! Writes a standalone executable: the launcher, with an artifact in two more loadable segments.
//!
//! ```text
//! | launcher | program headers, payload (read-only) | code (executable) |
//! ```
//!
//! The launcher has no room for more program headers, so the whole table moves. In the added part
//! each address equals its file offset, which is how kernels before 5.18 find that table.

use object::elf::{self, FileHeader64, ProgramFlags, ProgramHeader64, ProgramType};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian as LE, U32, U64, pod};
use sealift_runtime::abi::Target;
use sealift_runtime::artifact::Artifact;
use sealift_runtime::{standalone, wasi};

/// The largest page size of the supported systems.
const PAGE: usize = 64 << 10;

/// Two loadable segments, and the two by which the launcher finds their contents.
const ADDED_SEGMENTS: usize = 4;

/// Why an executable could not be made.
#[derive(Debug, thiserror::Error)]
pub enum ExecutableError {
    /// The launcher cannot be read as ELF.
    #[error("the launcher is not a 64-bit ELF file: {0}")]
    NotElf(#[from] object::Error),
    /// The launcher is another kind of ELF file.
    #[error("the launcher is not a position-independent executable")]
    NotPositionIndependent,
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
    config: &wasi::Config,
) -> Result<Vec<u8>, ExecutableError> {
    let mut header = *FileHeader64::<LE>::parse(launcher)?;
    if header.e_machine(LE) != elf_machine(artifact.info.target) {
        return Err(ExecutableError::ForeignLauncher(artifact.info.target));
    }
    let mut segments = header.program_headers(LE, launcher)?.to_vec();
    let table_index = segments.iter().position(|segment| segment.p_type(LE) == elf::PT_PHDR);
    let (elf::ET_DYN, Some(table_index)) = (header.e_type(LE), table_index) else {
        return Err(ExecutableError::NotPositionIndependent);
    };
    let payload = standalone::payload(artifact, config)?;

    let ends = segments.iter().map(|segment| (segment.p_vaddr(LE) + segment.p_memsz(LE)) as usize);
    let table_start = ends.fold(launcher.len(), usize::max).next_multiple_of(PAGE);
    let table_size = (segments.len() + ADDED_SEGMENTS) * size_of::<ProgramHeader64<LE>>();
    let payload_start = table_start + table_size;
    let code_start = (payload_start + payload.len()).next_multiple_of(PAGE);
    let code_size = artifact.code.len();

    let (read, execute) = (elf::PF_R, elf::PF_R | elf::PF_X);
    segments[table_index] = segment(elf::PT_PHDR, read, table_start, table_size);
    let added: [_; ADDED_SEGMENTS] = [
        segment(elf::PT_LOAD, read, table_start, table_size + payload.len()),
        segment(elf::PT_LOAD, execute, code_start, code_size),
        segment(ProgramType(standalone::PAYLOAD_SEGMENT), read, payload_start, payload.len()),
        segment(ProgramType(standalone::CODE_SEGMENT), execute, code_start, code_size),
    ];
    segments.extend(added);

    header.e_phoff.set(LE, table_start as u64);
    header.e_phnum.set(LE, segments.len() as u16);
    // Given sections, `strip` would rebuild the file from them and lose the added segments.
    header.e_shoff.set(LE, 0);
    header.e_shnum.set(LE, 0);
    header.e_shstrndx.set(LE, elf::SHN_UNDEF);

    let mut file = vec![0; code_start + code_size];
    for (start, bytes) in [
        (0, launcher),
        (0, pod::bytes_of(&header)),
        (table_start, pod::bytes_of_slice(&segments)),
        (payload_start, &payload),
        (code_start, &artifact.code),
    ] {
        file[start..][..bytes.len()].copy_from_slice(bytes);
    }
    Ok(file)
}

/// The number by which ELF files name a target's architecture.
pub(crate) fn elf_machine(target: Target) -> elf::Machine {
    match target {
        Target::X86_64 => elf::EM_X86_64,
        Target::Aarch64 => elf::EM_AARCH64,
    }
}

fn segment(ty: ProgramType, flags: ProgramFlags, start: usize, size: usize) -> ProgramHeader64<LE> {
    let word = |value: usize| U64::new(LE, value as u64);
    ProgramHeader64 {
        p_type: U32::new(LE, ty),
        p_flags: U32::new(LE, flags),
        p_offset: word(start),
        p_vaddr: word(start),
        p_paddr: word(start),
        p_filesz: word(size),
        p_memsz: word(size),
        p_align: word(if ty == elf::PT_LOAD { PAGE } else { align_of::<u64>() }),
    }
}
