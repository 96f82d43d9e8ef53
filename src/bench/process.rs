//! Running one child process, with its streams in files and a limit on its time.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::process::{self, Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::fs::{MemfdFlags, memfd_create};
use wait_timeout::ChildExt;

use super::protocol::Message;
use super::record::digest;
use super::timeout::{TimedOut, Timeout};

/// How often within a time limit the child's progress is looked at. Looking seldom disturbs little.
const CHECKS_PER_LIMIT: u32 = 16;
/// Enough of standard error for the cause of a failure.
const STDERR_TAIL_BYTES: u64 = 2000;

/// A file that children can open. It has no name, so not even a killed session leaves it behind.
#[derive(Debug)]
pub struct Scratch(pub File);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        tempfile::tempfile().map(Self)
    }

    /// For what must not depend on the temporary folder, which may be full or forbid execution.
    pub fn in_memory() -> io::Result<Self> {
        Ok(Self(memfd_create("sealift-code", MemfdFlags::CLOEXEC)?.into()))
    }

    pub fn path(&self) -> PathBuf {
        format!("/proc/{}/fd/{}", process::id(), self.0.as_raw_fd()).into()
    }

    /// The contents from an offset on.
    pub fn reader(&self, offset: u64) -> io::Result<BufReader<&File>> {
        (&self.0).seek(SeekFrom::Start(offset))?;
        Ok(BufReader::new(&self.0))
    }

    fn length(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }
}

/// The files that one child writes to.
pub struct Capture {
    stdout: Scratch,
    pub stderr: Scratch,
    pub messages: Scratch,
}

/// How a child ended.
pub enum Ending {
    /// By itself, so long after it was started.
    Exited(ExitStatus, Duration),
    /// It sent no message for so long.
    TimedOut(TimedOut),
    NotStarted(io::Error),
}

impl Capture {
    pub fn new() -> io::Result<Self> {
        // A child must be able to say that the disk is full.
        let messages = Scratch::in_memory()?;
        Ok(Self { stdout: Scratch::new()?, stderr: Scratch::new()?, messages })
    }

    pub fn run(
        &self,
        mut command: Command,
        input: Option<&Scratch>,
        timeout: Option<&Timeout>,
    ) -> io::Result<Ending> {
        let input = input.map(|input| File::open(input.path())).transpose()?;
        command.stdin(input.map_or_else(Stdio::null, Stdio::from));
        command.stdout(self.stdout.0.try_clone()?).stderr(self.stderr.0.try_clone()?);
        let start = Instant::now();
        let mut child = match command.spawn() {
            Ok(child) => child,
            Err(error) => return Ok(Ending::NotStarted(error)),
        };
        if let Some(timeout) = timeout
            && self.stalls(&mut child, timeout.limit, start)?
        {
            timeout.kill(child)?;
            return Ok(Ending::TimedOut(TimedOut(timeout.limit)));
        }
        Ok(Ending::Exited(child.wait()?, start.elapsed()))
    }

    /// Waits until the child exits or is silent for longer than the limit, and says if it was. A
    /// worker that overruns between two looks reports that itself.
    fn stalls(&self, child: &mut Child, limit: Duration, start: Instant) -> io::Result<bool> {
        let (mut progress, mut since) = (0, start);
        loop {
            let has_exited = child.wait_timeout(limit / CHECKS_PER_LIMIT)?.is_some();
            match self.messages.length()? {
                length if length != progress => (progress, since) = (length, Instant::now()),
                _ if since.elapsed() > limit => return Ok(true),
                _ => {}
            }
            if has_exited {
                return Ok(false);
            }
        }
    }

    /// The complete messages; a child that was killed may have left half of another.
    pub fn read_messages(&self) -> io::Result<Vec<Message>> {
        let messages = serde_json::Deserializer::from_reader(self.messages.reader(0)?);
        Ok(messages.into_iter().map_while(Result::ok).collect())
    }

    pub fn stdout_digest(&self) -> io::Result<String> {
        digest(self.stdout.reader(0)?)
    }

    pub fn stderr_tail(&self) -> io::Result<String> {
        let mut tail = Vec::new();
        let start = self.stderr.length()?.saturating_sub(STDERR_TAIL_BYTES);
        self.stderr.reader(start)?.take(STDERR_TAIL_BYTES).read_to_end(&mut tail)?;
        Ok(String::from_utf8_lossy(&tail).into())
    }
}
