//! Writing a subcommand's output file.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use sealift::Printable;

use super::Result;

/// A file that is written whole or not at all.
pub struct Output<'a>(&'a Path);

impl<'a> Output<'a> {
    /// Refuses a path that names the input, or something that a file should not replace.
    pub fn new(path: &'a Path, input: &Path) -> Result<Self> {
        let output = Self(path);
        if let Ok(existing) = fs::metadata(path) {
            let identity = |file: &fs::Metadata| (file.dev(), file.ino());
            if !existing.is_file() {
                return Err(output.error("it is not a regular file"));
            }
            if fs::metadata(input).is_ok_and(|input| identity(&input) == identity(&existing)) {
                return Err(output.error("it is the input"));
            }
        }
        Ok(output)
    }

    /// Replaces the file by one with these contents and, less the umask, these permissions.
    pub fn write(&self, contents: &[u8], mode: u32) -> Result<()> {
        self.replace(contents, mode).map_err(|error| self.error(error.kind()))
    }

    fn replace(&self, contents: &[u8], mode: u32) -> io::Result<()> {
        let directory = self.0.parent().unwrap_or(self.0);
        let permissions = Permissions::from_mode(mode);
        let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(directory)?;
        file.write_all(contents)?;
        file.persist(self.0)?;
        Ok(())
    }

    fn error(&self, reason: impl std::fmt::Display) -> Box<dyn std::error::Error> {
        format!("cannot write {}: {reason}", Printable(&self.0.to_string_lossy())).into()
    }
}
