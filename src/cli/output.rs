//! Writing a subcommand's output files.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};
use rustix::io::Errno;
use sealift::Printable;
use tempfile::NamedTempFile;

use super::Result;

const DATA_MODE: u32 = 0o666;
const EXECUTABLE_MODE: u32 = 0o777;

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
    pub fn writable(path: &'a Path) -> Result<Self> {
        let output = Self(path);
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return Err(output.error("it is not a regular file"));
        }
        access(output.folder(), Access::WRITE_OK | Access::EXEC_OK).map_err(
            |error| match error {
                Errno::NOENT => output.error("its folder does not exist"),
                _ => output.error(error),
            },
        )?;
        Ok(output)
    }

    /// Whether the file exists and is `other`, under whatever name.
    pub fn is(&self, other: &Path) -> bool {
        let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
        identity(self.0).is_some_and(|own| identity(other) == Some(own))
    }

    /// The file that is replaced, which a symbolic link only leads to.
    fn target(&self) -> PathBuf {
        fs::canonicalize(self.0).unwrap_or_else(|_| self.0.into())
    }

    fn folder(&self) -> PathBuf {
        // A bare name has an empty parent.
        Path::new(".").join(self.target().parent().unwrap_or(self.0))
    }

    /// Replaces the file by one with these contents.
    pub fn write(&self, contents: &[u8]) -> Result<()> {
        write_together(&[(self, contents)])
    }

    /// The same for a file that those who may read it may also execute.
    pub fn write_executable(&self, contents: &[u8]) -> Result<()> {
        self.commit(self.stage(contents, EXECUTABLE_MODE)?)
    }

    /// Writes a temporary file beside the target. For a new target it gets `mode`, less the umask;
    /// for an old one its permissions, with the right to execute if `mode` has that.
    fn stage(&self, contents: &[u8], mode: u32) -> Result<NamedTempFile> {
        // tempfile's own errors would name the temporary file, and hide the system's reason.
        let create =
            |path: &Path| File::options().write(true).create_new(true).mode(mode).open(path);
        let stage = || {
            let staged = tempfile::Builder::new().make_in(self.folder(), create)?;
            let mut file = staged.as_file();
            if let Ok(old) = fs::metadata(self.0).map(|existing| existing.mode() & 0o777) {
                file.set_permissions(Permissions::from_mode(old | old >> 2 & mode & 0o111))?;
            }
            file.write_all(contents).map(|()| staged)
        };
        stage().map_err(|error| self.error(error))
    }

    fn commit(&self, staged: NamedTempFile) -> Result<()> {
        staged.persist(self.target()).map(drop).map_err(|failure| self.error(failure.error))
    }

    pub fn error(&self, reason: impl std::fmt::Display) -> Box<dyn std::error::Error> {
        format!("cannot write {}: {reason}", Printable(&self.0.to_string_lossy())).into()
    }
}

/// Replaces files that belong together, but none of them unless there is room for all.
pub fn write_together(files: &[(&Output, &[u8])]) -> Result<()> {
    let staged = files.iter().map(|(output, contents)| output.stage(contents, DATA_MODE));
    let staged: Vec<_> = staged.collect::<Result<_>>()?;
    files.iter().zip(staged).try_for_each(|((output, _), staged)| output.commit(staged))
}
