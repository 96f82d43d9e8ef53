//! A worker's standard streams, which are files that all of its runs share.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::os::fd::AsFd;

pub struct Streams {
    stdin: File,
    stdout: File,
    stderr: File,
    /// How much the first run printed.
    first_output: Option<u64>,
}

impl Streams {
    pub fn new() -> io::Result<Self> {
        let file = |stream: &dyn AsFd| stream.as_fd().try_clone_to_owned().map(File::from);
        let (stdin, stdout, stderr) =
            (file(&io::stdin())?, file(&io::stdout())?, file(&io::stderr())?);
        Ok(Self { stdin, stdout, stderr, first_output: None })
    }

    /// Whether a run could use up something that the next one needs.
    pub fn has_input(&self) -> io::Result<bool> {
        Ok(self.stdin.metadata()?.len() > 0)
    }

    /// After a run, gives the next one the same input. Only the first run's output is kept, so that
    /// it can be compared whatever the number of runs.
    pub fn reset(&mut self) -> io::Result<()> {
        let kept = *self.first_output.get_or_insert(self.stdout.metadata()?.len());
        self.stdin.rewind()?;
        truncate(&mut self.stdout, kept)?;
        truncate(&mut self.stderr, 0)
    }
}

fn truncate(file: &mut File, length: u64) -> io::Result<()> {
    if file.metadata()?.len() != length {
        file.set_len(length)?;
        file.seek(SeekFrom::Start(length))?;
    }
    Ok(())
}
