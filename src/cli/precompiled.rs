//! What `--allow-precompiled` allows.

use std::path::Path;

use sealift::{Module, Printable, precompiled};

use super::Result;
use super::streams::warn;

/// Loads a precompiled module that the user has vouched for.
pub fn load(path: &Path) -> Result<Module> {
    // SAFETY: with the flag, the user has said that the file is trusted.
    let loaded = unsafe { precompiled::from_file(path) }?;
    if loaded.recompiled {
        let name = Printable(&path.to_string_lossy()).to_string();
        warn([name + " is from another release of Sealift, so its Wasm was compiled again"]);
    }
    Ok(loaded.module)
}
