//! Writing a subcommand's output file.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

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
        tempfile::NamedTempFile::new_in(output.target().1)
            .map_err(|error| output.io_error(&error))?;
        Ok(output)
    }

    fn is(&self, other: &Path) -> bool {
        let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
        identity(self.0).is_some_and(|own| identity(other) == Some(own))
    }

    /// The file that is replaced, which a symbolic link only leads to, and its folder.
    fn target(&self) -> (PathBuf, PathBuf) {
        let file = fs::canonicalize(self.0).unwrap_or_else(|_| self.0.into());
        let folder = file.parent().unwrap_or(&file).into();
        (file, folder)
    }

    /// Replaces the file by one with these contents. A new file gets `mode`, less the umask. An old
    /// one keeps its permissions, and those who may read it may execute it if `mode` says so.
    pub fn write(&self, contents: &[u8], mode: u32) -> Result<()> {
        self.replace(contents, mode).map_err(|error| self.io_error(&error))
    }

    fn replace(&self, contents: &[u8], mode: u32) -> io::Result<()> {
        let (target, folder) = self.target();
        let permissions = Permissions::from_mode(mode);
        let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
        if let Ok(old) = fs::metadata(&target).map(|existing| existing.mode() & 0o777) {
            file.as_file()
                .set_permissions(Permissions::from_mode(old | old >> 2 & mode & 0o111))?;
        }
        file.write_all(contents)?;
        file.persist(target)?;
        Ok(())
    }

    /// The error's own text would name the temporary file.
    fn io_error(&self, error: &io::Error) -> Box<dyn std::error::Error> {
        match error.kind() {
            io::ErrorKind::NotFound => self.error("its folder does not exist"),
            kind => self.error(kind),
        }
    }

    pub fn error(&self, reason: impl std::fmt::Display) -> Box<dyn std::error::Error> {
        format!("cannot write {}: {reason}", Printable(&self.0.to_string_lossy())).into()
    }
}

/// Writes to a stream whose reader, such as `head`, may stop early.
pub fn print(mut stream: impl Write, contents: &[u8]) -> io::Result<()> {
    match stream.write_all(contents) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
