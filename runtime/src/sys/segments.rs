//! The segments of the running executable.

use std::slice;

/// The loaded bytes of the running executable's first segment of an ELF type.
///
/// # Safety
///
/// A segment of that type must lie within a read-only loadable one.
pub(crate) unsafe fn own_segment(segment_type: u32) -> Option<&'static [u8]> {
    // SAFETY: the kernel passes the address and number of the program headers, which stay mapped.
    let headers = unsafe {
        let first = libc::getauxval(libc::AT_PHDR) as *const libc::Elf64_Phdr;
        slice::from_raw_parts(first, libc::getauxval(libc::AT_PHNUM) as usize)
    };
    let find = |wanted| headers.iter().find(|header| header.p_type == wanted);
    let load_bias = headers.as_ptr() as u64 - find(libc::PT_PHDR)?.p_vaddr;
    let segment = find(segment_type)?;
    let start = (load_bias + segment.p_vaddr) as *const u8;
    // SAFETY: the caller promises that these bytes are mapped and never change.
    Some(unsafe { slice::from_raw_parts(start, segment.p_memsz as usize) })
}
