//! Tells Linux's perf the names of code that this process has compiled.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::{Mutex, PoisonError};

use crate::{CodeSymbol, CompileError};

static MAP: Mutex<Option<File>> = Mutex::new(None);

/// Adds symbols, whose code starts at the address `base`, to `/tmp/perf-PID.map`.
pub fn append(base: usize, symbols: &[CodeSymbol]) -> Result<(), CompileError> {
    let line = |CodeSymbol { name, extent }: &CodeSymbol| {
        format!("{:x} {:x} {name}\n", base + extent.start as usize, extent.len())
    };
    let path = format!("/tmp/perf-{}.map", std::process::id());
    write(&path, &symbols.iter().map(line).collect::<String>())
        .map_err(|error| CompileError::PerfMap { path, reason: error.to_string() })
}

fn write(path: &str, lines: &str) -> io::Result<()> {
    let map = &mut *MAP.lock().unwrap_or_else(PoisonError::into_inner);
    let file = match map {
        Some(file) => file,
        None => {
            // Anyone may have left something under this name, so it is replaced and never opened.
            _ = fs::remove_file(path);
            map.insert(File::options().write(true).create_new(true).mode(0o600).open(path)?)
        }
    };
    file.write_all(lines.as_bytes())
}
