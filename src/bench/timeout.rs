//! Ending a child that hangs, along with all that it started.
//!
//! This process adopts its orphaned descendants, and so can kill them a generation at a time. A
//! process group would miss those that leave it, and would hide the child from Ctrl-C.

use std::io;
use std::process::Child;
use std::time::Duration;

use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, waitpid,
};

use super::system::children;

/// A run took longer than this.
#[derive(Debug, thiserror::Error)]
#[error("timed out after {}", humantime::format_duration(*.0))]
pub struct TimedOut(pub Duration);

pub struct Timeout {
    pub limit: Duration,
    /// Children that this process was born with, as from a shell's `> >(tee log)`.
    inherited: Vec<Pid>,
}

impl Timeout {
    /// Must precede the children that it is for.
    pub fn new(limit: Duration) -> io::Result<Self> {
        set_child_subreaper(Some(getpid()))?;
        Ok(Self { limit, inherited: children()? })
    }

    pub fn kill(&self, mut child: Child) -> io::Result<()> {
        child.kill()?;
        child.wait()?;
        loop {
            let mut killed = children()?;
            // One that has become another user's is out of reach, and must not be waited for.
            killed.retain(|&orphan| {
                !self.inherited.contains(&orphan) && kill_process(orphan, Signal::KILL).is_ok()
            });
            if killed.is_empty() {
                return Ok(());
            }
            for orphan in killed {
                waitpid(Some(orphan), WaitOptions::empty())?;
            }
        }
    }
}
