//! Gives an executable the sections in which profilers and debuggers find its symbols.

use std::ops::Range;

use object::elf::{self, FileHeader64, SectionHeader64, Sym64, SymbolInfo, SymbolSection};
use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as LE, U16, U32, U64, pod};
use twox_hash::XxHash64;

use crate::CodeSymbol;

/// The name, the sizes and the type that come before a build id in its note.
const NOTE_HEADER_SIZE: usize = 16;

/// Appends a symbol table to `file`, and a section table that extends the launcher's. The payload
/// and the code are in these ranges of both the file and the address space.
pub(super) fn append(
    file: &mut Vec<u8>,
    payload: Range<usize>,
    code: Range<usize>,
    symbols: &[CodeSymbol],
) -> object::Result<()> {
    let mut header = *FileHeader64::<LE>::parse(&**file)?;
    let launcher = header.sections(LE, &**file)?;
    let build_id = launcher.section_by_name(LE, b".note.gnu.build-id").map(|(_, note)| {
        let start = note.sh_offset(LE) as usize;
        start + NOTE_HEADER_SIZE..start + note.sh_size(LE) as usize
    });
    let names_index = header.section_strings_index(LE, &**file)?;
    let names = launcher.section(names_index)?.data(LE, &**file)?.to_vec();
    let mut table = Table { sections: launcher.iter().copied().collect(), names };

    table.add_loaded(".rodata.wasm", payload, elf::SHF_ALLOC);
    let text = table.add_loaded(".text.wasm", code.clone(), elf::SHF_ALLOC | elf::SHF_EXECINSTR);
    let (entries, strings) = symbol_table(symbols, text, code.start);
    let strings = table.add(".strtab", elf::SHT_STRTAB, put(file, &strings));
    let index = table.add(".symtab", elf::SHT_SYMTAB, put(file, pod::bytes_of_slice(&entries)));
    let symtab = &mut table.sections[index];
    symtab.sh_link.set(LE, strings as u32);
    // The number of local symbols.
    symtab.sh_info.set(LE, entries.len() as u32);
    symtab.sh_entsize.set(LE, size_of::<Sym64<LE>>() as u64);

    let names = put(file, &table.names);
    table.sections[names_index.0].sh_offset.set(LE, names.start as u64);
    table.sections[names_index.0].sh_size.set(LE, names.len() as u64);
    header.e_shoff.set(LE, put(file, pod::bytes_of_slice(&table.sections)).start as u64);
    header.e_shnum.set(LE, table.sections.len() as u16);
    file[..size_of_val(&header)].copy_from_slice(pod::bytes_of(&header));

    // `perf` keeps symbols by build id, and would mix up executables that had the launcher's.
    let hash = XxHash64::oneshot(0, file).to_le_bytes();
    file[build_id.unwrap_or_default()].iter_mut().zip(hash).for_each(|(byte, new)| *byte = new);
    Ok(())
}

struct Table {
    sections: Vec<SectionHeader64<LE>>,
    names: Vec<u8>,
}

impl Table {
    /// Adds a section that is only in the file, and returns its index.
    fn add(&mut self, name: &str, ty: elf::SectionType, range: Range<usize>) -> usize {
        self.sections.push(SectionHeader64 {
            sh_name: add_string(&mut self.names, name),
            sh_type: U32::new(LE, ty),
            sh_offset: word(range.start),
            sh_size: word(range.len()),
            sh_addralign: word(1),
            // The first section is all zeros.
            ..self.sections[0]
        });
        self.sections.len() - 1
    }

    fn add_loaded(&mut self, name: &str, range: Range<usize>, flags: elf::SectionFlags) -> usize {
        let index = self.add(name, elf::SHT_PROGBITS, range.clone());
        self.sections[index].sh_addr = word(range.start);
        self.sections[index].sh_flags.set(LE, flags);
        index
    }
}

/// The entries and their strings, for code at `address` in the section `text`.
fn symbol_table(symbols: &[CodeSymbol], text: usize, address: usize) -> (Vec<Sym64<LE>>, Vec<u8>) {
    let (mut entries, mut strings) = (vec![Sym64::default()], vec![0]);
    entries.extend(symbols.iter().map(|CodeSymbol { name, extent }| Sym64 {
        st_name: add_string(&mut strings, name),
        st_info: SymbolInfo::new(elf::STB_LOCAL, elf::STT_FUNC),
        st_shndx: U16::new(LE, SymbolSection(text as u16)),
        st_value: word(address + extent.start as usize),
        st_size: word(extent.len()),
        ..Sym64::default()
    }));
    (entries, strings)
}

fn add_string(strings: &mut Vec<u8>, string: &str) -> U32<LE> {
    let offset = U32::new(LE, strings.len() as u32);
    strings.extend_from_slice(string.as_bytes());
    strings.push(0);
    offset
}

/// Appends `bytes`, aligned for any table, and returns where they lie.
fn put(file: &mut Vec<u8>, bytes: &[u8]) -> Range<usize> {
    let start = file.len().next_multiple_of(align_of::<u64>());
    file.resize(start, 0);
    file.extend_from_slice(bytes);
    start..file.len()
}

pub(super) fn word(value: usize) -> U64<LE> {
    U64::new(LE, value as u64)
}
