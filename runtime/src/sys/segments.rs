//! The segments of the running executable.

use std::slice;

/// The running executable's last two loadable segments, if they are read-only data and then code.
/// A linker would have put writable data last.
pub(crate) fn added_segments() -> Option<[&'static [u8]; 2]> {
    // SAFETY: the kernel passes the address and number of the program headers, which stay mapped.
    let headers = unsafe {
        let first = libc::getauxval(libc::AT_PHDR) as *const libc::Elf64_Phdr;
        slice::from_raw_parts(first, libc::getauxval(libc::AT_PHNUM) as usize)
    };
    let of_type = |wanted| headers.iter().filter(move |header| header.p_type == wanted);
    let load_bias = headers.as_ptr() as u64 - of_type(libc::PT_PHDR).next()?.p_vaddr;
    let mut loadable = of_type(libc::PT_LOAD);
    let mut take_last = |flags| {
        let segment = loadable.next_back().filter(|segment| segment.p_flags == flags)?;
        let start = (load_bias + segment.p_vaddr) as *const u8;
        // SAFETY: the segment is loaded, and cannot be written to.
        Some(unsafe { slice::from_raw_parts(start, segment.p_memsz as usize) })
    };
    let code = take_last(libc::PF_R | libc::PF_X)?;
    Some([take_last(libc::PF_R)?, code])
}
