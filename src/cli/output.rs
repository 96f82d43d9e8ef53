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
        let output = Self::writable(path)?;
        if output.is(input) { Err(output.error("it is the input")) } else { Ok(output) }
    }

    /// For new hints in the module that was read from `input` as `binary`. It may replace that
    /// file, unless the file is the module's text.
    pub fn for_update(path: &'a Path, input: &Path, binary: &[u8]) -> Result<Self> {
        let output = Self::writable(path)?;
        if output.is(input) && fs::read(input)? != binary {
            return Err(output.error("it is the input's text, and the output is a binary"));
        }
        Ok(output)
    }

    /// Finds out early what would otherwise fail only after all the work.
    fn writable(path: &'a Path) -> Result<Self> {
        let output = Self(path);
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return Err(output.error("it is not a regular file"));
        }
        tempfile::NamedTempFile::new_in(output.directory())
            .map_err(|error| output.error(error.kind()))?;
        Ok(output)
    }

    fn is(&self, other: &Path) -> bool {
        let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
        identity(self.0).is_some_and(|own| identity(other) == Some(own))
    }

    fn directory(&self) -> &Path {
        self.0.parent().unwrap_or(self.0)
    }

    /// Replaces the file by one with these contents and, less the umask, these permissions.
    pub fn write(&self, contents: &[u8], mode: u32) -> Result<()> {
        self.replace(contents, mode).map_err(|error| self.error(error.kind()))
    }

    fn replace(&self, contents: &[u8], mode: u32) -> io::Result<()> {
        let permissions = Permissions::from_mode(mode);
        let mut file =
            tempfile::Builder::new().permissions(permissions).tempfile_in(self.directory())?;
        file.write_all(contents)?;
        file.persist(self.0)?;
        Ok(())
    }

    fn error(&self, reason: impl std::fmt::Display) -> Box<dyn std::error::Error> {
        format!("cannot write {}: {reason}", Printable(&self.0.to_string_lossy())).into()
    }
}
