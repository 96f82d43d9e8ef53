//! The imports `bench.start` and `bench.end`, with which a guest marks the part of it to time.

use std::time::{Duration, Instant};

#[derive(Debug, Default)]
pub struct Stopwatch {
    started: Option<Instant>,
    total: Option<Duration>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unbalanced {
    #[error("bench.start was called twice without bench.end")]
    StartedTwice,
    #[error("bench.end was called without bench.start")]
    NotStarted,
    #[error("the guest finished without calling bench.end after bench.start")]
    NotEnded,
}

impl Stopwatch {
    pub fn start(&mut self) -> Result<(), Unbalanced> {
        self.started.replace(Instant::now()).map_or(Ok(()), |_| Err(Unbalanced::StartedTwice))
    }

    pub fn end(&mut self) -> Result<(), Unbalanced> {
        let span = self.started.take().ok_or(Unbalanced::NotStarted)?.elapsed();
        *self.total.get_or_insert_default() += span;
        Ok(())
    }

    /// The sum of the marked spans since the last reading, if there were any.
    pub fn read(&mut self) -> Result<Option<Duration>, Unbalanced> {
        self.started.map_or(Ok(self.total.take()), |_| Err(Unbalanced::NotEnded))
    }
}
