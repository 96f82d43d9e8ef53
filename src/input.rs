//! Reading an input file, which may be a pipe or a device that never ends.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The most that is read from one file: just under 4 GiB, which is also the limit on a module.
pub const MAX_BYTES: u64 = u32::MAX as u64;

/// How much is read before it is known whether the rest is worth reading.
const HEAD_BYTES: u64 = 4 << 10;

/// Reads a binary module or a text. Of a file that starts as neither can, it reads only enough for
/// their parsers to say what is wrong.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > MAX_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    (&file).take(HEAD_BYTES).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == HEAD_BYTES && (bytes.starts_with(b"\0asm") || may_be_text(&bytes)) {
        bytes.try_reserve_exact(size.saturating_sub(HEAD_BYTES) as usize)?;
        (&file).take(MAX_BYTES - HEAD_BYTES).read_to_end(&mut bytes)?;
        if bytes.len() as u64 == MAX_BYTES && (&file).read(&mut [0])? > 0 {
            return Err(too_large());
        }
    }
    Ok(bytes)
}

/// The head may end within a character.
fn may_be_text(head: &[u8]) -> bool {
    head[0] != 0 && !str::from_utf8(head).is_err_and(|error| error.error_len().is_some())
}

/// The error for a file of more than [`MAX_BYTES`].
pub fn too_large() -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, "it exceeds the limit of 4 GiB for an input")
}
