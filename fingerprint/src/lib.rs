//! Hashes sources for build scripts, so that stored machine code can name exactly what made it.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::{env, fs, io};

use twox_hash::XxHash64;
use walkdir::WalkDir;

/// Where this package lies. The runtime's sources cannot be built without it.
pub const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

/// Gives the crate that is being built the variable `SEALIFT_FINGERPRINT`: a decimal `u64` that
/// stands for its version and for the Rust files beneath `folders`.
///
/// A folder of another package is there only in a checkout. A published package cannot change, so
/// the version is enough for it.
pub fn export(folders: &[&str]) -> io::Result<()> {
    let mut hasher = XxHash64::default();
    env::var("CARGO_PKG_VERSION").map_err(io::Error::other)?.hash(&mut hasher);
    for folder in folders.iter().map(Path::new).filter(|folder| folder.exists()) {
        println!("cargo::rerun-if-changed={}", folder.display());
        hasher.write_u64(of_folder(folder)?);
    }
    println!("cargo::rustc-env=SEALIFT_FINGERPRINT={}", hasher.finish());
    Ok(())
}

/// Depends neither on where the folder lies nor on the line endings of the checkout.
fn of_folder(folder: &Path) -> io::Result<u64> {
    let mut hasher = XxHash64::default();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() && path.extension().is_some_and(|extension| extension == "rs") {
            let mut text = fs::read(path)?;
            text.retain(|&byte| byte != b'\r');
            hasher.write_u64(XxHash64::oneshot(0, &text));
        }
    }
    Ok(hasher.finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fingerprint(files: &[(&str, &str)]) -> u64 {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("inner")).unwrap();
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        of_folder(folder.path()).unwrap()
    }

    #[test]
    fn only_the_text_of_rust_files_counts() {
        let original = fingerprint(&[("a.rs", "a\n"), ("inner/b.rs", "b\n")]);
        assert_eq!(original, fingerprint(&[("inner/b.rs", "b\r\n"), ("a.rs", "a\n"), ("c~", "")]));
        assert_ne!(original, fingerprint(&[("a.rs", "a\n"), ("inner/b.rs", "c\n")]));
        assert_ne!(original, fingerprint(&[("a.rs", "a\n")]));
    }
}
